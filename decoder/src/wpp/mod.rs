//! Whole program paths: recording a run's events in order, and reading them back.

pub mod expand;
pub mod hot;
mod recording;
pub mod stats;

pub use recording::{DEFAULT_FILE, PathJson, Recording};
