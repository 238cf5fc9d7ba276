//! Runs clang, Cargo and profiled programs.
#![forbid(unsafe_code)]
