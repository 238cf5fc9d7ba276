//! Runs a program to record its trace, or to experiment on it.
#![deny(unsafe_code)]

pub mod causal;
pub mod trace;
