//! Runs each recipe of docs/guides/build-systems.md, as it is written, on a small project.

use libtest_mimic::{Arguments, Trial};
use llvm_tests::{Run, Sandbox, artefacts};

fn main() {
    let manual = artefacts::repository().join("docs/guides/build-systems.md");
    let manual = fs_err::read_to_string(manual).unwrap();
    let mut trials = Vec::new();
    for section in manual.split("\n## ").skip(1) {
        let heading = section.lines().next().unwrap();
        for (index, block) in section.split("```sh\n").skip(1).enumerate() {
            let recipe = block.split("```").next().unwrap().to_owned();
            trials.push(Trial::test(format!("{heading} {}", index + 1), move || {
                follow(&recipe);
                Ok(())
            }));
        }
    }
    for system in ["Make", "Autoconf", "CMake", "Meson", "ccache", "Cargo", "A bare opt"] {
        assert!(trials.iter().any(|trial| trial.name().starts_with(system)), "no {system} recipe");
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn follow(recipe: &str) {
    let sandbox = Sandbox::with_projects();
    let is_rust = recipe.contains("pathprof cargo");
    let (project, function) = if is_rust { ("rust", "rules::classify") } else { ("c", "classify") };
    let shell = |script: &str| {
        let mut shell = sandbox.shell(script);
        shell.current_dir(sandbox.path(project)).env("CCACHE_DIR", sandbox.path("ccache"));
        // The Rust toolchain decides which LLVM can link it.
        if is_rust {
            shell.env_remove("PATHPROF_LLVM");
        }
        shell
    };
    if recipe.contains("./configure") {
        shell("autoreconf --install; cp -a . ../plain").succeeds();
        shell("cd ../plain; ./configure CC=clang CXX=clang++").succeeds();
    }
    // Only the build sees this, since `pathprof run` would hide its probes' counts by starting afresh.
    let (build, rest) = recipe.split_at(recipe.find("pathprof run").unwrap_or(0));
    let stray = sandbox.path("stray.out");
    shell(build).env("LLVMPROF_OUTPUT", &stray).succeeds();
    assert!(!stray.exists(), "a probe or a build script wrote a profile");
    if recipe.contains("./configure") {
        assert_eq!(configured(&sandbox, "c"), configured(&sandbox, "plain"));
    }

    let shown = shell(rest).succeeds().stdout;
    assert!(shown.contains(function), "{shown}");
    let decoded = sandbox.decode(&[&format!("{project}/llvmprof.out")]);
    assert_eq!(decoded.function(function).counts(), [66, 34]);
}

/// What `configure` found out, and which libraries libtool takes for the compiler's own.
fn configured(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    let logs =
        ["config.log", "libtool"].map(|file| sandbox.read(format!("{folder}/{file}"))).concat();
    let answers: Vec<_> = (logs.lines())
        .filter(|line| {
            let name = line.split('=').next().unwrap_or_default();
            let is_answer = ["ac_cv_", "am_cv_", "lt_cv_", "predep", "postdep"]
                .iter()
                .any(|kind| name.starts_with(kind));
            // Some names and values spell the compiler.
            is_answer && !line.contains("clang")
        })
        .map(String::from)
        .collect();
    assert!(answers.iter().any(|answer| answer == "ac_cv_sizeof_long=8"), "{answers:?}");
    answers
}
