//! When a sample is due, and which frame it belongs to. The runtime supplies the clocks.
#![cfg_attr(not(test), no_std)]
#![forbid(unsafe_code)]

mod pending;
mod schedule;
pub mod settings;

pub use pending::{Fresh, PendingSamples};
pub use schedule::{Periods, Schedule};
