//! `pathprof report`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, anyhow, bail};
use pathprof_analysis::report::{self, Extent, NoSamples, Query, Report};
use pathprof_analysis::route::Library;
use pathprof_analysis::select::{FunctionFilter, PathId, Selector};
use pathprof_analysis::source::Sources;
use pathprof_profile::program::Program;
use pathprof_profile::sampling::Sampling;
use pathprof_profile::text::escape_path;
use pathprof_render::drawing;
use pathprof_render::report::{View, html, json, text};
use pathprof_system::UsageError;

use crate::commands::format::{Format, FormatArg};
use crate::load::{self, Inputs};
use crate::select::{FunctionArgs, parse_path_id, warn_of_unmatched};
use crate::source::SourceArgs;
use crate::{output, progress};

/// Rank the hot paths, and draw each one on its source
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    functions: FunctionArgs,
    /// Only this path, as FUNCTION#NUMBER, even if it never ran
    #[arg(long, value_name = "ID", value_parser = parse_path_id)]
    path: Option<PathId>,
    /// How many paths and functions to rank, or 0 for all
    #[arg(long, value_name = "N", default_value_t = 10)]
    top: usize,
    /// What makes a path hot [default: time if there are samples, except in JSON; or else cost]
    #[arg(long, value_enum)]
    sort: Option<Sort>,
    /// Sum the cost or time by this, instead of by path
    #[arg(long, value_enum, value_name = "UNIT", conflicts_with = "path")]
    by: Option<Unit>,
    /// Whose samples to show, if not those of time
    #[arg(long, value_name = "NAME")]
    event: Option<String>,
    /// Draw every line and step of a long path
    #[arg(long)]
    full: bool,
    /// Draw the code inlined from the C++ or Rust standard library too
    #[arg(long)]
    std_frames: bool,
    #[command(flatten)]
    sources: SourceArgs,
    #[command(flatten)]
    format: FormatArg,
    /// Write to this file instead of stdout
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Sort {
    /// Count times IR instructions, which is not time
    Cost,
    /// How often the path ran
    Count,
    /// Samples, from a build with for=time or mode=sample
    Time,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Unit {
    /// The function as compiled, with all that was inlined into it
    Function,
    /// The source function, wherever it was inlined
    Inlined,
    File,
    Line,
    /// The innermost loop, with its trip counts
    Loop,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let file = args.output.as_deref();
    let format = args.format.of(file);
    if let (Some(_), Some(Sort::Count)) = (args.by, args.sort) {
        bail!(UsageError("--by sums cost or time, so it cannot go with --sort count".into()));
    }
    load::refuse_to_replace(file, args.inputs.paths())?;
    let program = args.inputs.load_with_contexts()?;
    let query = Query {
        sort: match args.sort {
            Some(Sort::Cost) => report::Sort::Cost,
            Some(Sort::Count) => report::Sort::Count,
            Some(Sort::Time) => report::Sort::Time,
            None if format == Format::Json => report::Sort::Cost,
            None => best_sort(&program),
        },
        by: args.by.map(|unit| match unit {
            Unit::Function => report::Unit::Function,
            Unit::Inlined => report::Unit::Inlined,
            Unit::File => report::Unit::File,
            Unit::Line => report::Unit::Line,
            Unit::Loop => report::Unit::Loop,
        }),
        event: args.event,
        top: if args.top == 0 { usize::MAX } else { args.top },
        functions: args.functions.filter(),
        path: args.path,
        extent: match format {
            Format::Html => Extent::Page,
            Format::Text if args.by.is_some() => Extent::Ranking,
            _ => Extent::Findings,
        },
        library: if args.std_frames { Library::Shown } else { Library::Folded },
    };
    let mut options = drawing::Options { library: query.library, ..Default::default() };
    if format == Format::Html {
        // A page scrolls, so it has room for more.
        (options.most_rows, options.context) = (120, 6);
    }
    if args.full {
        options.most_rows = usize::MAX;
    }

    warn_unless_inlined(&query.functions, &program);
    let sources = args.sources.sources();
    let report = Report::of(&program, &query, &sources).map_err(explain)?;
    match &query.path {
        Some(path) if report.paths.is_empty() => {
            warn_of_unmatched(&path.function, &[&program]);
            bail!("there is no path {} in any matching function", path.number)
        }
        _ if report.paths.is_empty() && report.totals.paths_ran > 0 => {
            tracing::info!("none of the paths that ran is in a matching function");
        }
        _ => {}
    }
    let bar = |label| {
        let bar = progress::bar(label, report.functions.len() as u64);
        move || bar.inc(1)
    };
    let view = View::of(&report, &sources, options, &bar("Drawing paths"));
    args.format.write(file, |out, format| match format {
        Format::Text => text::write(out, &view, output::columns()),
        Format::Json => json::write(out, &view),
        Format::Html => {
            let names: Vec<_> = args.inputs.files.iter().map(|file| escape_path(file)).collect();
            html::write(out, &view, &names.join(", "), &bar("Writing HTML"))
        }
    })?;
    Ok(load::exit_code(&program))
}

fn warn_unless_inlined(filter: &FunctionFilter, program: &Program) {
    let is_absent = |pattern: &&str| {
        let filter = FunctionFilter::new(&[pattern]);
        let mut selector = Selector::new(&filter);
        !program.functions.iter().any(|function| selector.blocks(function).contains(&true))
    };
    for pattern in filter.unmatched(&[program]).filter(is_absent) {
        tracing::warn!(
            "no function matches '{pattern}', inlined or not (`pathprof report --by inlined --top 0` \
             lists those that ran)"
        );
    }
}

fn best_sort(program: &Program) -> report::Sort {
    let has_samples = Sampling::all(program).values().any(|sampling| sampling.on_paths > 0);
    if has_samples { report::Sort::Time } else { report::Sort::Cost }
}

/// Ranks a few paths on stderr.
pub fn summarize(program: &Program) -> Result<()> {
    let (query, sources) =
        (Query { sort: best_sort(program), top: 5, ..Query::default() }, Sources::default());
    let report = Report::of(program, &query, &sources).map_err(explain)?;
    let view = View::of(&report, &sources, drawing::Options::default(), &|| ());
    Ok(text::write_ranking(&mut anstream::stderr().lock(), &view, output::columns())?)
}

fn explain(missing: NoSamples) -> anyhow::Error {
    match missing {
        NoSamples::OfEvent { asked, known } => {
            anyhow!("the profile has no samples of '{asked}', only of {}", known.join(", "))
        }
        NoSamples::AtAll => anyhow!(
            "the profile has no samples, and counts are not time; build with --pp-for=time or --pp-mode=sample, \
             and run for long enough to be sampled"
        ),
    }
}
