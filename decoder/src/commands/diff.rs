//! `pathprof diff`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use pathprof_analysis::diff::Diff;
use pathprof_profile::program::Program;
use pathprof_profile::text;
use pathprof_profile::weight::Weight;
use pathprof_render::diff::{View, json};

use crate::commands::format::{Format, FormatArg};
use crate::load::{self, Inputs};
use crate::select::{FunctionArgs, warn_of_unmatched};
use crate::source::SourceArgs;
use crate::{output, progress};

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
    /// [default: time if both profiles have its samples and the format is not JSON, or else cost]
    #[arg(long, value_name = "WEIGHT", alias = "weight")]
    sort: Option<Weight>,
    /// Exit with status 3 if the total cost, or the weight given to --sort, rose by more than this
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent)]
    fail_above: Option<f64>,
    /// The least move of a share, in percentage points, that is a change
    /// [default: 0.1, or 0 with --function]
    #[arg(long, value_name = "POINTS", value_parser = parse_points)]
    threshold: Option<f64>,
    /// How many paths of each kind to list, or 0 for all [default: 10 in text, 100 in HTML, all in JSON]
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

fn parse_percent(text: &str) -> Result<f64, &'static str> {
    let percent =
        text.trim_end_matches('%').parse().ok().filter(|it: &f64| it.is_finite() && *it >= 0.0);
    percent.ok_or("expected a percentage such as 5 or 0.5")
}

pub fn run(args: Args) -> Result<ExitCode> {
    let (old, new) = (args.load(&args.old)?, args.load(&args.new)?);
    let filter = args.functions.filter();
    warn_of_unmatched(&filter, &[&old, &new]);
    let time = Weight::from("time");
    let is_timed = args.format.of(args.output.as_deref()) != Format::Json
        && [&old, &new].iter().all(|it| time.check(it).is_ok());
    let weight = args.sort.clone().or(is_timed.then_some(time)).unwrap_or_default();
    let points = args.threshold.unwrap_or(if filter.is_empty() { 0.1 } else { 0.0 });
    let spinner = progress::spinner("Matching paths");
    let diff = Diff::of([&old, &new], &filter, &weight, points / 100.0);
    drop(spinner);

    let names = [&args.old, &args.new]
        .map(|path| text::from_bytes(path.as_os_str().as_encoded_bytes()).into_owned());
    let sources = args.sources.sources();
    let asked = args.top.map(|top| if top == 0 { usize::MAX } else { top });
    let view = |top, drawn| {
        View::of(&diff, &names, &sources, asked.unwrap_or(top), args.draw.unwrap_or(drawn))
    };
    args.format.write(args.output.as_deref(), |out, format| match format {
        Format::Text => view(10, 1).write_text(out, output::columns()),
        Format::Json => json::write(out, &diff, &names, &sources, asked.unwrap_or(usize::MAX)),
        Format::Html => write!(out, "{}", view(100, 10)),
    })?;
    let gated = args.sort.unwrap_or_default();
    match args.fail_above.zip(diff.total(&gated)) {
        Some((percent, change)) if change.rose_above(percent) => {
            let rise =
                change.growth().map_or("from 0".into(), |it| format!("by {:.2}%", 100.0 * it));
            tracing::error!(
                "the total {} rose {rise}, and --fail-above allows {percent}%",
                gated.name()
            );
            Ok(ExitCode::from(super::GATE_FAILED))
        }
        _ => Ok(ExitCode::SUCCESS),
    }
}

impl Args {
    fn load(&self, path: &std::path::Path) -> Result<Program> {
        let inputs = Inputs { files: vec![path.into()], options: self.options.clone() };
        load::refuse_to_replace(self.output.as_deref(), inputs.paths())?;
        let program = inputs.load()?;
        self.sort
            .iter()
            .try_for_each(|weight| weight.check(&program))
            .with_context(|| text::escape_path(path))?;
        Ok(program)
    }
}
