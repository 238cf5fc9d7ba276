//! `pathprof wpp hot`.

use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::value_parser;
use pathprof_analysis::trace::subpaths::{HotSubpaths, MinCost, Search};
use pathprof_render::trace::subpaths::{View, json};
use pathprof_system::UsageError;

use super::Files;
use crate::commands::format::{Format, FormatArg};
use crate::select::{FunctionArgs, warn_of_unmatched};
use crate::source::SourceArgs;
use crate::{output, progress};

const DEFAULT_MIN_LENGTH: usize = 8;
const LONGEST: i64 = 1000;

/// Find the sequences of paths that cost most, across calls and loop turns
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    functions: FunctionArgs,
    /// The fewest paths in a subpath [default: 8]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=LONGEST))]
    min_length: Option<u16>,
    /// The most paths in a subpath [default: 24 more than the fewest]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=LONGEST))]
    max_length: Option<u16>,
    /// The least frequency × instructions of a hot subpath: a number, or a percentage of the trace's
    #[arg(long, value_name = "C", default_value = "1%", value_parser = parse_cost)]
    min_cost: MinCost,
    /// How many to show; 0 shows all [default: 5 in text, 20 in HTML, all in JSON]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// List the shifted copies of a cycle too
    #[arg(long)]
    shifted_copies: bool,
    #[command(flatten)]
    format: FormatArg,
    #[command(flatten)]
    sources: SourceArgs,
}

fn parse_cost(text: &str) -> Result<MinCost, &'static str> {
    let number = |text: &str| text.parse::<f64>().ok().filter(|it| it.is_finite() && *it >= 0.0);
    let cost = match text.strip_suffix('%') {
        Some(percent) => number(percent).map(|percent| MinCost::Share(percent / 100.0)),
        None => text
            .parse()
            .ok()
            .or(number(text).map(|it| it.ceil() as u128))
            .map(MinCost::Instructions),
    };
    cost.ok_or("expected a number of instructions such as 100000, or a percentage such as 0.5%")
}

impl Args {
    fn search(&self) -> Result<Search> {
        let max_length = self.max_length.map(usize::from);
        let default_min = max_length.map_or(DEFAULT_MIN_LENGTH, |max| max.min(DEFAULT_MIN_LENGTH));
        let min_length = self.min_length.map_or(default_min, usize::from);
        let max_length = max_length.unwrap_or(min_length + 24);
        if min_length > max_length {
            bail!(UsageError("--min-length is more than --max-length".to_owned()));
        }
        let top = match (self.top, self.format.of(self.files.output())) {
            (Some(0), _) | (None, Format::Json) => usize::MAX,
            (Some(top), _) => top,
            (None, Format::Text) => 5,
            (None, Format::Html) => 20,
        };
        let (min_cost, keep_shifted_copies) = (self.min_cost, self.shifted_copies);
        Ok(Search {
            min_length,
            max_length,
            min_cost,
            keep_shifted_copies,
            top,
            functions: self.functions.filter(),
        })
    }
}

pub fn run(args: Args) -> Result<ExitCode> {
    let search = args.search()?;
    let recording = args.files.load()?;
    warn_of_unmatched(&search.functions, &[&recording.program]);
    let sources = args.sources.sources();
    let spinner = progress::spinner("Searching");
    let found = HotSubpaths::find(&recording, &search);
    drop(spinner);
    let view = || View::of(&found, &sources, &args.files.trace.to_string_lossy());
    args.format.write(args.files.output(), |out, format| match format {
        Format::Text => view().write_text(out, output::columns()),
        Format::Json => json::write(out, &found, &sources),
        Format::Html => write!(out, "{}", view()),
    })?;
    Ok(ExitCode::SUCCESS)
}
