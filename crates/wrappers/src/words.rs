//! The words of a command line, which need not be UTF-8.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

/// A flag with its value joined on.
pub fn joined(flag: &str, value: impl AsRef<OsStr>) -> OsString {
    [flag.as_ref(), value.as_ref()].into_iter().collect::<OsString>()
}

/// What follows `prefix` in `word`.
pub fn after<'a>(word: &'a OsStr, prefix: &str) -> Option<&'a OsStr> {
    word.as_bytes().strip_prefix(prefix.as_bytes()).map(OsStr::from_bytes)
}

/// Passes one word through clang to the linker. Unlike `-Wl,` this does not split it at commas.
pub fn for_linker(word: impl Into<OsString>) -> [OsString; 2] {
    ["-Xlinker".into(), word.into()]
}
