//! Causal profiling: experiments that speed one path up virtually, and what they predict.

pub mod findings;
pub mod html;
mod statistics;
pub mod terminal;
