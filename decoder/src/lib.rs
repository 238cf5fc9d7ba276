//! The `pathprof` command. Nothing here is a stable interface; the command line is.
#![forbid(unsafe_code)]
#![doc(hidden)]

pub mod causal;
pub mod cli;
pub mod commands;
pub mod decode;
pub mod destination;
pub mod diff;
pub mod doctor;
mod draft;
pub mod drawing;
pub mod export;
pub mod html;
pub mod installation;
pub mod json;
pub mod launch;
pub mod load;
pub mod output;
pub mod progress;
pub mod report;
pub mod route;
pub mod sample_settings;
pub mod select;
pub mod source;
pub mod table;
pub mod wpp;
pub mod wrapper;
