//! `pathprof coverage`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use globset::{Glob, GlobMatcher};
use pathprof_analysis::coverage::{Coverage, Kind};
use pathprof_profile::text::escape_path;
use pathprof_render::coverage::{View, check_build, doubts, html, json, kind_name, text};

use crate::commands::format::{Format, FormatArg};
use crate::load::{self, Inputs};
use crate::select::{FunctionArgs, warn_of_unmatched};
use crate::source::SourceArgs;
use crate::{output, progress};

/// Show the functions, lines, branches and paths that the runs left untested
#[derive(clap::Args)]
#[command(mut_arg("patterns", |arg| arg.help("Only these functions' untested paths; may be repeated")))]
pub struct Args {
    #[command(flatten)]
    inputs: Inputs,
    /// List the paths that this profile took and the others never did
    #[arg(long, value_name = "FILE")]
    against: Option<PathBuf>,
    /// Exit with status 3 if less is covered; KIND is functions, lines or branches (repeatable)
    #[arg(long, value_name = "KIND=PERCENT", value_parser = parse_limit, value_delimiter = ',')]
    fail_under: Vec<(Kind, f64)>,
    /// Only the source files whose path ends in a match, such as 'src/*' (repeatable)
    #[arg(long, value_name = "GLOB", value_parser = parse_glob)]
    include: Vec<GlobMatcher>,
    /// Leave out the source files whose path ends in a match, such as 'tests/*' (repeatable)
    #[arg(long, value_name = "GLOB", value_parser = parse_glob)]
    exclude: Vec<GlobMatcher>,
    #[command(flatten)]
    functions: FunctionArgs,
    /// How many untested paths to list, or 0 for all [default: 5 in text, 20 in HTML and JSON, and
    /// all in JSON with --against]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// In text, also list each file's source beside its counts
    #[arg(long)]
    annotate: bool,
    #[command(flatten)]
    format: FormatArg,
    /// Write to this file instead of stdout
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[command(flatten)]
    sources: SourceArgs,
}

fn parse_limit(text: &str) -> Result<(Kind, f64), &'static str> {
    let limit = text.split_once('=').and_then(|(name, percent)| {
        let percent =
            percent.trim_end_matches('%').parse().ok().filter(|it| (0.0..=100.0).contains(it));
        Kind::ALL.into_iter().find(|&kind| kind_name(kind) == name).zip(percent)
    });
    limit
        .ok_or("expected functions, lines or branches and a number from 0 to 100, such as lines=80")
}

fn parse_glob(text: &str) -> Result<GlobMatcher, globset::Error> {
    let text = text.trim_start_matches("./").trim_end_matches('/');
    Ok(Glob::new(&if text.starts_with('/') { text.to_owned() } else { format!("**/{text}") })?
        .compile_matcher())
}

pub fn run(args: Args) -> Result<ExitCode> {
    let (file, filter) = (args.output.as_deref(), args.functions.filter());
    load::refuse_to_replace(file, args.inputs.paths().chain(&args.against))?;
    let program = args.inputs.load()?;
    let other = args
        .against
        .clone()
        .map(|file| Inputs { files: vec![file], options: Default::default() }.load());
    let other = other.transpose()?;
    warn_of_unmatched(&filter, &[&program]);
    let warnings = check_build(&program)?;

    let spinner = progress::spinner("Finding what was not tested");
    let sources = &args.sources.sources();
    // A glob that matches a folder matches all that it holds.
    let matches = |globs: &[GlobMatcher], path: &Path| {
        path.ancestors().any(|it| globs.iter().any(|glob| glob.is_match(it)))
    };
    let is_wanted = |path: &Path| {
        (args.include.is_empty() || matches(&args.include, path)) && !matches(&args.exclude, path)
    };
    let coverage = &Coverage::of(&program, sources, &is_wanted);
    ensure!(
        coverage.files().next().is_some(),
        "no source file is left to cover, without system headers and what --include and --exclude leave out"
    );
    let against = other.as_ref().map(|other| coverage.against(other, &filter));
    let suggestions = if against.is_none() { coverage.suggestions(&filter) } else { Vec::new() };
    drop(spinner);

    let format = args.format.of(file);
    let top = match (args.top, format) {
        (Some(0), _) => usize::MAX,
        (None, Format::Json) if against.is_some() => usize::MAX,
        (top, format) => top.unwrap_or(if format == Format::Text { 5 } else { 20 }),
    };
    let other_name = args.against.as_deref().map(escape_path);
    let untested = against.as_ref().map_or(&suggestions, |against| &against.paths);
    let view = &View {
        coverage,
        sources,
        untested,
        top,
        against: other_name.as_deref().zip(against.as_ref()),
    };
    // Every format holds these, but only text on stdout is sure to be read.
    if format != Format::Text || file.is_some() {
        load::warn_of_older_builds(&program);
        warnings.iter().chain(&doubts(coverage)).for_each(|warning| tracing::warn!("{warning}"));
    }
    let title = &format!(
        "Coverage of {}",
        Vec::from_iter(args.inputs.files.iter().map(|it| escape_path(it))).join(", ")
    );
    args.format.write(file, |out, format| match format {
        Format::Text => text::write(out, view, args.annotate, output::columns()),
        Format::Json => json::write(out, view),
        Format::Html => write!(out, "{}", html::Page { title, view }),
    })?;

    let mut status = load::exit_code(&program);
    for &(kind, percent) in
        args.fail_under.iter().filter(|&&(kind, percent)| coverage.total(kind).is_under(percent))
    {
        let (name, ratio) = (kind_name(kind), coverage.total(kind));
        let share = pathprof_render::coverage::share(ratio);
        tracing::error!(
            "{} of {} {name} are covered ({share}), and --fail-under asks for {percent}%",
            ratio.covered,
            ratio.total
        );
        if status == ExitCode::SUCCESS {
            status = ExitCode::from(super::GATE_FAILED);
        }
    }
    Ok(status)
}
