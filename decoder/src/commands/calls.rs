//! `pathprof calls`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use pathprof_analysis::calls::{CallGraph, CallTree};
use pathprof_profile::sampling::Sampling;
use pathprof_profile::weight::Weight;
use pathprof_render::calls::{Listing, json, text};

use crate::commands::format::TextOrJson;
use crate::load::{self, Inputs};
use crate::output;
use crate::select::{FunctionArgs, warn_of_unmatched};

/// Without `--function`, text has room for this many callers and callees of each function.
const MOST_ROWS: usize = 6;

/// List each function's callers and callees, with counts, self cost and inclusive cost
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    functions: FunctionArgs,
    /// How many functions to list, or 0 for all [default: 10 in text, all in JSON]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// What to rank by: cost, or a sampled event [default: time if it was sampled, or else cost]
    #[arg(long, value_name = "WEIGHT")]
    sort: Option<Weight>,
    #[arg(long, value_enum, default_value = "text")]
    format: TextOrJson,
    /// Write to this file instead of stdout
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let (file, filter) = (args.output.as_deref(), args.functions.filter());
    if args.sort == Some(Weight::Count) {
        anyhow::bail!(pathprof_system::UsageError("--sort takes cost, or a sampled event".into()));
    }
    load::refuse_to_replace(file, args.inputs.paths())?;
    let program = args.inputs.load_with_contexts()?;
    load::warn_of_older_builds(&program);
    warn_of_unmatched(&filter, &[&program]);
    let sampled = || Sampling::of(&program, "time").map(|_| Weight::from("time"));
    let weight = args.sort.or_else(sampled).unwrap_or_default();
    weight.check(&program)?;

    let tree = CallTree::of(&program);
    let (graph, event) = (&CallGraph::of(&tree), weight.event());
    let top = match (args.top, args.format) {
        (Some(0), _) | (None, TextOrJson::Json) => usize::MAX,
        (top, _) => top.unwrap_or(10),
    };
    let listing = Listing { graph, ranked: graph.ranked(&filter, event), top, event };
    let most_rows = if filter.is_empty() { MOST_ROWS } else { usize::MAX };
    match args.format {
        TextOrJson::Text => output::write_styled(file, |out| {
            Ok(text::write(out, &listing, most_rows, output::columns())?)
        }),
        TextOrJson::Json => output::write(file, |out| Ok(json::write(out, &listing)?)),
    }?;
    Ok(load::exit_code(&program))
}
