//! Path maps and profile files. `docs/file-format.md` gives the bytes.
#![forbid(unsafe_code)]

pub mod codec;
mod error;
mod extract;
pub mod layout;
pub mod legacy;
pub mod limits;
pub mod map;
pub mod profile;
mod read;
mod sealed;
mod sum;
pub mod trace;
mod validate;

pub use error::Error;
pub use read::Reader;
pub use sealed::write;
pub use sum::NotEarlier;
