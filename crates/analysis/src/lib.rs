//! What a profile means: sources, routes, rankings and comparisons.
#![forbid(unsafe_code)]
