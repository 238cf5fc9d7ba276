//! `pathprof run` and `doctor`, and the conventions that every command shares.

use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use llvm_tests::{Run, Sandbox, artefacts};

fn with_app() -> Sandbox {
    let sandbox = Sandbox::with_projects();
    sandbox.shell("pathprof cc c/main.cc c/lib/classify.c -o app").succeeds();
    sandbox
}

#[test]
fn the_profile_is_fresh_unless_appended_to() {
    let sandbox = with_app();
    let runs = |script: &str, file: &str| {
        let output = sandbox.shell(script).succeeds();
        assert!(output.stdout.is_empty() && output.stderr.contains("classify"), "{output:?}");
        sandbox.decode(&[file]).function("classify").total() / 100
    };
    assert_eq!(runs("./app; pathprof run -- ./app", "llvmprof.out"), 1);
    assert_eq!(runs("pathprof run --append ./app", "llvmprof.out"), 2);
    assert_eq!(runs("pathprof run -o new/p -- sh -c './app; cd c; ../app'", "new/p"), 2);
    assert_eq!(runs("LLVMPROF_OUTPUT=named pathprof run ./app", "named"), 1);
    let by_process = "echo keep > p.1; pathprof run -o p.%p ./app; pathprof run -o p.%p ./app
                      rm p.1; pathprof merge p.* -o sum";
    assert_eq!(runs(by_process, "sum"), 1);
    let by_folder =
        "for _ in 1 2; do pathprof run -o %h/%p/p ./app; done; pathprof merge */*/p -o sum";
    assert_eq!(runs(by_folder, "sum"), 1);
}

#[test]
fn a_mistake_loses_nothing() {
    let sandbox = with_app();
    sandbox.shell("./app").succeeds();
    let said = sandbox.pathprof().args(["run", "--", "app"]).exits_with(1).stderr;
    assert!(said.contains("did you mean ./app?"), "{said}");
    sandbox.pathprof().args(["run", "-o", "app", "./app"]).exits_with(1);
    sandbox.shell("./app").succeeds();
    assert_eq!(sandbox.decode(&[]).function("classify").total(), 200);
}

#[test]
fn the_program_keeps_its_streams_and_status() {
    let sandbox = Sandbox::new();
    let script = "echo in | pathprof run -- sh -c 'cat; cat <&3 >&2; exit 7' 3<<< three";
    let output = sandbox.shell(script).exits_with(7);
    assert_eq!(output.stdout, "in\n");
    assert!(output.stderr.starts_with("three\n") && output.stderr.contains("wrote no profile"));
    let killed = sandbox.pathprof().args(["run", "sh", "-c", "kill -SEGV $$"]).finish().unwrap();
    assert_eq!(killed.status.signal(), Some(11));
}

#[test]
fn the_program_keeps_its_signals() {
    let sandbox = Sandbox::new();
    let script = "trap 'kill $!; exit 9' TERM; sleep 300 & echo ready; wait";
    let mut run = sandbox.pathprof();
    run.args(["run", "sh", "-c", script]).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut run = run.spawn().unwrap();
    BufReader::new(run.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    sandbox.shell(&format!("kill -TERM {}", run.id())).succeeds();
    assert_eq!(run.wait().unwrap().code(), Some(9));

    // Signals 1 to 28. glibc's posix_spawn leaves its own two, 32 and 33, ignored.
    let masks = r"sed -nE 's/^Sig(Ign|Blk).*(.{7})$/\2/p' /proc/self/status";
    for ignored in ["HUP", "PIPE", "CHLD"] {
        let env = format!("env --ignore-signal={ignored}");
        let script = format!("{env} pathprof run -- {masks} > ours; {env} {masks} | cmp - ours");
        sandbox.shell(&script).succeeds();
    }
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let sandbox = with_app();
    sandbox.shell("./app").succeeds();
    for arguments in [&["decode", "--format", "json"][..], &["report"], &["completions", "bash"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(sandbox.pathprof().args(arguments).stdout(writer).succeeds().stderr, "");
    }
}

#[test]
fn colour_follows_the_environment() {
    let sandbox = Sandbox::new();
    let is_coloured = |no_color: &str| {
        let mut decode = sandbox.pathprof();
        decode.arg("decode").env("CLICOLOR_FORCE", "1").env("NO_COLOR", no_color);
        decode.exits_with(1).stderr.contains('\x1b')
    };
    assert!(is_coloured("") && !is_coloured("1"));
}

#[test]
fn doctor_tries_each_language() {
    let said =
        Sandbox::new().pathprof().arg("doctor").env_remove("PATHPROF_LLVM").succeeds().stdout;
    assert_eq!(said.matches("counted exactly").count(), 4, "{said}");
}

#[test]
fn doctor_names_each_problem_and_its_remedy() {
    let sandbox = Sandbox::new();
    let version = artefacts::llvm_version();
    let doctor = || {
        let mut doctor = sandbox.pathprof();
        doctor.arg("doctor").env_remove("PATHPROF_LLVM").env("PATH", sandbox.path("bin"));
        doctor.exits_with(1).stdout
    };
    assert!(doctor().contains("run: sudo apt-get install clang-"));

    // A script hides the lld that is installed beside clang.
    let clang = format!("#!/bin/sh\nexec {} \"$@\"", artefacts::llvm_tool("clang").display());
    sandbox.write(format!("bin/clang-{version}"), clang);
    sandbox.write("bin/rustc", "#!/bin/sh\necho 'release: 1.200.0\nLLVM version: 40.1.0'");
    sandbox.shell("chmod +x bin/*").succeeds();
    let said = doctor();
    for expected in [
        &format!("run: sudo apt-get install lld-{version}"),
        &format!("run: sudo apt-get install llvm-{version}"),
        "rustc 1.200.0 uses LLVM 40",
        "run: rustup toolchain install",
    ] {
        assert!(said.contains(expected), "{expected}:\n{said}");
    }
}
