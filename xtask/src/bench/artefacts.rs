//! The pathprof under measurement: the files in `PATHPROF_LIB_DIR`, or else a release build.

use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;

use anyhow::Result;
use pathprof_toolchain::Llvm;

use crate::build::{self, Build};
use crate::shell;

pub fn plugin() -> Result<PathBuf> {
    library("libpathprof.so", "--plugin")
}

pub fn runtime() -> Result<PathBuf> {
    library("libpathprof_rt.a", "--runtime")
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

fn library(name: &str, flag: &str) -> Result<PathBuf> {
    match provided(name) {
        Some(path) => Ok(path),
        None => Ok(shell::read(Command::new(command()?).args(["flags", flag]))?.trim().into()),
    }
}

fn provided(name: &str) -> Option<PathBuf> {
    let dir = std::path::absolute(std::env::var_os("PATHPROF_LIB_DIR")?).ok()?;
    Some(dir.join(name))
}
