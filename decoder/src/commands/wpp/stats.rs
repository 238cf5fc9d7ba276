//! `pathprof wpp stats`.

use anyhow::Result;
use pathprof_render::trace::stats;

use super::Files;
use crate::output;

/// Count a trace's events, rules, symbols, bytes and threads
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    files: Files,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub fn run(args: Args) -> Result<()> {
    let recording = args.files.load()?;
    output::write(args.files.output(), |out| match args.format {
        Format::Text => Ok(stats::write_text(out, &recording)?),
        Format::Json => Ok(stats::write_json(out, &recording)?),
    })
}
