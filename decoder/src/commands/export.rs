//! `pathprof export`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use pathprof_profile::sampling::Sampling;
use pathprof_profile::weight::Weight;
use pathprof_render::export::{Export, FORMATS, Format};
use pathprof_system::UsageError;

use crate::load::{self, Inputs};
use crate::output;
use crate::select::{FunctionArgs, warn_of_unmatched};
use crate::source::SourceArgs;

/// Write a profile in another tool's format
#[derive(clap::Args)]
pub struct Args {
    #[arg(long, value_parser = format_parser())]
    format: &'static Format,
    #[command(flatten)]
    inputs: Inputs,
    /// Write to this file instead of stdout
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[command(flatten)]
    functions: FunctionArgs,
    /// For pprof and folded: `cost` (the default), `count`, or a sampled event such as `time`
    #[arg(long, value_name = "WEIGHT")]
    weight: Option<Weight>,
    /// For dot: also draw the functions, and the blocks of large functions, that never ran
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    sources: SourceArgs,
}

fn format_parser() -> impl TypedValueParser<Value = &'static Format> {
    let values = FORMATS.iter().map(|format| PossibleValue::new(format.name).help(format.help));
    PossibleValuesParser::new(values)
        .map(|name| FORMATS.iter().find(|format| format.name == name).expect("clap checked it"))
}

pub fn run(args: Args) -> Result<ExitCode> {
    let (file, format) = (args.output.as_deref(), args.format);
    for (flag, is_given) in [("--weight", args.weight.is_some()), ("--all", args.all)] {
        if is_given && !format.flags.contains(&flag) {
            let takers = FORMATS.iter().filter(|format| format.flags.contains(&flag));
            let takers = Vec::from_iter(takers.map(|format| format!("--format {}", format.name)));
            bail!(UsageError(format!("{flag} applies only to {}", takers.join(" and "))));
        }
    }
    if !format.is_text {
        output::refuse_terminal(file, &format!("{}'s format is", format.name))?;
    }
    load::refuse_to_replace(file, args.inputs.paths())?;
    let mut program =
        if format.has_callers { args.inputs.load_with_contexts()? } else { args.inputs.load()? };
    load::warn_of_older_builds(&program);
    let weight = args.weight.unwrap_or_default();
    weight.check(&program)?;
    let events = Sampling::all(&program);
    let functions = args.functions.filter();
    warn_of_unmatched(&functions, &[&program]);
    if !format.has_callers && !functions.is_empty() {
        functions.retain(&mut program);
    }
    (format.check)(&program)?;
    let export = Export {
        program,
        functions,
        events,
        sources: args.sources.sources(),
        weight,
        all: args.all,
    };
    output::write(file, |out| Ok((format.write)(out, &export)?))?;
    Ok(load::exit_code(&export.program))
}
