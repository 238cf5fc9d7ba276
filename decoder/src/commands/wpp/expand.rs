//! `pathprof wpp expand`.

use std::process::ExitCode;

use anyhow::{Result, bail};
use pathprof_analysis::trace::excerpt::{Excerpt, Start};
use pathprof_profile::text::escape_path;
use pathprof_render::numbers::counted;
use pathprof_render::trace::expand;

use super::Files;
use crate::output;

/// List a trace's events, thread by thread, from any position
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    files: Files,
    /// Only this thread, as `wpp stats` numbers them; repeatable
    #[arg(long, value_name = "N")]
    thread: Vec<usize>,
    /// Start at this event of each thread, counting from 0; a negative one counts from the end
    #[arg(long, value_name = "POSITION", allow_negative_numbers = true)]
    from: Option<i64>,
    /// Only each thread's last N paths, and the entries among and after them
    #[arg(long, value_name = "N", conflicts_with = "from")]
    last: Option<u64>,
    /// Stop after N events of each thread
    #[arg(short = 'n', long, value_name = "N")]
    count: Option<u64>,
    /// Give each path's blocks
    #[arg(long)]
    blocks: bool,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    /// Four little-endian bytes an event, numbering the distinct events from 0
    Raw,
}

pub fn run(args: Args) -> Result<ExitCode> {
    if args.format == Format::Raw {
        output::refuse_terminal(args.files.output(), "raw events are")?;
    }
    let recording = args.files.load()?;
    let known = recording.trace.threads.len();
    if let Some(thread) = args.thread.iter().find(|&&thread| thread >= known) {
        let (file, known) = (escape_path(&args.files.trace), counted(known as u64, "thread"));
        bail!("{file} has no thread {thread}: it has {known}, numbered from 0");
    }
    let threads = if args.thread.is_empty() { (0..known).collect() } else { args.thread };
    let start = match (args.last, args.from.unwrap_or(0)) {
        (Some(paths), _) => Start::LastPaths(paths),
        (None, from @ ..0) => Start::FromEnd(from.unsigned_abs()),
        (None, from) => Start::Position(from.unsigned_abs()),
    };
    let excerpts = Excerpt::of_threads(&recording, &threads, start, args.count);
    output::write(args.files.output(), |out| {
        Ok(match args.format {
            Format::Text => expand::write_text(out, &recording, &excerpts, args.blocks),
            Format::Json => expand::write_json(out, &recording, &excerpts, args.blocks),
            Format::Raw => expand::write_raw(out, &recording, &excerpts),
        }?)
    })?;
    Ok(ExitCode::SUCCESS)
}
