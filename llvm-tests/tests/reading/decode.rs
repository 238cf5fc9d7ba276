use llvm_tests::{Run, Sandbox};

use crate::{SCORE, assert_has, build_score, json, pathprof, run_score, score_sandbox, stored};

#[test]
fn text_gives_each_paths_count_blocks_and_lines() {
    let sandbox = score_sandbox();
    run_score(&sandbox, "llvmprof.out", "1 3 5 2");
    let text = pathprof(&sandbox, "decode --function sc*", 0).stdout;
    let lines: Vec<_> = text.lines().collect();
    assert_has(lines[0], "score  score.c:3");
    assert_has(lines[2], "count 3  from entry to return");
    assert_eq!(lines[3], "    blocks  0 -> 2 -> 3 -> 5 -> 6");
    assert_eq!(lines[4], "    lines   score.c:4 6 7 10 11");
    assert_eq!(lines[7], "    lines   score.c:4 6 9 10 11");
    assert_eq!(lines.len(), 8);
    assert_has(&pathprof(&sandbox, "decode --function nothing", 0).stderr, "no function matches");
}

#[test]
fn any_valid_number_decodes_whether_or_not_it_ran() {
    let sandbox = score_sandbox();
    run_score(&sandbox, "llvmprof.out", "1 3");
    let mut paths: Vec<_> = (0..3)
        .map(|id| {
            sandbox.decode(&["--path", &format!("score#{id}")]).function("score").paths.clone()
        })
        .map(|paths| (paths[0].count, paths[0].blocks.clone()))
        .collect();
    paths.sort();
    assert_eq!(paths, [(0, vec![0, 1, 6]), (0, vec![0, 2, 4, 5, 6]), (2, vec![0, 2, 3, 5, 6])]);
    let error = pathprof(&sandbox, "decode --function score --path 3", 1).stderr;
    assert_has(&error, "score has 3 possible paths");
    pathprof(&sandbox, "decode --path seven", 2);
}

#[test]
fn without_debug_info_blocks_print_with_the_flag_for_lines() {
    let sandbox = Sandbox::new();
    build_score(&sandbox, SCORE, &["-O0"]);
    run_score(&sandbox, "llvmprof.out", "-1");
    let text = pathprof(&sandbox, "decode", 0).stdout;
    assert_has(&text, "blocks  0 -> 1 -> 6");
    assert_has(&text, "compile with -g");
    assert_has(&pathprof(&sandbox, "export --format lcov", 1).stderr, "compile with -g");
}

#[test]
fn since_isolates_a_phase() {
    let sandbox = score_sandbox();
    run_score(&sandbox, "llvmprof.out", "1 3 -1");
    pathprof(&sandbox, "merge -o snapshot", 0);
    run_score(&sandbox, "llvmprof.out", "1 2 4");
    assert_eq!(sandbox.decode(&["--since", "snapshot"]).function("score").counts(), [2, 1]);
    pathprof(&sandbox, "merge --since snapshot -o phase", 0);
    assert_eq!(sandbox.decode(&["phase"]), sandbox.decode(&["--since", "snapshot"]));
    let error = pathprof(&sandbox, "decode snapshot --since llvmprof.out", 1).stderr;
    assert_has(&error, "llvmprof.out is not an earlier snapshot");
}

#[test]
fn the_build_that_started_last_is_shown_in_any_order_of_files() {
    let sandbox = score_sandbox();
    run_score(&sandbox, "first", "1 3");
    build_score(&sandbox, &SCORE.replace("v < 0", "v < 0 || v > 9"), &["-O0", "-g"]);
    run_score(&sandbox, "second", "1");
    pathprof(&sandbox, "merge second first -o both", 0);
    for files in [&["first", "second"][..], &["second", "first"], &["both"]] {
        let latest = sandbox.decode(files);
        assert_eq!(latest.function("score").counts(), [1]);
        assert_eq!(latest.incomplete[0].reason, "older-build");
    }
    let all = sandbox.decode(&["both", "--all-builds"]);
    assert_eq!((all.functions_named("score").len(), all.incomplete.len()), (2, 0));
}

#[test]
fn a_module_that_was_renamed_replaces_its_older_self() {
    let sandbox = score_sandbox();
    run_score(&sandbox, "llvmprof.out", "1 3");
    sandbox.write("moved/score.c", SCORE);
    sandbox.build("moved/score.c", &["-O0", "-g"], "at=source");
    run_score(&sandbox, "llvmprof.out", "1");
    assert_eq!(sandbox.decode(&[]).function("score").counts(), [1]);
}

#[test]
fn a_thousand_profiles_merge_in_the_memory_of_ten() {
    let sandbox = stored::samples();
    let peak_kb = |files: usize| {
        let mut command = sandbox.command("/usr/bin/time");
        command.args(["-f", "%M"]).arg(llvm_tests::artefacts::pathprof());
        command.args(["merge", "-o", "sum.out"]).args(vec!["merged.out"; files]);
        command.succeeds().stderr.trim().parse::<u64>().unwrap()
    };
    let (few, many) = (peak_kb(10), peak_kb(1000));
    // Holding each file's counts would take 60 MB more.
    assert!(many < few + 4000, "{few} kB for 10 files and {many} kB for 1,000");
    assert_eq!(sandbox.decode(&["sum.out"]).function("bits").counts(), [2000; 1024]);
}

#[test]
fn sums_saturate_and_say_so() {
    let sandbox = score_sandbox();
    run_score(&sandbox, "p", "1 2 4");
    let mut doubled = String::new();
    for _ in 0..9 {
        doubled = pathprof(&sandbox, &format!("merge{} -o p", " p".repeat(128)), 0).stderr;
    }
    assert_has(&doubled, "saturated");
    let decoded = sandbox.decode(&["p"]);
    assert_eq!(decoded.function("score").counts(), [u64::MAX, 1 << 63]);
    assert_eq!(decoded.incomplete[0].reason, "saturated");
}

#[test]
fn a_profile_can_come_through_a_pipe() {
    let script =
        "cat live.out | pathprof merge /dev/stdin -o - | cmp - <(pathprof merge merged.out -o -)";
    stored::samples().shell(script).succeeds();
}

#[test]
fn a_file_from_llvm_3_lists_its_numbers_and_says_why_it_has_no_blocks() {
    let sandbox = Sandbox::new();
    let words = [1, 4, u32::from_le_bytes(*b"fft "), 5, 1, 2, 2, 0, 2, 7, 30];
    sandbox.write("llvmprof.out", words.map(u32::to_le_bytes).as_flattened());
    let text = pathprof(&sandbox, "decode", 0).stdout;
    assert_has(&text, "run: fft\nfunction 2\n  path 0  count 2\n  path 7  count 30\n");
    assert_has(&text, "holds no control-flow graph");
    let twice = json(&sandbox, "decode llvmprof.out llvmprof.out");
    assert_eq!(twice["functions"][0]["paths"][1]["count"], 60);
    assert_has(&pathprof(&sandbox, "export --format dot", 1).stderr, "LLVM 2.9 to 3.3");
}

#[test]
fn an_edit_to_one_file_starts_the_whole_program_afresh() {
    let sandbox = llvm_tests::Sandbox::new();
    sandbox.write("kept.c", "void kept(void) {}");
    sandbox.write("gone.c", "void gone(void) {}");
    sandbox.write("first.c", "void kept(void), gone(void); int main(void) { kept(); gone(); }");
    sandbox.write("second.c", "void kept(void); int main(void) { kept(); kept(); }");
    let script = "pathprof cc -c *.c
        pathprof cc first.o kept.o gone.o -o program; ./program; cp program other
        pathprof cc second.o kept.o -o program; ./program; pathprof merge -o merged.out";
    sandbox.shell(script).succeeds();
    for file in ["llvmprof.out", "merged.out"] {
        let latest = sandbox.decode(&[file, "--all"]);
        assert_eq!((latest.function("kept").counts(), latest.functions.len()), (vec![2], 2));
        assert_eq!(sandbox.decode(&[file, "--all-builds"]).function("kept").counts(), [3]);
    }
    // Under another name the old build is a program of its own.
    sandbox.shell("./other").succeeds();
    assert_eq!(sandbox.decode(&[]).functions_named("main").len(), 2);
}
