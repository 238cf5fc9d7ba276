//! Parses the command line, sets up logging and turns a command's outcome into an exit status.
#![forbid(unsafe_code)]

mod commands;
mod load;
mod logging;
mod older_programs;
mod output;
mod progress;
mod sample_settings;
mod select;
mod source;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{ArgAction, Parser};
use pathprof_system::UsageError;
use pathprof_system::installation::{BUNDLE, Bundle};
use pathprof_wrappers::cargo::{Role, rustc_wrapper};

use crate::commands::{Args as Command, cargo, cc, cxx};

/// An exact path profiler for C, C++ and Rust
#[derive(Parser)]
#[command(name = "pathprof", version, max_term_width = 100)]
struct Cli {
    /// Log to stderr what pathprof is doing; repeat for more (or set PATHPROF_LOG=debug)
    #[arg(short, long, global = true, action = ArgAction::Count, display_order = 900)]
    verbose: u8,
    #[command(subcommand)]
    command: Command,
}

fn main() -> ExitCode {
    BUNDLE.get_or_init(|| include!(concat!(env!("OUT_DIR"), "/bundle.rs")));
    run().unwrap_or_else(|error| {
        tracing::error!("{error:#}");
        ExitCode::from(if error.is::<UsageError>() { 2 } else { 1 })
    })
}

/// A wrapper's arguments are the compiler's, `-v` and `--` too, so clap never sees them.
///
/// Links named `pathprof-cc` and `pathprof-c++` serve build systems whose compiler is one word.
fn run() -> anyhow::Result<ExitCode> {
    let mut words = std::env::args_os();
    let program = PathBuf::from(words.next().unwrap_or_default());
    let mut arguments: Vec<OsString> = words.collect();
    if let Some(role) = Role::of(&program) {
        logging::start(0);
        return rustc_wrapper::run(role, &arguments);
    }
    let linked_as =
        ["cc", "c++"].into_iter().find(|name| program.ends_with(format!("pathprof-{name}")));
    arguments.splice(..0, linked_as.map(OsString::from));
    let rest = || arguments[1..].to_vec();
    let is_for_cargo = arguments.get(1).is_some_and(|word| word != "-h" && word != "--help");
    let (verbose, command) = match arguments.first().and_then(|word| word.to_str()) {
        Some("cc") => (0, Command::Cc(cc::Args { arguments: rest() })),
        Some("c++") => (0, Command::Cxx(cxx::Args { arguments: rest() })),
        Some("cargo") if is_for_cargo => (0, Command::Cargo(cargo::Args { arguments: rest() })),
        _ => {
            let cli = Cli::parse();
            (cli.verbose, cli.command)
        }
    };
    logging::start(verbose);
    commands::run(command)
}
