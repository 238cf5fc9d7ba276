//! `pathprof causal report`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use pathprof_analysis::causal::Findings;
use pathprof_format::coz;
use pathprof_profile::causal::CausalPaths;
use pathprof_profile::text::escape_path;
use pathprof_record::causal::{DEFAULT_FILE, companion};
use pathprof_render::causal::{html, json, text};

use crate::commands::format::{Format, FormatArg};
use crate::source::SourceArgs;
use crate::{load, output};

/// Rank paths by what speeding them up would gain
#[derive(clap::Args)]
pub struct Args {
    /// What `causal run` or Coz wrote
    #[arg(value_name = "FILE", default_value = DEFAULT_FILE)]
    file: PathBuf,
    /// The profile that holds the paths' maps [default: FILE.paths]
    #[arg(long, value_name = "PROFILE")]
    paths: Option<PathBuf>,
    /// How many paths to show for each progress point
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..))]
    top: u32,
    #[command(flatten)]
    format: FormatArg,
    /// Write to this file instead of stdout
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[command(flatten)]
    sources: SourceArgs,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let (file, title) = (args.output.as_deref(), &escape_path(&args.file));
    let profile = args.paths.clone().unwrap_or_else(|| companion(&args.file));
    load::refuse_to_replace(file, [&args.file, &profile])?;
    let bytes = coz::read(fs_err::File::open(&args.file)?);
    let runs = bytes.and_then(|bytes| coz::parse(&bytes)).with_context(|| title.clone())?;
    ensure!(!runs.is_empty(), "{title}: it is empty");
    let has_paths = args.paths.is_some() || profile.exists();
    let paths = if has_paths {
        let files = std::slice::from_ref(&profile);
        let mut paths = CausalPaths::of(load::sum(files, None)?.profile);
        load::check_maps(&mut paths.program, files)?;
        paths
    } else {
        CausalPaths::default()
    };
    let findings = &Findings::new(&runs, &paths, args.top as usize);
    if !has_paths && findings.curves().any(|curve| curve.label.key.is_some()) {
        let profile = escape_path(&profile);
        tracing::warn!("{profile} is missing, so no source is shown; --paths can name it");
    }
    let sources = &args.sources.sources();
    args.format.write(file, |out, format| match format {
        Format::Text => text::write(out, findings, sources, output::columns()),
        Format::Json => json::write(out, findings),
        Format::Html => write!(out, "{}", html::Page { title, findings, sources }),
    })?;
    Ok(ExitCode::SUCCESS)
}
