//! The project's automation: `cargo xtask TASK`.
#![forbid(unsafe_code)]

mod bench;
mod setup;
mod shell;

use std::process::ExitCode;

use clap::Parser;

/// Builds, tests and measures pathprof. Each task installs the Debian packages that it lacks.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Install the packages that the tests need
    Setup,
    /// Measure what profiling costs, and what it gains
    Bench(bench::Bench),
}

fn main() -> ExitCode {
    let outcome = match Task::parse() {
        Task::Setup => setup::require(&[setup::BUILD, setup::TEST].concat()),
        Task::Bench(bench) => bench::run(&bench),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
