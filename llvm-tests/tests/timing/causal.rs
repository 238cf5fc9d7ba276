use llvm_tests::{Run, Sandbox, artefacts};
use serde_json::Value;

use crate::input;

fn include_flag() -> String {
    format!("-I{}", artefacts::repository().join("include").display())
}

pub fn report(sandbox: &Sandbox) -> Value {
    let json = sandbox.pathprof().args(["causal", "report", "--format=json"]).succeeds().stdout;
    serde_json::from_str(&json).unwrap()
}

#[test]
fn a_woken_thread_is_excused_its_delay_and_a_sleeper_is_not() {
    let sandbox = Sandbox::new();
    let mut library = sandbox.compiler_for("pauses.c");
    library.arg(input("pauses.c")).args(["-shared", "-fPIC", "-o", "pauses.so"]).succeeds();
    let program = sandbox.build(input("waits.c"), &["-O1", "-g", "./pauses.so"], "mode=sample");
    let options = ["causal", "run", "--runs=2", "--function=hot", "--speedup=50", "--"];
    let stdout = sandbox.pathprof().args(options).arg(program).succeeds().stdout;
    assert_eq!(stdout, "paused after:\npaused after: sleep interrupted\n");

    // With no progress point, each run was an experiment.
    let report = report(&sandbox);
    assert_eq!(
        (&report["experiments"], &report["points"][0]["kind"]),
        (&2.into(), &"whole-run".into())
    );
    assert_eq!(report["points"][0]["paths"][0]["verdict"], "too-little-data");
}

#[test]
fn progress_points_of_both_headers_reach_the_file_and_the_report_draws_the_path() {
    let sandbox = Sandbox::new();
    let program = sandbox.build(input("points.c"), &["-O1", "-g", &include_flag()], "mode=sample");
    let options = ["causal", "run", "--function=serve", "--length=20ms", "--"];
    sandbox.pathprof().args(options).arg(program).arg("profile.coz").exits_with(3);
    let file = sandbox.read("profile.coz");
    for expected in [
        "\nexperiment\tselected=serve#",
        "\nthroughput-point\tname=from coz.h\tdelta=",
        "\nthroughput-point\tname=tab\\",
        "points.c:34\tdelta=",
        "\nlatency-point\tname=request\tarrivals=",
        "\nruntime\ttime=",
        "\nsamples\tlocation=serve#",
    ] {
        assert!(file.contains(expected), "{expected:?} is not in\n{file}");
    }
    let text = sandbox.pathprof().args(["causal", "report"]).succeeds().stdout;
    assert!(text.contains("Latency of request") && text.contains("sink = sink + i"), "{text}");
}

#[test]
fn the_header_is_harmless_in_an_ordinary_build() {
    let sandbox = Sandbox::new();
    let source = "#include <pathprof.h>\n\
        int main(void) { PATHPROF_BEGIN(\"a\"); PATHPROF_PROGRESS; PATHPROF_END(\"a\"); return errno; }\n";
    for (name, standard) in [("strict.c", "-std=c89"), ("strict.cc", "-std=c++20")] {
        let mut compile = sandbox.compiler_for(name);
        compile.arg(sandbox.write(name, source)).args([standard, &include_flag()]);
        compile.args(["-pedantic", "-Wall", "-Wextra", "-Werror", "-o", "strict"]).succeeds();
        sandbox.command("./strict").succeeds();
    }
}

#[test]
fn a_single_thread_gains_its_share_of_elapsed_time_and_a_rebuild_starts_afresh() {
    let sandbox = Sandbox::new();
    for (turns, older) in [(1, false), (2, true)] {
        let spin = format!("while (clock() < {turns}0000) {{}}\n").repeat(turns);
        let source = format!(
            "#include <time.h>\n#include <unistd.h>\nint main(void) {{ {spin} usleep(100000); }}"
        );
        let program =
            sandbox.build(sandbox.write("alone.c", source), &["-O1", "-g"], "mode=sample");
        sandbox.pathprof().args(["causal", "run", "--"]).arg(program).succeeds();
        let report = report(&sandbox);
        assert!(report["waiting"].as_f64().unwrap() > 0.5 && report["runs"] == 1, "{report}");
        assert_eq!(report["notes"].to_string().contains("rebuilt"), older);
    }
}

#[test]
fn a_rust_program_reaches_its_progress_point() {
    let sandbox = Sandbox::new();
    let crate_root = artefacts::repository().join("causal/progress/src/lib.rs");
    let flags = ["--edition=2021", "--crate-type=rlib", "--crate-name=pathprof_progress"];
    sandbox.command("rustc").args(flags).arg(crate_root).succeeds();
    // Stands in for the causal library, which the other tests try.
    let program = r#"
        use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
        static VISITS: [AtomicUsize; 4] = [const { AtomicUsize::new(0) }; 4];
        #[no_mangle]
        unsafe extern "C" fn _coz_get_counter(kind: i32, name: *const i8) -> &'static AtomicUsize {
            println!("{kind} {:?}", std::ffi::CStr::from_ptr(name));
            &VISITS[kind as usize]
        }
        fn main() {
            for _ in 0..3 { pathprof_progress::progress!(); pathprof_progress::begin!("a"); }
            pathprof_progress::end!("a");
            println!("{:?}", VISITS.each_ref().map(|visits| visits.load(Relaxed)));
        }"#;
    sandbox.write("main.rs", program);
    let flags = [
        "--edition=2021",
        "--extern=pathprof_progress",
        "-L.",
        "-Clink-arg=-Wl,--export-dynamic-symbol=_coz_get_counter",
    ];
    sandbox.command("rustc").args(flags).arg("main.rs").succeeds();
    assert_eq!(
        sandbox.command("./main").succeeds().stdout,
        "1 \"main.rs:10\"\n2 \"a\"\n3 \"a\"\n[0, 3, 3, 1]\n"
    );
}

#[test]
fn run_explains_a_program_without_samples_and_keeps_a_foreign_file() {
    let sandbox = Sandbox::new();
    let stderr = sandbox.pathprof().args(["causal", "run", "--", "false"]).exits_with(1).stderr;
    assert!(stderr.contains("--pp-mode=sample"), "{stderr}");
    sandbox.write("notes.txt", "mine");
    let stderr = sandbox
        .pathprof()
        .args(["causal", "run", "-o", "notes.txt", "--", "true"])
        .exits_with(1)
        .stderr;
    assert!(stderr.contains("notes.txt: it is not in Coz's format"), "{stderr}");
    assert_eq!(sandbox.read("notes.txt"), "mine");
}

#[test]
fn a_static_program_is_refused_rather_than_found_worthless() {
    let sandbox = Sandbox::new();
    let source = sandbox
        .write("alone.c", "#include <time.h>\nint main(void) { while (clock() < 30000) {} }");
    let program = sandbox.build(source, &["-O1", "-static"], "mode=sample");
    let stderr = sandbox.pathprof().args(["causal", "run", "--"]).arg(program).exits_with(1).stderr;
    assert!(stderr.contains("must be linked dynamically"), "{stderr}");
    assert!(!sandbox.read("profile.coz").contains("experiment"));
}

/// Two threads that never end, and take a different path through `work` on each turn.
const ENDLESS: &str = r#"
#include <pathprof.h>
#include <pthread.h>
volatile int sink;
__attribute__((noinline)) void work(int turn) {
  if (turn & 1) for (int i = 0; i < 20000; i++) sink += i;
  else for (int i = 0; i < 20000; i++) sink ^= i;
}
void *run(void *unused) { for (int turn = 0;; turn++) { work(turn); PATHPROF_PROGRESS; } }
int main(void) { pthread_t other; pthread_create(&other, 0, run, 0); run(0); }
"#;

#[test]
fn a_time_limit_ends_a_script_whose_function_was_tried_whole_on_too_few_cores() {
    let sandbox = Sandbox::new();
    sandbox.write("endless.c", ENDLESS);
    sandbox.build("endless.c", &["-O1", "-g", "-pthread", &include_flag()], "mode=sample");
    // The pipe closes only when the script's child has ended too.
    let script = "core=$(taskset -cp $$ | grep -o '[0-9]*$')
        taskset -c $core pathprof causal run -o 50%p.coz --time-limit 2s --whole-function \
            --function work --length 20ms --speedup 1 -- sh -c './endless; true' | cat";
    let stderr = sandbox.shell(script).succeeds().stderr;
    assert!(stderr.contains("time limit passed") && stderr.contains("too busy"), "{stderr}");

    let file = sandbox.read("50%p.coz");
    let experiment = |line: &str| {
        let field = |name| line.split('\t').find_map(|it| it.strip_prefix(name)?.parse().ok());
        line.starts_with("experiment\tselected=work#*\t")
            .then(|| [field("selected-samples="), field("samples=")].map(Option::<f64>::unwrap))
    };
    let sum = |at: usize| file.lines().filter_map(experiment).map(|it| it[at]).sum::<f64>();
    // Either loop alone would have half.
    assert!(sum(0) > 0.8 * sum(1), "{file}");
    let report = sandbox.pathprof().args(["causal", "report", "50%p.coz"]).succeeds().stdout;
    assert!(report.contains("all of work"), "{report}");
}
