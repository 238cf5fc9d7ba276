//! `pathprof merge`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use pathprof_profile::text;

use crate::load::{self, Inputs};
use crate::output;

/// Sum profiles into one compact file, or take a snapshot of a running program's
#[derive(clap::Args)]
#[command(mut_arg("all_builds", |arg| arg.hide(true)))] // It always keeps every build.
pub struct Args {
    #[command(flatten)]
    inputs: Inputs,
    /// The file to write, which may be one of the inputs
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
}

pub fn run(args: Args) -> Result<ExitCode> {
    output::refuse_terminal(Some(&args.output), "a profile is")?;
    load::refuse_to_replace(Some(&args.output), &args.inputs.options.since)?;
    let sum = load::sum(&args.inputs.files, args.inputs.options.since.as_deref())?;
    if sum.unreadable.iter().any(|(path, _)| load::is_same_file(path, &args.output)) {
        let name = text::escape_path(&args.output);
        bail!("{name} could not be read, so replacing it would lose what it holds");
    }
    output::write(Some(&args.output), |out| Ok(pathprof_format::write(&sum.profile, out)?))?;
    Ok(if sum.unreadable.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
