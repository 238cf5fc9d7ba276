//! Adds the plugin and the runtime to other people's builds.

pub mod cache;
pub mod cargo;
pub mod clang;
pub mod invocation;
pub mod response_file;
pub mod settings;
pub mod tools;

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

/// A flag with its value joined on, which need not be UTF-8.
pub fn joined(flag: &str, value: impl AsRef<OsStr>) -> OsString {
    let mut word = OsString::from(flag);
    word.push(value);
    word
}

/// What follows `prefix` in `word`.
fn after<'a>(word: &'a OsStr, prefix: &str) -> Option<&'a OsStr> {
    word.as_bytes().strip_prefix(prefix.as_bytes()).map(OsStr::from_bytes)
}
