//! Causal profiling: experiments that speed one path up virtually, and what they predict.

pub mod coz;
pub mod findings;
pub mod html;
mod plan;
pub mod session;
mod statistics;
pub mod terminal;
mod watch;

use std::path::{Path, PathBuf};

use anyhow::Result;
use pathprof_delays::PathId;

use crate::load;
use pathprof_profile::program::{Function, Program};

pub const DEFAULT_FILE: &str = "profile.coz";

/// The profile that goes with a file of experiments, and gives its labels their meaning.
pub fn companion(experiments: &Path) -> PathBuf {
    let mut name = experiments.as_os_str().to_owned();
    name.push(".paths");
    name.into()
}

/// What the companion profile says of the program's latest build.
#[derive(Default)]
pub struct Paths {
    pub program: Program,
    /// When a build that has since been replaced last started, in nanoseconds since 1970. A
    /// change anywhere can move the bottleneck, so no experiment from before then still holds.
    pub replaced_at: u64,
}

impl Paths {
    pub fn load(file: &Path) -> Result<Self> {
        let profile = load::sum(&[file.to_owned()], None)?.profile;
        let older = load::older_builds(&profile);
        let starts = profile.images.values().flatten().filter(|(build, _)| older.contains(build));
        let replaced_at = starts.map(|(_, &time)| time).max().unwrap_or(0);
        Ok(Self { program: load::program(profile, false), replaced_at })
    }

    pub fn function(&self, key: u64) -> Option<&Function> {
        self.program.functions.iter().find(|function| function.map().key == key)
    }

    /// Each path that has samples of time, with their number.
    pub fn sampled(&self) -> impl Iterator<Item = (PathId, u64)> {
        self.program.functions.iter().flat_map(|function| {
            function.paths.iter().filter_map(|(&number, tally)| {
                Some((
                    PathId { function_key: function.map().key, number },
                    *tally.samples.get("time")?,
                ))
            })
        })
    }

    /// `None` if there is no such path.
    pub fn label(&self, path: PathId) -> Option<coz::Label> {
        let function = self.function(path.function_key)?;
        (path.number < function.map().numbering.possible_paths()).then(|| coz::Label {
            text: format!(
                "{}#{}",
                pathprof_profile::text::escape_bytes(function.symbol()),
                path.number
            ),
            key: Some(path.function_key),
        })
    }
}
