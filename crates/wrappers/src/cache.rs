//! Keeps compiler caches from returning an object that other options or another plugin made.
//!
//! A cache that pathprof calls sees the [`key`] as an argument. One that calls pathprof sees
//! neither the environment nor the plugin, so it is given the key in the preprocessor's output.

use std::ffi::OsStr;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use anyhow::{Result, ensure};
use pathprof_options::Options;
use xxhash_rust::xxh3::Xxh3;

use crate::tools::Tools;

/// A digest of everything that decides how code is instrumented.
pub fn key(tools: &Tools, options: &Options) -> Result<String> {
    let mut digest = Xxh3::new();
    let mut add = |bytes: &[u8]| {
        digest.update(&bytes.len().to_le_bytes());
        digest.update(bytes);
    };
    add(options.to_list().as_bytes());
    for file in options.input_files().chain([&*tools.plugin]) {
        add(&fs_err::read(file)?);
    }
    if let Ok(clang) = tools.clang.metadata() {
        add(format!("{} {:?}", clang.len(), clang.modified().ok()).as_bytes());
    }
    // A cached object would leave the IR unsaved.
    if options.save_ir.is_some() {
        add(format!("{:?}", SystemTime::now()).as_bytes());
    }
    Ok(format!("{:016x}", digest.digest()))
}

/// The compiler cache that started this process, if one did.
pub struct CallingCache(PathBuf);

impl CallingCache {
    pub fn find() -> Option<Self> {
        let parent = std::os::unix::process::parent_id();
        let program = std::fs::read_link(format!("/proc/{parent}/exe")).ok()?;
        let name = program.file_name()?;
        (name == "ccache" || name == "sccache").then_some(Self(program))
    }

    /// Ends the preprocessor's output with a line marker that holds the key.
    ///
    /// The marker names a file that does not exist. That turns off ccache's direct mode, in which
    /// it would return an object without asking pathprof at all.
    pub fn mark(&self, preprocessed: Option<&OsStr>, key: &str) -> Result<()> {
        let marker = format!("\n# 1 \"/pathprof/{key}/options.h\"\n");
        match preprocessed.filter(|file| *file != "-").map(Path::new) {
            Some(file) => {
                let mut file = fs_err::OpenOptions::new().append(true).open(file)?;
                Ok(file.write_all(marker.as_bytes())?)
            }
            None => Ok(std::io::stdout().write_all(marker.as_bytes())?),
        }
    }

    /// In its depend mode ccache never runs the preprocessor, and so would never see the key.
    pub fn refuse_depend_mode(&self) -> Result<()> {
        if self.0.ends_with("ccache") {
            let setting = Command::new(&self.0).args(["--get-config", "depend_mode"]).output()?;
            ensure!(
                setting.stdout.trim_ascii() != b"true",
                "in its depend mode, ccache cannot tell when pathprof's options change. \
                 Set CCACHE_NODEPEND=1, or let pathprof call ccache: PATH=/usr/lib/ccache:$PATH"
            );
        }
        Ok(())
    }
}
