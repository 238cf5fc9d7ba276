//! `pathprof diff`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};

use crate::commands::format::{Format, FormatArg};
use crate::diff::view::{Artists, View};
use crate::diff::{self, Diff};
use crate::load::{self, Inputs};
use crate::select::FunctionArgs;
use crate::source::SourceArgs;
use crate::{output, progress};
use pathprof_profile::program::Program;
use pathprof_profile::text;
use pathprof_profile::weight::Weight;

/// Show the paths that appeared, vanished or changed share between two inputs or two builds
#[derive(clap::Args)]
pub struct Args {
    /// The profile to compare from
    old: PathBuf,
    /// The profile to compare to
    new: PathBuf,
    #[command(flatten)]
    functions: FunctionArgs,
    /// What shares are of: cost, count, or a sampled event such as time
    #[arg(long, value_name = "WEIGHT", default_value = "cost", alias = "weight")]
    sort: Weight,
    /// The least move of a share, in percentage points, that is a change
    /// [default: 0.1, or 0 with --function]
    #[arg(long, value_name = "POINTS", value_parser = parse_points)]
    threshold: Option<f64>,
    /// How many paths of each kind to list [default: 10 in text, 100 in HTML, all in JSON]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// How many of the largest changes to draw on their source [default: 1 in text, 10 in HTML]
    #[arg(long, value_name = "N")]
    draw: Option<usize>,
    #[command(flatten)]
    format: FormatArg,
    /// Write to this file instead of stdout
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[command(flatten)]
    options: load::Options,
    #[command(flatten)]
    sources: SourceArgs,
}

fn parse_points(text: &str) -> Result<f64, &'static str> {
    let points = text.parse().ok().filter(|points| (0.0..=100.0).contains(points));
    points.ok_or("expected a number from 0 to 100")
}

pub fn run(args: Args) -> Result<ExitCode> {
    let (old, new) = (args.load(&args.old)?, args.load(&args.new)?);
    let filter = args.functions.filter();
    crate::select::warn_of_unmatched(&filter, &[&old, &new]);
    let points = args.threshold.unwrap_or(if filter.is_empty() { 0.1 } else { 0.0 });
    let spinner = progress::spinner("Matching paths");
    let diff = Diff::of([&old, &new], &filter, &args.sort, points / 100.0);
    drop(spinner);

    let names = [&args.old, &args.new]
        .map(|path| text::from_bytes(path.as_os_str().as_encoded_bytes()).into_owned());
    let sources = args.sources.sources();
    let view = |top, drawn| {
        let (top, drawn) = (args.top.unwrap_or(top), args.draw.unwrap_or(drawn));
        View::of(&diff, &names, Artists::new(&sources), top, drawn)
    };
    let file = args.output.as_deref();
    match args.format.of(file) {
        Format::Text => output::write_styled(file, |out| {
            Ok(diff::terminal::write(out, &view(10, 1), output::columns())?)
        })?,
        Format::Html => output::write(file, |out| {
            let page = diff::html::render(&view(100, 10), &names.join(" → "));
            Ok(out.write_all(page.as_bytes())?)
        })?,
        Format::Json => output::write(file, |out| {
            let top = args.top.unwrap_or(usize::MAX);
            diff::json::write(out, &diff, &names, Artists::new(&sources), top)
        })?,
    }
    Ok(ExitCode::SUCCESS)
}

impl Args {
    fn load(&self, path: &std::path::Path) -> Result<Program> {
        let inputs = Inputs { files: vec![path.into()], options: self.options.clone() };
        load::refuse_to_replace(self.output.as_deref(), &inputs)?;
        let program = inputs.load()?;
        self.sort.check(&program).with_context(|| text::escape_path(path))?;
        Ok(program)
    }
}
