//! The `pathprof` command. Nothing here is a stable interface; the command line is.
#![forbid(unsafe_code)]
#![doc(hidden)]

pub mod cli;
pub mod commands;
pub mod launch;
pub mod model;
pub mod output;
pub mod progress;
pub mod text;
