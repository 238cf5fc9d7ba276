//! The LLVM versions and the platforms that pathprof supports, the files that it ships, and how
//! they are built. The command, its build script and `cargo xtask` all rely on this one account.
#![forbid(unsafe_code)]

pub mod build;
mod llvm;
pub mod platform;

pub use llvm::Llvm;
pub use platform::{Platform, Processor};

/// The runtime's name in a library folder. [`Llvm::plugin_path`] gives each plugin's.
pub const RUNTIME: &str = "libpathprof_rt.a";
/// What `causal run` preloads into the program.
pub const PRELOAD: &str = "libpathprof_causal.so";
pub const HEADER: &str = "pathprof.h";
