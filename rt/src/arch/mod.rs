//! All that depends on the processor.

#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
mod x86_64;
#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
mod x86_64_base;
#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
pub use {x86_64::*, x86_64_base::*};

#[cfg(not(all(target_arch = "x86_64", target_os = "linux")))]
compile_error!("pathprof supports only x86-64 Linux");
