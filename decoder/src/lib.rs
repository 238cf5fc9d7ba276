//! The `pathprof` command. Nothing here is a stable interface; the command line is.
#![forbid(unsafe_code)]
#![doc(hidden)]

pub mod causal;
pub mod cli;
pub mod commands;
pub mod diff;
pub mod export;
pub mod load;
mod logging;
pub mod output;
pub mod progress;
pub mod sample_settings;
pub mod select;
pub mod source;
pub mod wpp;
