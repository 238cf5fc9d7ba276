//! The model of a profile: path maps, counts, and the program that they describe. It does no I/O.
#![forbid(unsafe_code)]

mod assemble;
pub mod causal;
pub mod counts;
mod extract;
pub mod flow;
pub mod index;
mod latest;
pub mod legacy;
pub mod map;
pub mod names;
pub mod program;
pub mod sampling;
pub mod short_name;
mod sum;
pub mod text;
pub mod trace;
pub mod weight;
pub mod words;

pub use counts::{NotEarlier, context};
pub use sum::NoSuchPath;
