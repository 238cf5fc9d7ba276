//! `pathprof causal`.

mod report;
mod run;

use std::process::ExitCode;

/// Find which path is worth speeding up, by experiments on the running program
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Run(run::Args),
    Report(report::Args),
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    match args.command {
        Command::Run(args) => run::run(args),
        Command::Report(args) => report::run(args),
    }
}
