//! Adds the plugin and the runtime to other people's builds, by standing in for clang or by
//! standing between Cargo and rustc.
#![forbid(unsafe_code)]

mod audit;
pub mod build;
mod cache;
pub mod cargo;
pub mod clang;
pub mod doctor;
pub mod tools;
mod words;
