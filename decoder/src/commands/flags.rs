//! `pathprof flags`.

use std::process::ExitCode;

/// Print the flags, or one artefact's path, for other build systems
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> anyhow::Result<ExitCode> {
    anyhow::bail!("the plugin and the runtime are not built yet")
}
