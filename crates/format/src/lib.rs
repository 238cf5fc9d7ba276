//! Path maps and profile files. `docs/reference/file-format.md` gives the bytes.
#![forbid(unsafe_code)]

pub mod codec;
mod error;
pub mod layout;
pub mod legacy;
pub mod limits;
mod losses;
mod read;
mod sealed;
pub mod trace;
mod validate;

pub use error::Error;
pub use read::Reader;
pub use sealed::write;
pub use validate::{decode_map, validate};
