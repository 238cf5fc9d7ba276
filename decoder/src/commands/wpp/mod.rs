//! `pathprof wpp`.

mod expand;
mod hot;
mod record;
mod stats;

use std::path::{Path, PathBuf};

use anyhow::Result;
use pathprof_analysis::trace::Recording;
use pathprof_format::Reader;

use crate::{load, progress};

const DEFAULT_FILE: &str = "pathprof.wpp";

subcommands! {
    /// Record a run's paths in order, and search the recording (whole program paths)
    enum Args {
        Record => record,
        Stats => stats,
        Expand => expand,
        Hot => hot,
    }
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
        load::refuse_to_replace(self.output(), [&self.trace])?;
        let spinner = progress::spinner("Reading");
        let advice = "`pathprof wpp record -- PROGRAM` makes a trace";
        let trace = Reader::default().read_trace(&self.trace);
        let recording = Recording::new(load::explained(trace, &self.trace, advice)?);
        drop(spinner);
        load::warn_of_losses(&recording.trace.losses);
        Ok(recording)
    }

    fn output(&self) -> Option<&Path> {
        self.output.as_deref()
    }
}
