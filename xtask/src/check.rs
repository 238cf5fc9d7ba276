//! `cargo xtask test`, the slow tests, `fuzz` and `lint`.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use pathprof_toolchain::Llvm;

use crate::build::{self, Build};
use crate::{setup, shell};

/// The test programs whose outcome depends on the version of LLVM.
const FOR_EACH_LLVM: [&str; 3] = ["differential", "files", "wrappers"];

pub fn test() -> Result<()> {
    setup::require_for_tests()?;
    install_page_tools()?;
    let built = build::run(&Build { llvm: Llvm::ALL.into(), ..Build::default() })?;
    for llvm in Llvm::ALL {
        eprintln!("\nTesting with {llvm}");
        let mut cargo = shell::cargo();
        cargo.args(["test", "--workspace", "--locked", "--no-fail-fast"]);
        if llvm != Llvm::PREFERRED {
            cargo.args(FOR_EACH_LLVM.iter().flat_map(|name| ["--test", name]));
            // The random programs cover these modes' code, and their runtimes know no LLVM.
            let skipped =
                ["sample", "trace", "context"].map(|mode| format!("--skip=[mode={mode}]"));
            cargo.arg("--").args(skipped);
        }
        cargo.env("PATHPROF_TEST_LLVM", llvm.major().to_string());
        cargo.env("PATHPROF_TEST_BIN", &built.command);
        shell::run(cargo.env("PATHPROF_LIB_DIR", &built.library_folder))?;
    }
    Ok(())
}

/// One test program, with the tests that it ignores as slow.
pub fn slow_tests(name: &str, packages: &[&str]) -> Result<()> {
    setup::require_for_tests()?;
    setup::require(packages)?;
    let tests = ["test", "--package", "llvm-tests", "--test", name];
    shell::run(shell::cargo().args(tests).args(["--", "--include-ignored", "--nocapture"]))
}

pub fn fuzz(arguments: &[String]) -> Result<()> {
    setup::require_for_tests()?;
    let mut cargo = shell::cargo();
    cargo.args(["run", "--package", "llvm-tests", "--example", "fuzz"]);
    cargo.args(["--config", "profile.dev.package.llvm-tests.opt-level=2", "--"]);
    shell::run(cargo.args(arguments))
}

pub fn lint() -> Result<()> {
    setup::require_llvm(&[Llvm::PREFERRED])?;
    setup::require(&["shellcheck"])?;
    // The runtime is a workspace of its own, and has no test targets because it has no `std`.
    for (workspace, targets) in [(".", "--all-targets"), ("rt", "--lib")] {
        for words in
            ["fmt --all --check", &format!("clippy --workspace --locked {targets} -- -Dwarnings")]
        {
            let folder = shell::root().join(workspace);
            shell::run(shell::cargo().args(words.split(' ')).current_dir(folder))?;
        }
    }
    lint_c_and_cxx()?;
    install_page_tools()?;
    shell::run(npm().args(["run", "lint"]))?;
    shell::run(
        Command::new("shellcheck").args([".ci/run", ".ci/oldest-rust"]).current_dir(shell::root()),
    )
}

/// The shim, the header and the example. The tests' programs are odd on purpose.
fn lint_c_and_cxx() -> Result<()> {
    let [formatter, linter] =
        ["clang-format", "clang-tidy"].map(|name| format!("{name}-{}", Llvm::PREFERRED.major()));
    setup::require(&[&formatter, &linter])?;
    let c_files = ["include/pathprof.h", "examples/fft/fft.c"].map(|file| shell::root().join(file));
    let shim = shell::root().join("pass/shim");
    let shim_files: Vec<_> = fs_err::read_dir(&shim)?.flatten().map(|file| file.path()).collect();
    shell::run(
        Command::new(formatter).args(["--dry-run", "-Werror"]).args(&c_files).args(shim_files),
    )?;

    let tidy = |files: &[PathBuf], flags: &[&str]| {
        let mut tidy = Command::new(&linter);
        shell::run(tidy.arg("--quiet").args(files).args(["--", "-Wall", "-Wextra"]).args(flags))
    };
    tidy(&c_files, &["-xc", "-Wno-pragma-system-header-outside-header"])?;
    let config = Llvm::PREFERRED.development_files().context("LLVM's headers are missing")?;
    let headers = shell::read(Command::new(config).arg("--includedir"))?;
    tidy(&[shim.join("shim.cpp")], &["-std=c++17", "-DNDEBUG", "-isystem", headers.trim()])
}

/// The linter, type checker and browser driver for the scripts in the HTML pages.
fn install_page_tools() -> Result<()> {
    if npm().arg("--version").output().is_err() {
        setup::require(&["nodejs", "npm"])?;
    }
    shell::run(npm().args(["ci", "--no-audit", "--no-fund", "--prefer-offline"]))
}

fn npm() -> Command {
    let mut npm = Command::new("npm");
    npm.current_dir(shell::root().join("crates/render"));
    npm
}
