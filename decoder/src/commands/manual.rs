//! `pathprof manual`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::CommandFactory;

use crate::Cli;

/// Write the man pages, one for each command
#[derive(clap::Args)]
pub struct Args {
    /// The folder to write them in, such as ~/.local/share/man/man1
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub fn run(Args { folder }: Args) -> Result<ExitCode> {
    fs_err::create_dir_all(&folder)?;
    clap_mangen::generate_to(Cli::command(), &folder)
        .with_context(|| format!("cannot write in {}", folder.display()))?;
    Ok(ExitCode::SUCCESS)
}
