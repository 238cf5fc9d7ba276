//! The `-- PROGRAM ARGS` that ends a command line.

use std::ffi::OsString;
use std::process::Command;

#[derive(clap::Args)]
pub struct ProgramArgs {
    /// The program to run, and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    pub program: Vec<OsString>,
}

impl ProgramArgs {
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program[0]);
        command.args(&self.program[1..]);
        command
    }
}
