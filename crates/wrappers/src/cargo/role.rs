//! The names under which Cargo runs pathprof.

use std::path::Path;

/// Which program a symbolic link to pathprof stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// As `RUSTC_WRAPPER`, so rustc's own path is the first argument.
    Rustc,
    /// Documentation tests link the instrumented crates, and so need the same flags.
    Rustdoc,
}

impl Role {
    pub fn of(program: &Path) -> Option<Self> {
        [Self::Rustc, Self::Rustdoc].into_iter().find(|role| program.ends_with(role.file_name()))
    }

    pub(super) fn file_name(self) -> &'static str {
        match self {
            Self::Rustc => "pathprof-rustc",
            Self::Rustdoc => "pathprof-rustdoc",
        }
    }
}
