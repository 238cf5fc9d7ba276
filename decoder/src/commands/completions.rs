//! `pathprof completions`.

use std::process::ExitCode;

use anyhow::Result;
use clap::CommandFactory;

use crate::Cli;
use crate::output;

/// Print the script that completes pathprof's arguments in a shell
#[derive(clap::Args)]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn run(args: Args) -> Result<ExitCode> {
    // The generator panics if a write fails, as one to a closed pipe does.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "pathprof", &mut script);
    output::write(None, |out| Ok(out.write_all(&script)?))?;
    Ok(ExitCode::SUCCESS)
}
