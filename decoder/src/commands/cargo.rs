//! `pathprof cargo`.

use std::ffi::OsString;
use std::process::ExitCode;

/// Build, run, test or bench a Cargo project with its crates instrumented
#[derive(clap::Args)]
#[command(
    override_usage = "pathprof cargo [--pp-KEY=VALUE]... [--pp-dependencies] <build|run|test|bench|nextest run> [ARGS]...",
    after_help = "The workspace's crates are profiled, and --pp-dependencies adds the crates that they use.\n\
                  The build goes to target/pathprof, and the counts to llvmprof.out."
)]
pub struct Args {
    /// Cargo's subcommand and its arguments
    #[arg(allow_hyphen_values = true, required = true, value_name = "ARGS")]
    pub arguments: Vec<OsString>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    pathprof_wrappers::cargo::run(args.arguments)
}
