//! Records traces and causal experiments.
#![forbid(unsafe_code)]
