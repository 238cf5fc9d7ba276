//! `pathprof wpp stats`.

use std::process::ExitCode;

use anyhow::Result;
use pathprof_render::trace::stats;

use super::Files;
use crate::commands::format::TextOrJson;
use crate::output;

/// Count a trace's events, rules, symbols, bytes and threads
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    files: Files,
    #[arg(long, value_enum, default_value = "text")]
    format: TextOrJson,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let recording = args.files.load()?;
    output::write(args.files.output(), |out| match args.format {
        TextOrJson::Text => Ok(stats::write_text(out, &recording)?),
        TextOrJson::Json => Ok(stats::write_json(out, &recording)?),
    })?;
    Ok(ExitCode::SUCCESS)
}
