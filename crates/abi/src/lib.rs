//! Records and names that the pass, the runtime and the reader share.
#![no_std]
#![forbid(unsafe_code)]

pub mod context;
pub mod file;
pub mod link;
pub mod note;
pub mod sample;
pub mod table;
pub mod trace;
