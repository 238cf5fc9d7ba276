//! `pathprof build`.

use std::ffi::OsString;
use std::process::ExitCode;

/// Run make, cmake, meson or any other build with compilers that instrument
#[derive(clap::Args)]
#[command(
    override_usage = "pathprof build [--pp-KEY=VALUE]... -- <COMMAND> [ARGS]...",
    after_help = "It sets CC and CXX. A tree that was configured under it keeps building without it,\n\
                  with the same options."
)]
pub struct Args {
    /// Any --pp-KEY=VALUE options, then the command and its arguments
    #[arg(
        allow_hyphen_values = true,
        trailing_var_arg = true,
        required = true,
        value_name = "ARGS"
    )]
    arguments: Vec<OsString>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    pathprof_wrappers::build::run(args.arguments)
}
