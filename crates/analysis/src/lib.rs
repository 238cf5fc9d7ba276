//! What a profile means: sources, routes, rankings and comparisons.
#![forbid(unsafe_code)]

pub mod calls;
pub mod causal;
pub mod coverage;
pub mod diff;
pub mod line_cost;
pub mod outside;
pub mod report;
pub mod route;
pub mod sample_profile;
pub mod select;
pub mod source;
pub mod trace;
