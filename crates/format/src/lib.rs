//! Profiles, traces and experiments as files: reading, checking and writing.
//! `docs/reference/file-format.md` gives the bytes.
#![forbid(unsafe_code)]

mod builds;
mod codec;
pub mod coz;
mod error;
pub mod layout;
pub mod legacy;
pub mod limits;
mod losses;
mod read;
pub mod trace;
mod v1;
mod v2;
mod validate;
mod write;

pub use builds::Reader;
pub use codec::{digest, hash};
pub use error::Error;
pub use v1::map::function_key;
pub use v2::map::{content_hash, encode_map};
pub use validate::validate;
pub use write::{OpenToVersion1, write};
