//! Runs other programs, and knows where the checkout keeps things.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

/// The top of the checkout.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is a folder of the checkout")
}

pub fn target_dir() -> PathBuf {
    root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()))
}

/// The Cargo that started this task, at the top of the checkout.
pub fn cargo() -> Command {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.current_dir(root());
    // Build scripts watch these, so what Cargo set for this task would force a rebuild.
    for (name, _) in std::env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            cargo.env_remove(&name);
        }
    }
    cargo
}

pub fn is_root() -> Result<bool> {
    Ok(read(Command::new("id").arg("-u"))?.trim() == "0")
}

/// A bash script that stops at its first failure, with `pathprof` first on its `PATH`.
pub fn script(text: &str, folder: &Path, pathprof: &Path) -> Result<Command> {
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    let first = pathprof.parent().map(Path::to_owned);
    let search_path =
        std::env::join_paths(first.into_iter().chain(std::env::split_paths(&inherited)))?;
    let mut bash = Command::new("bash");
    bash.args(["-e", "-o", "pipefail", "-c", text]).current_dir(folder).env("PATH", search_path);
    bash.env_remove("LLVMPROF_OUTPUT")
        .env_remove("PATHPROF_OPTIONS")
        .env_remove("CARGO_TARGET_DIR");
    Ok(bash)
}

/// Runs `command` on this task's streams, and fails if it does.
pub fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot start {command:?}"))?;
    ensure!(status.success(), "{command:?} failed ({status})");
    Ok(())
}

/// Runs `command` and returns its stdout, and fails if it does.
pub fn read(command: &mut Command) -> Result<String> {
    command.stderr(Stdio::inherit());
    let output = command.output().with_context(|| format!("cannot start {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed ({})", output.status);
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
