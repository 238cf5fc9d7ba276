//! `cargo xtask test` and `lint`.

use std::process::Command;

use anyhow::Result;
use pathprof_toolchain::Llvm;

use crate::build::{self, Build};
use crate::{setup, shell};

/// The test programs whose outcome depends on the version of LLVM.
const FOR_EACH_LLVM: [&str; 2] = ["files", "wrappers"];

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
        }
        cargo.env("PATHPROF_TEST_LLVM", llvm.major().to_string());
        cargo.env("PATHPROF_TEST_BIN", &built.command);
        shell::run(cargo.env("PATHPROF_LIB_DIR", &built.library_folder))?;
    }
    Ok(())
}

pub fn lint() -> Result<()> {
    setup::require_llvm(&[Llvm::PREFERRED])?;
    setup::require(&["shellcheck"])?;
    // The runtime is a workspace of its own, and has no test targets because it has no `std`.
    for (workspace, targets) in [(".", "--all-targets"), ("rt", "--lib")] {
        let cargo = || {
            let mut cargo = shell::cargo();
            cargo.current_dir(shell::root().join(workspace));
            cargo
        };
        shell::run(cargo().args(["fmt", "--all", "--check"]))?;
        shell::run(cargo().args([
            "clippy",
            "--workspace",
            "--locked",
            targets,
            "--",
            "-Dwarnings",
        ]))?;
    }
    install_page_tools()?;
    shell::run(npm().args(["run", "lint"]))?;
    shell::run(Command::new("shellcheck").arg(shell::root().join(".ci/run")))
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
    npm.current_dir(shell::root().join("decoder"));
    npm
}
