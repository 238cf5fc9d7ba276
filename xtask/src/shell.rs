//! Runs other programs, and knows where the checkout keeps things.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
pub use llvm_tests::artefacts::{cargo, repository as root, target_dir};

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

/// Runs `command` and parses its stdout.
pub fn json<T: serde::de::DeserializeOwned>(command: &mut Command) -> Result<T> {
    Ok(serde_json::from_str(&read(command)?)?)
}
