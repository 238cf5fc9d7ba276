//! The ways to build a program that the benchmark compares.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;

use super::artefacts;

#[derive(Clone, Debug, Default)]
pub struct Variant {
    /// Its column in the tables.
    pub name: &'static str,
    /// Added to `-O2 -gline-tables-only`.
    pub compile_flags: Vec<OsString>,
    /// Flags such as `-fpass-plugin=`, each with its file. The cache goes by the file's contents.
    pub file_flags: Vec<(&'static str, PathBuf)>,
    /// The value of `PATHPROF_OPTIONS`.
    pub options: String,
    pub link_flags: Vec<OsString>,
    pub archives: Vec<PathBuf>,
}

impl Variant {
    pub fn plain() -> Self {
        Self::clang("plain", &[])
    }

    /// clang's edge and value counters.
    pub fn edges() -> Self {
        Self::clang("edges", &["-fprofile-generate"])
    }

    /// The only mode in which clang's counters are exact under threads.
    pub fn atomic() -> Self {
        Self::clang("atomic", &["-fprofile-generate", "-fprofile-update=atomic"])
    }

    /// pathprof as it is by default.
    pub fn paths() -> Result<Self> {
        Self::pathprof("pathprof", "")
    }

    pub fn source_paths() -> Result<Self> {
        Self::pathprof("at=source", "at=source")
    }

    pub fn contexts() -> Result<Self> {
        Self::pathprof("context=on", "context=on")
    }

    /// clang alone, with `flags` for both compiling and linking.
    pub fn clang(name: &'static str, flags: &[&str]) -> Self {
        let flags: Vec<_> = flags.iter().map(OsString::from).collect();
        Self { name, compile_flags: flags.clone(), link_flags: flags, ..Self::default() }
    }

    pub fn pathprof(name: &'static str, options: &str) -> Result<Self> {
        Ok(Self {
            name,
            file_flags: vec![("-fpass-plugin=", artefacts::plugin()?)],
            options: options.to_owned(),
            archives: vec![artefacts::runtime()?],
            ..Self::default()
        })
    }
}
