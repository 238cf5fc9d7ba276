//! Delay accounting for virtual speed-ups, after Curtsinger and Berger's "Coz: Finding Code that
//! Counts with Causal Profiling" (SOSP 2015).
//!
//! `pathprof causal run` and the library that it loads into a program share a [`Board`]. Each of
//! the program's threads keeps a [`Ledger`].
#![deny(unsafe_code)]

mod board;
mod ledger;
#[allow(unsafe_code)]
mod mapping;
mod points;

pub use board::{BOARD_VARIABLE, Board, PathId};
pub use ledger::{Clock, Ledger, WaitChannel};
pub use points::{PointKind, Points};

#[cfg(test)]
mod simulation;
