use llvm_tests::{Run, Sandbox};
use serde_json::Value;

use crate::{SCORE, assert_has, build_score, json, pathprof, run_score, score_sandbox};

/// Each path of a function as its status, how it was matched or why not, and its two counts.
fn rows(sandbox: &Sandbox, function: &str) -> Vec<String> {
    let diff = json(sandbox, &format!("diff old new --sort count --function {function}"));
    let row = |path: &Value| {
        let why = path.get("matched_by").unwrap_or(&path["reason"]);
        let counts = (&path["old"]["count"], &path["new"]["count"]);
        format!("{} {why} {} {}", path["status"], counts.0, counts.1).replace('"', "")
    };
    let mut rows: Vec<_> = diff["paths"].as_array().unwrap().iter().map(row).collect();
    rows.sort();
    rows
}

/// Runs [`SCORE`] and `edited` on one negative, two odd and three even numbers.
fn two_builds(edited: &str, flags: &[&str]) -> Sandbox {
    let sandbox = score_sandbox();
    run_score(&sandbox, "old", "-1 1 3 2 4 6");
    build_score(&sandbox, edited, flags);
    run_score(&sandbox, "new", "-1 1 3 2 4 6");
    sandbox
}

#[test]
fn two_inputs_give_paths_that_appeared_vanished_and_changed() {
    let sandbox = score_sandbox();
    run_score(&sandbox, "old", "-1 1 3 5");
    run_score(&sandbox, "new", "1 2 4 6");
    let expected = ["appeared number 0 3", "changed number 3 1", "vanished number 1 0"];
    assert_eq!(rows(&sandbox, "score"), expected);

    // Each run has 4 paths in `score` and 5 in `main`.
    let text = pathprof(&sandbox, "diff old new --sort count", 0).stdout;
    let html = pathprof(&sandbox, "diff old new --sort count --format html", 0).stdout;
    for part in ["1 path changed share, 1 appeared, 1 vanished", "+33.33", "-22.22", "sink = v;"] {
        assert_has(&text, part);
        assert_has(&html, part);
    }
    assert_eq!(json(&sandbox, "diff old new --sort count")["paths"][0]["change"], 3.0 / 9.0);
    assert_eq!(json(&sandbox, "diff old new --sort count --threshold 23")["summary"]["changed"], 0);
}

#[test]
fn a_longer_run_of_the_same_work_changes_no_share() {
    let sandbox = score_sandbox();
    run_score(&sandbox, "old", "-1 1 2");
    pathprof(&sandbox, "merge old old old -o new", 0);
    assert_has(&pathprof(&sandbox, "diff old new --threshold 0", 0).stdout, "No path appeared");
}

const ALL_MATCHED: [&str; 3] =
    ["unchanged decisions 1 1", "unchanged decisions 2 2", "unchanged decisions 3 3"];

#[test]
fn paths_are_followed_through_edits_that_keep_their_decisions() {
    let edited = SCORE
        .replace("int score(int v) {\n", "\n\nint score(int v) {\n  // New.\n  sink = abs(v);\n")
        .replace(
            "  if (v & 1)\n    sink = 3 * v;",
            "\n    if (v & 1) {\n sink++;\n sink = 3 * v; }",
        );
    assert_eq!(rows(&two_builds(&edited, &["-O0", "-g"]), "score"), ALL_MATCHED);
}

#[test]
fn paths_match_across_optimisation_levels() {
    let edited = SCORE.replace("{\n  if (v < 0)", "{\n  int kept = v; sink = kept;\n  if (v < 0)");
    assert_eq!(rows(&two_builds(&edited, &["-O2", "-fno-inline", "-g"]), "score"), ALL_MATCHED);
}

#[test]
fn paths_through_a_new_decision_are_unmatched_and_the_rest_still_match() {
    let edited = SCORE.replace("    sink = v;", "    if (v > 100 * sink + 1000)\n      sink = v;");
    let sandbox = two_builds(&edited, &["-O0", "-g"]);
    let expected = [
        "unchanged decisions 1 1",
        "unchanged decisions 2 2",
        "unmatched no-such-route 0 3",
        "unmatched no-such-route 3 0",
    ];
    assert_eq!(rows(&sandbox, "score"), expected);
    let text = pathprof(&sandbox, "diff old new --sort count", 0).stdout;
    assert_has(&text, "Could not be matched: 23.1% of old and 23.1% of new");
    let whole = &json(&sandbox, "diff old new --sort count")["functions"];
    assert_eq!((&whole[0]["name"], whole.get(1)), (&"score".into(), None));
    assert!(whole[0]["new"]["cost"].as_u64() > whole[0]["old"]["cost"].as_u64());
}

#[test]
fn across_builds_a_path_that_exists_but_did_not_run_has_vanished() {
    let sandbox = score_sandbox();
    run_score(&sandbox, "old", "-1");
    build_score(&sandbox, &SCORE.replace("  if (v & 1)", "  sink++;\n  if (v & 1)"), &["-g"]);
    run_score(&sandbox, "new", "1");
    assert_eq!(rows(&sandbox, "score"), ["appeared decisions 0 1", "vanished decisions 1 0"]);
}

#[test]
fn what_cannot_be_matched_says_why() {
    let renamed = two_builds(&SCORE.replace("score", "grade"), &["-g"]);
    assert!(
        rows(&renamed, "grade").iter().all(|row| row.starts_with("unmatched no-such-function 0"))
    );
    let stripped = two_builds(&SCORE.replace("v < 0", "v < 0 || v > 9"), &[]);
    let rows = rows(&stripped, "score");
    assert_eq!(rows.iter().filter(|row| row.starts_with("unmatched no-debug-info")).count(), 6);
}

#[test]
fn namesakes_stay_apart_when_the_builds_are_in_different_folders() {
    let sandbox = Sandbox::new();
    for (build, blank) in [("old", ""), ("new", "\n")] {
        let util = |name, runs| {
            format!(
                "static void f(void) {{{blank}}}\nvoid {name}(void) {{ {} }}",
                "f();".repeat(runs)
            )
        };
        sandbox.write(format!("{build}.d/a/util.c"), util("a", 1));
        sandbox.write(format!("{build}.d/b/util.c"), util("b", 2));
        sandbox
            .write(format!("{build}.d/main.c"), "void a(void), b(void); int main() { a(); b(); }");
        let script = format!(
            "cd {build}.d; clang -g -fpass-plugin=$PLUGIN */util.c main.c $RUNTIME
             LLVMPROF_OUTPUT=../{build} ./a.out"
        );
        sandbox.shell(&script).succeeds();
    }
    assert_eq!(rows(&sandbox, "f"), ALL_MATCHED[..2]);
}

#[test]
fn the_total_comes_first_and_then_the_function_that_was_edited() {
    let edited = SCORE
        .replace("sink = v;", "sink = v + abs(v) + rand();")
        .replace("int main", "\n// Moved.\nint main");
    let sandbox = two_builds(&edited, &["-O0", "-g"]);
    let diff = json(&sandbox, "diff old new");
    let names = Vec::from_iter(diff["edited"].as_array().unwrap().iter().map(|it| &it["name"]));
    assert_eq!(names, ["score"]);
    assert_eq!(diff["outside_calls"][0], serde_json::json!({"name": "rand", "old": 0, "new": 3}));

    let [old, new] = ["old", "new"].map(|side| diff[side]["cost"].as_f64().unwrap());
    let rise = 100.0 * (new - old) / old;
    let text = pathprof(&sandbox, "diff old new", 0).stdout;
    assert!(
        text.starts_with(&format!("Total cost rose by {rise:.1}%, from {old} to {new}.")),
        "{text}"
    );
    assert!(text.find("score") < text.find("main"), "{text}");

    let failed = pathprof(&sandbox, &format!("diff old new --fail-above {}", rise - 0.01), 3);
    assert_eq!(failed.stdout, text);
    assert_has(&failed.stderr, "--fail-above");
    pathprof(&sandbox, &format!("diff old new --fail-above {}", rise + 0.01), 0);
    pathprof(&sandbox, "diff new old --fail-above 0", 0);
    pathprof(&sandbox, "diff old new --fail-above 0 --function main", 0);
    assert_eq!(json(&sandbox, "diff old new --top 0"), diff);
}

#[test]
fn time_has_changed_only_beyond_sampling_noise() {
    let sandbox = crate::stored::samples();
    pathprof(&sandbox, &format!("merge{} -o slower", " sampled.out".repeat(4)), 0);
    let same = pathprof(&sandbox, "diff sampled.out sampled.out", 0).stdout;
    assert_has(same.lines().next().unwrap(), "within sampling noise");
    let slower =
        pathprof(&sandbox, "diff sampled.out slower --sort time --fail-above 50", 3).stdout;
    assert!(slower.starts_with("Total time rose by 300.0% ± "), "{slower}");
    assert_eq!(json(&sandbox, "diff sampled.out slower")["weight"], "cost");
}
