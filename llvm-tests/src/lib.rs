//! What tests need to compile, run and decode programs. docs/internals/testing.md is the guide.
//!
//! ```text
//! let sandbox = Sandbox::new();
//! sandbox.write("main.c", "int main(void) { return 0; }");
//! let program = sandbox.build("main.c", &["-O2", "-g"], "at=source");
//! sandbox.command(&program).succeeds();
//! assert_eq!(sandbox.decode(&[]).function("main").total(), 1);
//! ```
#![forbid(unsafe_code)]

pub mod artefacts;
pub mod decoded;
pub mod fuzz;
mod mode;
pub mod oracle;
mod process;
mod sandbox;

pub use decoded::Decoded;
pub use mode::Mode;
pub use process::{Output, Run};
pub use sandbox::Sandbox;
