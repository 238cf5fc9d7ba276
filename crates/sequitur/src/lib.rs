//! Compresses sequences of numbers into a grammar, and answers questions without expanding it.
//!
//! A [`Builder`] makes a [`Grammar`], [`store`] turns one into bytes and back, a [`Cursor`] reads
//! from any position, and [`hot`] finds the costly substrings. The numbers mean nothing here.
#![forbid(unsafe_code)]

mod build;
mod cursor;
mod grammar;
pub mod hot;
mod selection;
pub mod store;

pub use build::Builder;
pub use cursor::Cursor;
pub use grammar::{Grammar, InvalidGrammar, MAX_TERMINAL, Run, Symbol};
pub use selection::Selection;
