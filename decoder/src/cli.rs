//! Parses the command line, sets up logging and turns a command's outcome into an exit status.

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::{ArgAction, Parser};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::commands::{Command, cc, cxx};
use crate::output;

/// An exact path profiler for C, C++ and Rust
#[derive(Parser)]
#[command(name = "pathprof", version, max_term_width = 100)]
pub struct Cli {
    /// Log to stderr what pathprof is doing; repeat for more (or set PATHPROF_LOG=debug)
    #[arg(short, long, global = true, action = ArgAction::Count, display_order = 900)]
    verbose: u8,
    #[command(subcommand)]
    command: Command,
}

/// A mistake on the command line that clap cannot see. It ends the command with status 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct UsageError(pub String);

pub fn main() -> ExitCode {
    let cli = parse();
    start_logging(cli.verbose);
    match cli.command.run() {
        Ok(status) => status,
        Err(_) if output::pipe_was_closed() => ExitCode::SUCCESS,
        Err(error) => {
            output::error(format_args!("{error:#}"));
            ExitCode::from(if error.is::<UsageError>() { 2 } else { 1 })
        }
    }
}

/// A wrapper's arguments are the compiler's, `-v`, `--help` and `--` too, so clap never sees them.
///
/// Links named `pathprof-cc` and `pathprof-c++` serve build systems whose compiler is one word.
fn parse() -> Cli {
    let words: Vec<OsString> = std::env::args_os().collect();
    let word =
        |index: usize| words.get(index).and_then(|word| Path::new(word).file_name()?.to_str());
    let (name, skipped) = match word(0).and_then(|program| program.strip_prefix("pathprof-")) {
        Some(name @ ("cc" | "c++")) => (Some(name), 1),
        _ => (words.get(1).and_then(|word| word.to_str()), 2),
    };
    let command = match name {
        Some("cc") => Command::Cc(cc::Args { arguments: words[skipped..].to_vec() }),
        Some("c++") => Command::Cxx(cxx::Args { arguments: words[skipped..].to_vec() }),
        _ => return Cli::parse(),
    };
    Cli { verbose: 0, command }
}

fn start_logging(verbose: u8) {
    let level = match verbose {
        0 => LevelFilter::WARN,
        1 => LevelFilter::INFO,
        2 => LevelFilter::DEBUG,
        _ => LevelFilter::TRACE,
    };
    let mut filter = Targets::new().with_default(level);
    if let Some(setting) = std::env::var("PATHPROF_LOG").ok().filter(|text| !text.is_empty()) {
        match setting.parse() {
            Ok(targets) => filter = targets,
            Err(error) => output::warn(format_args!("ignoring PATHPROF_LOG: {error}")),
        }
    }
    let log = tracing_subscriber::fmt::layer()
        .with_writer(std::io::stderr)
        .with_timer(tracing_subscriber::fmt::time::uptime());
    tracing_subscriber::registry().with(log).with(filter).init();
}
