//! `pathprof wpp`.

mod expand;
mod hot;
mod record;
mod stats;

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow};
use pathprof_analysis::trace::Recording;
use pathprof_format::{Error, Reader};
use pathprof_profile::text::escape_path;

use crate::load::{self, Inputs};
use crate::progress;

const DEFAULT_FILE: &str = "pathprof.wpp";

/// Record a run's paths in order, and search the recording (whole program paths)
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Record(record::Args),
    Stats(stats::Args),
    Expand(expand::Args),
    Hot(hot::Args),
}

pub fn run(args: Args) -> Result<ExitCode> {
    match args.command {
        Command::Record(args) => return record::run(args),
        Command::Stats(args) => stats::run(args)?,
        Command::Expand(args) => expand::run(args)?,
        Command::Hot(args) => hot::run(args)?,
    }
    Ok(ExitCode::SUCCESS)
}

/// What the commands that read a trace have in common.
#[derive(clap::Args)]
struct Files {
    /// A trace from `pathprof wpp record`
    #[arg(value_name = "FILE", default_value = DEFAULT_FILE)]
    trace: PathBuf,
    /// Write to this file instead of stdout
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
}

impl Files {
    fn load(&self) -> Result<Recording> {
        load::refuse_to_replace(self.output(), &Inputs::file(&self.trace))?;
        let spinner = progress::spinner("Reading");
        let trace = Reader::default().read_trace(&self.trace).map_err(|error| match error {
            Error::Io(error) if error.kind() == ErrorKind::NotFound => {
                anyhow!("no such file; `pathprof wpp record -- PROGRAM` makes a trace")
            }
            error => error.into(),
        });
        let recording = Recording::new(trace.with_context(|| escape_path(&self.trace))?);
        drop(spinner);
        load::warn_of_incomplete(&recording.program);
        Ok(recording)
    }

    fn output(&self) -> Option<&Path> {
        self.output.as_deref()
    }
}
