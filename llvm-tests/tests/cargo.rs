//! `pathprof cargo` on the workspace in projects/rust.

use std::process::Command;

use llvm_tests::decoded::End;
use llvm_tests::{Decoded, Run, Sandbox};

struct Workspace(Sandbox);

impl Workspace {
    fn new() -> Self {
        Self(Sandbox::with_projects())
    }

    /// Starts from an empty profile.
    fn cargo(&self, arguments: &str) -> Command {
        let _ = std::fs::remove_file(self.0.path("rust/llvmprof.out"));
        let mut pathprof = self.0.pathprof();
        pathprof.current_dir(self.0.path("rust")).env_remove("PATHPROF_LLVM");
        pathprof.arg("cargo").args(arguments.split(' '));
        pathprof
    }

    fn decode(&self) -> Decoded {
        self.0.decode(&["rust/llvmprof.out"])
    }
}

fn counts_of_each(decoded: &Decoded, name: &str) -> Vec<Vec<u64>> {
    let mut counts: Vec<_> =
        decoded.functions_named(name).iter().map(|function| function.counts()).collect();
    counts.sort();
    counts
}

fn assert_exact(decoded: &Decoded, at: &str) {
    assert_eq!(decoded.function("rules::classify").at, at);
    assert_eq!(decoded.function("rules::classify").counts(), [66, 34]);
    assert_eq!(decoded.function("app::on_a_thread").counts(), [300_000, 100_000]);
    assert_eq!(counts_of_each(decoded, "app::generic"), [[70, 30], [80, 20]]);
    let ends = |end| {
        let paths = decoded.function("app::may_panic").paths.iter();
        paths.filter(|path| path.end == end).map(|path| path.count).sum::<u64>()
    };
    assert_eq!((ends(End::Return), ends(End::Unwind)), (5, 2));
    assert_eq!(decoded.function("<app::Guard as core::ops::drop::Drop>::drop").total(), 7);
    assert_eq!(decoded.function("app::block_on").calls(), 1);
    assert!(decoded.functions.iter().all(|function| !function.name.starts_with("outside::")));
}

#[test]
fn counts_are_exact_in_each_profile_and_at_each_point() {
    let workspace = Workspace::new();
    for (profile, is_dev) in [("dev", true), ("release", false)] {
        for at in ["optimized", "source"] {
            let arguments = format!("--pp-at={at} run --profile {profile} -- --pp-x");
            let printed = workspace.cargo(&arguments).succeeds().stdout;
            assert_eq!(printed, format!("[true, false, {is_dev}] [\"--pp-x\"]\n"));
            let decoded = workspace.decode();
            assert_exact(&decoded, at);
            if is_dev || at == "source" {
                assert_eq!(decoded.function("app::small").counts(), [90, 10]);
                // The body of an async function starts once for each poll.
                let bodies = decoded.functions_named("app::yields::{{closure}}");
                assert_eq!(bodies.iter().map(|body| body.calls()).collect::<Vec<_>>(), [4]);
                let mut files =
                    decoded.functions.iter().filter_map(|function| function.file.as_ref());
                assert_eq!(files.find(|file| file.contains("/library/")), None);
            }
        }
    }
    let built: Vec<_> =
        fs_err::read_dir(workspace.0.path("rust/target")).unwrap().flatten().collect();
    assert!(built.iter().all(|entry| entry.file_name() == "pathprof" || entry.path().is_file()));
}

#[test]
fn changing_an_option_rebuilds_what_it_affects() {
    let workspace = Workspace::new();
    workspace.cargo("build").succeeds();
    let said = workspace.cargo("build").succeeds().stderr;
    assert!(!said.contains("Compiling"), "{said}");

    let said = workspace.cargo("--pp-exclude=fun:rules::* run").succeeds().stderr;
    assert!(said.contains("Compiling app") && !said.contains("Compiling rules"), "{said}");
    assert!(workspace.decode().functions_named("rules::classify").is_empty());

    workspace.cargo("--pp-dependencies run").succeeds();
    for function in ["outside::plain", "outside::generic"] {
        assert_eq!(workspace.decode().function(function).total(), 100);
    }
    workspace.cargo("run").succeeds();
    assert_exact(&workspace.decode(), "optimized");
}

#[test]
fn tests_documentation_tests_and_benchmarks_count() {
    let workspace = Workspace::new();
    workspace.cargo("test --package rules").succeeds();
    // The unit tests are compiled with a copy of their own.
    assert_eq!(counts_of_each(&workspace.decode(), "rules::classify"), [[2], [5]]);
    workspace.cargo("bench --package rules").succeeds();
    assert_eq!(workspace.decode().function("rules::classify").counts(), [1000]);
}

#[test]
fn the_users_flags_and_wrapper_are_kept() {
    let workspace = Workspace::new();
    workspace.0.write("rust/.cargo/config.toml", "build.rustc-wrapper = 'tools/log'");
    workspace.0.write("rust/tools/log", "#!/bin/sh\necho \"$@\" >> \"$0.txt\"\nexec \"$@\"\n");
    workspace.0.shell("chmod +x rust/tools/log").succeeds();
    let mut cargo = workspace.cargo("run --release --config profile.release.lto=true");
    let printed = cargo.env("RUSTFLAGS", "--cfg from_environment").succeeds().stdout;
    assert_eq!(printed, "[false, true, false] []\n");
    assert!(workspace.0.read("rust/tools/log.txt").contains("--crate-name app"));
    assert_exact(&workspace.decode(), "optimized");
}

#[test]
fn what_cannot_work_is_refused() {
    let workspace = Workspace::new();
    let said = workspace.cargo("build --target aarch64-unknown-linux-gnu").exits_with(1).stderr;
    assert!(said.contains("x86-64 Linux with glibc"), "{said}");
    let rustc = workspace.0.write("rustc", "#!/bin/sh\necho LLVM version: 40.1.0");
    workspace.0.shell("chmod +x rustc").succeeds();
    let said = workspace.cargo("build").env("RUSTC", rustc).exits_with(1).stderr;
    assert!(said.contains("whose bitcode LLVM 22 cannot read"), "{said}");
}
