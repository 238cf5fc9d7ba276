//! What a profile means: sources, routes, rankings and comparisons.
#![forbid(unsafe_code)]

pub mod report;
pub mod route;
pub mod select;
pub mod source;
