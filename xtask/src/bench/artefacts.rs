//! The pathprof under measurement: the files in `PATHPROF_LIB_DIR`, or else a release build.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use anyhow::Result;
use pathprof_toolchain::{Llvm, RUNTIME};

use crate::build::{self, Build};

pub fn plugin() -> Result<PathBuf> {
    library(Llvm::PREFERRED.plugin_path())
}

pub fn runtime() -> Result<PathBuf> {
    library(RUNTIME.into())
}

/// `pathprof` with these words as its first arguments.
pub fn pathprof(words: &str) -> Result<Command> {
    let mut pathprof = Command::new(command()?);
    pathprof.args(words.split(' '));
    Ok(pathprof)
}

/// The `pathprof` command, which is built at most once a run.
pub fn command() -> Result<PathBuf> {
    static BUILT: OnceLock<PathBuf> = OnceLock::new();
    let ready = provided("pathprof").filter(|path| path.exists());
    if let Some(path) = ready.or_else(|| BUILT.get().cloned()) {
        return Ok(path);
    }
    let built = build::run(&Build { llvm: vec![Llvm::PREFERRED], ..Build::default() })?;
    Ok(BUILT.get_or_init(|| built.command).clone())
}

fn library(name: PathBuf) -> Result<PathBuf> {
    provided(&name).map_or_else(|| Ok(command()?.with_file_name(&name)), Ok)
}

fn provided(name: impl AsRef<Path>) -> Option<PathBuf> {
    Some(std::path::absolute(std::env::var_os("PATHPROF_LIB_DIR")?).ok()?.join(name))
}
