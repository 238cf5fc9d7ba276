//! Causal profiling: experiments that speed one path up virtually, and what they predict.

pub mod findings;
pub mod html;
mod plan;
pub mod session;
mod statistics;
pub mod terminal;
mod watch;

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::load;
use pathprof_profile::causal::CausalPaths;

pub const DEFAULT_FILE: &str = "profile.coz";

/// The profile that goes with a file of experiments, and gives its labels their meaning.
pub fn companion(experiments: &Path) -> PathBuf {
    let mut name = experiments.as_os_str().to_owned();
    name.push(".paths");
    name.into()
}

pub fn load_paths(file: &Path) -> Result<CausalPaths> {
    Ok(CausalPaths::of(load::sum(&[file.to_owned()], None)?.profile))
}
