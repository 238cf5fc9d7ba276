//! The `pathprof` command. Nothing here is a stable interface; the command line is.
#![forbid(unsafe_code)]
#![doc(hidden)]

pub mod model;
