//! The ranking, the drawing and what only paths know.

use llvm_tests::{Run, Sandbox};
use serde_json::json;

use crate::{SIGN, assert_shows, each, json, profiled, text, text_at};

#[test]
fn ranks_paths_and_says_what_it_left_out() {
    let sandbox = profiled("sign.c", SIGN, &["-g"], "");
    let all = json(&sandbox, &["--sort", "count"]);
    assert_eq!(each(&all["paths"], "count"), json!([999, 400, 300, 300, 1, 1]));
    assert_eq!(all["totals"]["runs"], 2001);

    let top = json(&sandbox, &["--sort", "count", "--top", "2"]);
    assert_eq!(top["paths_left_out"]["count"], 4);
    assert!((top["paths_left_out"]["share"].as_f64().unwrap() - 602.0 / 2001.0).abs() < 1e-12);
    let shown = text(&sandbox, &["--sort", "count", "--top", "2"]);
    assert_shows(&shown, "4 more paths have 30.1% of the runs.");

    // One function's shares are still shares of the program.
    let shown = text(&sandbox, &["--sort", "count", "--function", "sign"]);
    assert_shows(
        &shown,
        &format!("1 20.0% 400 sign#{} sign.c:3 3→4 5→7→9", all["paths"][1]["id"].as_str().unwrap()),
    );
}

#[test]
fn cost_is_count_times_the_instructions_that_decode_lists() {
    let sandbox = profiled("sign.c", SIGN, &["-g"], "");
    let decoded =
        sandbox.pathprof().args(["decode", "--format", "json", "--function", "sign"]).succeeds();
    let decoded: serde_json::Value = serde_json::from_str(&decoded.stdout).unwrap();
    let function = &decoded["functions"][0];
    let cost = |path: &serde_json::Value| {
        let size = |block: &serde_json::Value| {
            function["blocks"][block.as_u64().unwrap() as usize]["instructions"].as_u64().unwrap()
        };
        path["count"].as_u64().unwrap()
            * path["blocks"].as_array().unwrap().iter().map(size).sum::<u64>()
    };
    let mut costs: Vec<u64> = function["paths"].as_array().unwrap().iter().map(cost).collect();
    costs.sort_by(|one, other| other.cmp(one));
    assert_eq!(each(&json(&sandbox, &["--function", "sign"])["paths"], "cost"), json!(costs));
    assert_shows(&text(&sandbox, &[]), "not time");
}

#[test]
fn draws_a_path_and_never_calls_a_negated_test_true_or_false() {
    let sandbox = profiled("sign.c", SIGN, &["-g"], "");
    let shown = text(&sandbox, &["--function", "sign", "--sort", "count", "--top", "1"]);
    assert_shows(&shown, "One whole call, from entry to return.");
    assert_shows(
        &shown,
        "3 ┃ if (x < 400) 1 true 40.0% 4 ┃ total += 1; \
         5 ┃ if (x >= 700) 2 false 70.0% 6 ┊ total += 2; \
         7 ┃ if (!small[0]) 3 to line 9 40.0% 8 ┊ total += 3; 9 ┃ } ╰─ returns",
    );
    assert_shows(&shown, "(300 runs) leaves at step 1: false.");
    assert_shows(&text(&sandbox, &["--function", "main"]), "One turn of the loop at line 11.");
}

#[test]
fn shows_where_edge_counts_mislead() {
    let sandbox = profiled("sign.c", SIGN, &["-g"], "");
    let report = json(&sandbox, &["--function", "sign"]);
    // Independent branches give 1000 × 0.4 × 0.7 × 0.4 = 112, behind 252, 168 and 168.
    let misranked = &report["misranked"][0];
    assert_eq!([&misranked["count"], &misranked["rank"], &misranked["edge_rank"]], [400, 1, 4]);
    assert_eq!(misranked["edge_estimate"].as_f64().unwrap().round(), 112.0);
    assert_eq!(misranked["phantom"]["edge_estimate"].as_f64().unwrap().round(), 168.0);
    let function = &report["functions"][0];
    assert_eq!(
        [&function["calls"], &function["paths_ran"], &function["paths_for_90_percent"]],
        [1000, 3, 3]
    );
    assert_eq!(function["possible_paths"], "8");

    let shown = text(&sandbox, &["--function", "sign"]);
    assert_shows(&shown, "400 112 1 4");
    assert_shows(
        &shown,
        "When line 3 is false, line 7 goes to line 8 100% of the time (otherwise 0%).",
    );
}

#[test]
fn what_the_code_itself_forces_is_no_finding() {
    let program = |first: &str, second: &str| {
        let source = format!(
            "int total;\nstatic inline __attribute__((always_inline)) int is_small(int x) {{\n\
             if (x < 300)\n return 1;\n return 0;\n}}\n\
             void f(int x, int y) {{\n int flag = 0;\n if ({first})\n flag = 1;\n if ({second})\n total++;\n}}\n\
             int main(void) {{ for (int i = 0; i < 1000; i++) f(i, i); }}\n"
        );
        json(&profiled("forced.c", source, &["-g"], ""), &[])
    };
    for (first, second) in
        [("x < 300", "x < 300"), ("x < 300", "x >= 600"), ("x < 300", "flag"), ("0", "is_small(x)")]
    {
        let report = program(first, second);
        assert_eq!([&report["misranked"], &report["correlations"]], [&json!([]); 2], "{second}");
    }
    // Only the data makes these agree.
    let found = &program("x < 300", "y < 300")["correlations"][0];
    assert_eq!(found["share"], 1.0);
    assert_shows(found["advice"].as_str().unwrap(), "drop the second test");
}

#[test]
fn independent_branches_give_no_findings() {
    let source = "int total;\nint main(void) {\n  for (int i = 0; i < 6000; i++) {\n\
        if (i % 3 == 0)\n total++;\n if (i % 5 == 0)\n total++;\n }\n}\n";
    let report = json(&profiled("apart.c", source, &["-g"], ""), &[]);
    assert_eq!(report["totals"]["runs"], 6001);
    assert_eq!([&report["misranked"], &report["correlations"]], [&json!([]); 2]);
}

#[test]
fn fits_the_terminal_and_needs_no_colour() {
    let long_name = "a_very_long_function_name_".repeat(5);
    let sandbox = profiled("sign.c", SIGN.replace("sign", &long_name), &["-g"], "");
    for columns in [40, 61, 80] {
        let shown = text_at(&sandbox, columns, &[]);
        assert!(!shown.contains('\x1b'));
        assert_eq!(shown.lines().map(|line| line.chars().count()).max(), Some(columns), "{shown}");
    }
}

#[test]
fn one_path_can_be_asked_for_by_the_name_that_the_report_gives_it() {
    let source = format!(
        "namespace a {{ namespace b {{ template <class T> int twice(T x) {{ return 2 * x; }} }} }}\n{}",
        "int main() { return a::b::twice(0); }"
    );
    let sandbox = profiled("twice.cc", source, &["-g"], "");
    assert_shows(&text(&sandbox, &[]), "b::twice#0");
    let report = json(&sandbox, &["--path", "b::twice#0"]);
    assert_eq!(each(&report["functions"], "name"), json!(["int a::b::twice<int>(int)"]));
    let failed = sandbox.pathprof().args(["report", "--path", "main#5"]).exits_with(1);
    assert_shows(&failed.stderr, "there is no path 5");
}

#[test]
fn counts_are_never_sorted_as_time() {
    let sandbox = profiled("sign.c", SIGN, &["-g"], "");
    let failed = sandbox.pathprof().args(["report", "--sort", "time"]).exits_with(1);
    assert_shows(&failed.stderr, "--pp-mode=sample");
}

#[test]
fn sorting_by_time_puts_a_rare_slow_path_first() {
    let sandbox = Sandbox::new();
    // `burn` is not instrumented, so its time goes to the one path that calls it.
    sandbox.write(
        "slow.c",
        "#include <time.h>\nvolatile int total;\n\
         void burn(void) {\n  while (clock() < CLOCKS_PER_SEC / 4)\n    for (int i = 0; i < 99999; i++) total++;\n}\n\
         void work(int i) {\n  if (i == 0)\n    burn();\n  total++;\n}\n\
         int main(void) { for (int i = 0; i < 100; i++) work(i); }\n",
    );
    sandbox.command(sandbox.build("slow.c", &["-g"], "mode=sample;exclude=fun:burn")).succeeds();
    assert_eq!(json(&sandbox, &["--function", "work"])["paths"][0]["count"], 99);

    let report = json(&sandbox, &["--sort", "time"]);
    let (hottest, all) = (&report["paths"][0], report["sampling"]["samples"].as_f64().unwrap());
    assert_eq!([&hottest["route"], &hottest["count"]], [&json!("8→9"), &json!(1)]);
    let figure = |name: &str| hottest["samples"][name].as_f64().unwrap();
    assert_eq!(figure("share"), figure("count") / all);
    assert_eq!(hottest["share"], hottest["samples"]["share"]);
    for format in ["text", "html"] {
        let shown = text(&sandbox, &["--format", format]);
        assert_eq!(shown, text(&sandbox, &["--sort", "time", "--format", format]));
        assert_shows(&shown, &format!("±{:.1}", (1000.0 * figure("error")).ceil() / 10.0));
        assert_shows(&shown, " ms");
    }
}
