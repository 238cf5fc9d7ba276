//! Ball-Larus path numbering on plain graphs.
#![forbid(unsafe_code)]

mod numbering;

pub use numbering::{End, EndKind, Input, InvalidNumbering, Node, Numbering, Path, StartKind};
