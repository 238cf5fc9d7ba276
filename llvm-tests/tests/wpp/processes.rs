//! Recording is exact, and harmless, whatever the program and the recorder do.

use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;

use llvm_tests::{Run, Sandbox, artefacts};

use crate::{TRACE, expand, input, json, outline, record};

fn hazards() -> (Sandbox, PathBuf) {
    let sandbox = Sandbox::new();
    let program = sandbox.build(input("hazards.c"), &["-O0", "-g"], "mode=trace");
    (sandbox, program)
}

#[test]
fn a_crash_or_kill_keeps_every_finished_path() {
    let (sandbox, program) = hazards();
    for signal in [9, 11] {
        let mut record = sandbox.pathprof();
        record.args(["wpp", "record", "--"]).arg(&program).args(["raise", &signal.to_string()]);
        assert_eq!(record.finish().unwrap().status.signal(), Some(signal));
        let stats = json(&sandbox, &["stats"]);
        assert_eq!((&stats["events"], &stats["signal"]), (&200_000.into(), &signal.into()));
        let last = expand(&sandbox, &["--last", "50"]);
        assert_eq!(last.iter().filter(|event| event.kind == "path").count(), 50);
        assert_eq!(last.last().unwrap().position, 199_999);
    }
}

#[test]
fn signal_handlers_lose_and_damage_no_event() {
    let (sandbox, program) = hazards();
    for hazard in ["signals", "signals-that-jump"] {
        let printed = record(&sandbox).arg(&program).arg(hazard).succeeds().stdout;
        let numbers: Vec<u64> = printed.split_whitespace().map(|it| it.parse().unwrap()).collect();
        let (calls, handled) = (numbers[0], numbers[1]);
        let profile = sandbox.decode(&[TRACE]);
        assert_eq!(profile.incomplete, []);
        assert_eq!(profile.function("handler").counts(), [handled]);
        let [wide] = profile.function("wide").counts()[..] else { panic!("a path number changed") };
        // A jump can come between the end of a call and the program's own count of it.
        let uncounted = if hazard == "signals" { 0 } else { handled };
        assert!(
            (calls + handled..=calls + handled + uncounted).contains(&wide),
            "{wide}: {printed}"
        );
    }
}

#[test]
fn ended_threads_give_their_rings_to_new_ones() {
    let (sandbox, program) = hazards();
    for (batches, together) in [("1000", "10"), ("1", "2000")] {
        record(&sandbox).arg(&program).args(["threads", batches, together]).succeeds();
        let threads = batches.parse::<usize>().unwrap() * together.parse::<usize>().unwrap();
        assert_eq!(outline(&sandbox), vec!["+step step +step step"; threads]);
    }
}

#[test]
fn too_many_live_threads_are_reported() {
    let (sandbox, program) = hazards();
    let output = record(&sandbox).arg(&program).args(["threads", "1", "8194"]).succeeds();
    assert!(output.stderr.contains("8,192 live threads"), "{}", output.stderr);
    assert_eq!(sandbox.decode(&[TRACE]).incomplete[0].reason, "trace-overflowed");
}

#[test]
fn the_program_outlives_its_recorder() {
    let (sandbox, program) = hazards();
    // The output is read before the recorder is waited for, so it stays a zombie meanwhile.
    let mut record = sandbox.pathprof();
    let output =
        record.args(["wpp", "record"]).arg(&program).arg("kill-recorder").finish().unwrap();
    assert_eq!((output.status.signal(), &*output.stdout), (Some(9), "survived\n"));
    assert_eq!(output.stderr.matches("the recorder has gone").count(), 1, "{}", output.stderr);
    assert_eq!(sandbox.shell("ls -A | grep -c pathprof || true").succeeds().stdout, "0\n");
}

#[test]
fn daemons_and_execs_are_followed() {
    let (sandbox, program) = hazards();
    record(&sandbox).arg(&program).arg("daemon").exits_with(3);
    assert_eq!(outline(&sandbox), ["+step step", "+step step +step step"]);
    record(&sandbox).args(["sh", "-c", "(sleep 0.1; ./hazards exec) &"]).succeeds();
    assert_eq!(outline(&sandbox), ["+step step +step step", "+step step"]);
}

#[test]
fn an_interrupt_keeps_the_recording_of_a_daemon() {
    let (sandbox, program) = hazards();
    let mut record = sandbox.command("env");
    record.arg("--default-signal=INT").arg(artefacts::pathprof()).args(["wpp", "record"]);
    // The daemon stops signalling only once the recorder has been waited for.
    let status = record.arg(&program).arg("forever").stderr(std::process::Stdio::null()).status();
    assert!(status.unwrap().code().is_some_and(|code| code == 0));
    assert_eq!(sandbox.decode(&[TRACE]).incomplete[0].reason, "trace-stopped");
    assert_eq!(outline(&sandbox), ["+step step", "+step step"]);
}

const HOST: &str = r#"
    #include <dlfcn.h>
    #include <stdlib.h>
    void back(void) {}
    void call(void *library) { ((void (*)(void (*)(void)))dlsym(library, "inside"))(back); }
    int main(void) {
      clearenv();
      for (int i = 0; i < 2; i++) {
        void *library = dlopen("./library.so", RTLD_NOW);
        call(library);
        dlclose(library);
      }
    }"#;

fn host_and_library(sandbox: &Sandbox) -> PathBuf {
    sandbox.write("host.c", HOST);
    // With this much of its own, the library would not load if tracing needed static TLS.
    let library = "__thread char own[8192]; void inside(void (*back)(void)) { own[0]++; back(); }";
    sandbox.write("library.c", library);
    let library = sandbox.build("library.c", &["-shared", "-fPIC"], "mode=trace");
    fs_err::rename(library, sandbox.path("library.so")).unwrap();
    sandbox.build("host.c", &[], "mode=trace")
}

#[test]
fn libraries_share_their_threads_stream() {
    let sandbox = Sandbox::new();
    record(&sandbox).arg(host_and_library(&sandbox)).succeeds();
    let turn = "+call +inside +back back inside call main";
    assert_eq!(outline(&sandbox), [format!("+main {turn} {turn} main")]);
}

#[test]
fn without_a_recorder_a_program_says_so_once() {
    let sandbox = Sandbox::new();
    let host = host_and_library(&sandbox);
    let stderr = sandbox.command(&host).succeeds().stderr;
    assert!(stderr.contains("nothing is recorded") && stderr.lines().count() == 1, "{stderr}");
    assert_eq!(sandbox.command(&host).env("PATHPROF_QUIET", "1").succeeds().stderr, "");
    assert!(!sandbox.path("llvmprof.out").exists());

    sandbox.write("notes.txt", "not a channel");
    sandbox.command(&host).env("PATHPROF_RECORDER", "notes.txt").succeeds();
    assert_eq!(sandbox.read("notes.txt"), "not a channel");
}

#[test]
fn counted_and_traced_modules_link_together() {
    let sandbox = Sandbox::new();
    sandbox.write("traced.c", "void *traced(void *it) { return it; }");
    sandbox.write(
        "counted.c",
        "#include <pthread.h>
         void *traced(void *);
         int main(void) {
           for (int i = 0; i < 20; i++) { pthread_t t; pthread_create(&t, 0, traced, 0); pthread_join(t, 0); }
         }",
    );
    let script = "PATHPROF_OPTIONS=mode=trace clang -fpass-plugin=$PLUGIN -fPIC -c traced.c
                  clang -fpass-plugin=$PLUGIN -fPIC counted.c traced.o $RUNTIME -static -o mixed";
    sandbox.shell(script).succeeds();
    record(&sandbox).arg("./mixed").succeeds();
    assert_eq!(outline(&sandbox), ["+traced traced"; 20]);
    assert_eq!(sandbox.decode(&[]).function("main").total(), 21);
}

#[test]
fn a_failed_start_keeps_the_old_trace() {
    let sandbox = Sandbox::new();
    sandbox.write(TRACE, "old");
    record(&sandbox).arg("./missing").exits_with(1);
    assert_eq!(sandbox.read(TRACE), "old");
    record(&sandbox).args(["-o", "no/such/folder", "touch", "ran"]).exits_with(1);
    assert!(!sandbox.path("ran").exists());
    let stderr = record(&sandbox).arg("true").succeeds().stderr;
    assert!(stderr.contains("--pp-mode=trace"), "{stderr}");
    assert_eq!(json(&sandbox, &["hot"])["subpaths"], serde_json::json!([]));
}
