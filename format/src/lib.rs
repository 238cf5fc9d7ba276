//! Path maps and profile files. `docs/file-format.md` gives the bytes.
#![forbid(unsafe_code)]

pub mod codec;
pub mod map;
pub mod profile;
