//! Causal profiling (Curtsinger and Berger, SOSP 2015): experiments that speed one path up
//! virtually, by delaying every other thread while it runs.

mod plan;
mod processes;
mod session;
mod watch;

use std::path::{Path, PathBuf};

pub use self::session::{Session, Settings};

pub const DEFAULT_FILE: &str = "profile.coz";

/// The profile that goes with a file of experiments, and gives its labels their meaning.
pub fn companion(experiments: &Path) -> PathBuf {
    let mut name = experiments.as_os_str().to_owned();
    name.push(".paths");
    name.into()
}
