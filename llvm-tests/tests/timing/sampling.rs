use llvm_tests::decoded::Function;
use llvm_tests::{Decoded, Run, Sandbox};
use serde_json::Value;

use crate::input;

/// The faults that the runtime and the loader may add to a path: stack, code and counters.
const STRAY_FAULTS: u64 = 40;

/// For each path, from the one that ran most often, its count and its samples.
fn tallies(function: &Function, event: &str) -> Vec<(u64, u64)> {
    let tally = |path: &llvm_tests::decoded::Path| {
        (path.count, path.samples.get(event).copied().unwrap_or(0))
    };
    let mut tallies: Vec<_> = function.paths.iter().map(tally).collect();
    tallies.sort_by(|a, b| b.cmp(a));
    tallies
}

fn samples(profile: &Decoded, function: &str, event: &str) -> u64 {
    tallies(profile.function(function), event).iter().map(|tally| tally.1).sum()
}

#[track_caller]
fn assert_faults(found: u64, expected: u64) {
    assert!((expected..expected + STRAY_FAULTS).contains(&found), "{found}, and not {expected}");
}

fn pathless(sandbox: &Sandbox, file: &str, event: &str) -> u64 {
    let json = sandbox.pathprof().args(["decode", "--format=json", file]).succeeds().stdout;
    serde_json::from_str::<Value>(&json).unwrap()["sampling"][event]["no_path"].as_u64().unwrap()
}

fn build_library(sandbox: &Sandbox, source: &str) -> std::path::PathBuf {
    let copy = sandbox.write("library.c", fs_err::read(input(source)).unwrap());
    sandbox.build(copy, &["-O2", "-DLIBRARY", "-fPIC", "-shared"], "mode=sample")
}

#[test]
fn each_path_is_charged_what_it_and_its_uninstrumented_callees_did() {
    for (level, at) in [("-O0", "optimized"), ("-O2", "optimized"), ("-O2", "source")] {
        let sandbox = Sandbox::new();
        let program =
            sandbox.build(input("faults.c"), &[level, "-g"], &format!("mode=sample;at={at}"));
        sandbox.pathprof().args(["run", "--event=page-faults", "--"]).arg(program).succeeds();
        let profile = sandbox.decode(&[]);
        let faults = |function| samples(&profile, function, "page-faults");
        let [(20, common), (1, rare)] = tallies(profile.function("handle"), "page-faults")[..]
        else {
            panic!("{level} at={at}: {:?}", profile.function("handle").counts());
        };
        // Only `at=source` keeps an inlined function's paths apart.
        let inlined = if at == "source" { 0 } else { 20 };
        assert_faults(common, 20 * (30 + inlined));
        assert_faults(rare, 1500 + inlined);
        if at == "source" {
            assert_faults(faults("inlined"), 21 * 20);
        }
        assert_faults(faults("callee"), 42 * 10);
        assert_faults(faults("with_callbacks"), 300);
        assert_faults(faults("callback"), 0);
        assert_faults(faults("leave"), 0);
        assert_faults(pathless(&sandbox, "llvmprof.out", "page-faults"), 700);
    }
}

#[test]
fn a_library_shares_its_hosts_samples() {
    let sandbox = Sandbox::new();
    let library = build_library(&sandbox, "faults.c");
    let program = sandbox.build(input("faults.c"), &["-O2"], "mode=sample");
    for event in ["page-faults", "context-switches"] {
        sandbox.command(&program).arg(&library).env("PATHPROF_EVENT", event).succeeds();
    }
    let profile = sandbox.decode(&[]);
    assert_faults(samples(&profile, "in_library", "page-faults"), 400);
    assert!((2000..2200).contains(&samples(&profile, "with_library", "page-faults")));
    assert!(samples(&profile, "naps", "context-switches") >= 25);
}

#[test]
fn samples_add_up_through_runs_and_merges_and_a_period_thins_them() {
    let sandbox = Sandbox::new();
    let program = sandbox.build(input("faults.c"), &["-O2"], "mode=sample");
    let run = |file: &str, period: &str| {
        let options = [
            "run",
            "--append",
            "--event=page-faults",
            "--fuzz=0",
            "--period",
            period,
            "-o",
            file,
            "--",
        ];
        sandbox.pathprof().args(options).arg(&program).succeeds();
    };
    run("a.out", "1");
    let size = fs_err::metadata(sandbox.path("a.out")).unwrap().len();
    run("a.out", "1");
    assert_eq!(fs_err::metadata(sandbox.path("a.out")).unwrap().len(), size);
    sandbox.pathprof().args(["merge", "a.out", "-o", "merged.out"]).succeeds();
    run("merged.out", "1");
    assert_faults(samples(&sandbox.decode(&["merged.out"]), "with_callbacks", "page-faults"), 900);
    assert_faults(pathless(&sandbox, "merged.out", "page-faults"), 2100);
    run("thin.out", "10");
    assert!((30..=34).contains(&samples(
        &sandbox.decode(&["thin.out"]),
        "with_callbacks",
        "page-faults"
    )));
}

#[test]
fn the_program_behaves_as_before_with_and_without_perf() {
    let sandbox = Sandbox::new();
    let library = build_library(&sandbox, "hazards.c");
    let program = sandbox.build(input("hazards.c"), &["-O2"], "mode=sample");
    for no_perf in ["0", "1"] {
        let mut run = sandbox.pathprof();
        run.args(["run", "--period=100us", "--"]).arg(&program).arg(&library);
        assert_eq!(run.env("PATHPROF_NO_PERF", no_perf).succeeds().stdout, "unharmed\n");
        let profile = sandbox.decode(&[]);
        let busy: Vec<_> =
            profile.functions.iter().filter(|each| each.name.starts_with("in_")).collect();
        assert_eq!(busy.len(), 9);
        for Function { name, .. } in busy {
            assert!(samples(&profile, name, "time") > 0, "{name}, with PATHPROF_NO_PERF={no_perf}");
        }
    }
}

#[test]
fn time_in_an_uninstrumented_host_belongs_to_no_path() {
    let sandbox = Sandbox::new();
    let library = build_library(&sandbox, "hazards.c");
    sandbox.compiler_for("host.c").arg(input("host.c")).args(["-o", "host"]).succeeds();
    for no_perf in ["0", "1"] {
        let mut run = sandbox.pathprof();
        run.args(["run", "--", "./host"]).arg(&library).env("PATHPROF_NO_PERF", no_perf).succeeds();
        // 100 ms of CPU time, less the ticker's own.
        assert!(pathless(&sandbox, "llvmprof.out", "time") >= 50);
    }
}

#[test]
fn a_setting_that_cannot_work_is_explained_and_paths_are_still_counted() {
    let sandbox = Sandbox::new();
    let program = sandbox.build(input("faults.c"), &["-O2"], "mode=sample");
    for (variable, value, message) in [
        ("PATHPROF_EVENT", "cycles", "cannot sample cycles: perf_event_open is not allowed"),
        ("PATHPROF_EVENT", "heat", "PATHPROF_EVENT is invalid: the events are time,"),
        ("PATHPROF_PERIOD", "1.5", "PATHPROF_PERIOD is invalid"),
        ("PATHPROF_FUZZ", "51", "from 0 to 50"),
    ] {
        let stderr = sandbox
            .command(&program)
            .env("PATHPROF_NO_PERF", "1")
            .env(variable, value)
            .succeeds()
            .stderr;
        assert!(stderr.contains(message) && stderr.lines().count() == 1, "{stderr}");
    }
    assert_eq!(sandbox.decode(&[]).function("handle").counts(), [80, 4]);
    for flag in ["--event=heat", "--period=1us", "--fuzz=51"] {
        sandbox.pathprof().args(["run", flag, "--", "true"]).exits_with(2);
    }
    let counted = sandbox.build(input("faults.c"), &["-O2"], "");
    let stderr = sandbox.pathprof().args(["run", "--fuzz=5", "--"]).arg(counted).succeeds().stderr;
    assert!(stderr.contains("--pp-mode=sample"), "{stderr}");
}

#[test]
fn a_program_that_only_counts_links_no_sampler_and_under_36_kb_of_runtime() {
    let sandbox = Sandbox::new();
    let source = sandbox.write("empty.c", "int main(void) { return 0; }");
    let text_bytes = |program: &std::path::Path| -> u64 {
        let table = sandbox.command("llvm-size").arg(program).succeeds().stdout;
        table.lines().nth(1).and_then(|row| row.split_whitespace().next()?.parse().ok()).unwrap()
    };
    sandbox.compiler_for(&source).arg(&source).args(["-O2", "-o", "plain"]).succeeds();
    for (options, has_sampler) in [("mode=sample", true), ("mode=count", false)] {
        let program = sandbox.build(&source, &["-O2"], options);
        let symbols = sandbox.command("llvm-nm").arg(&program).succeeds().stdout;
        assert_eq!(symbols.contains("__pathprof_sample_poll"), has_sampler);
    }
    let added = text_bytes(&sandbox.path("empty")) - text_bytes(&sandbox.path("plain"));
    assert!(added < 36_000, "{added} bytes");
}
