//! Causal experiments, and the profile that gives their labels a meaning. Times are in nanoseconds.

use crate::counts::Profile;
use crate::program::{Function, Program};
use crate::text;

/// A path, named alike in every copy of its function, or else a whole function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PathKey {
    pub function_key: u64,
    pub number: u64,
}

impl PathKey {
    /// The number that stands for all of a function's paths. No path has it.
    pub const WHOLE_FUNCTION: u64 = u64::MAX;

    pub fn whole_function(self) -> Self {
        Self { number: Self::WHOLE_FUNCTION, ..self }
    }

    pub fn is_whole_function(self) -> bool {
        self.number == Self::WHOLE_FUNCTION
    }
}

/// The progress point that stands for a whole run of a program that has none.
pub const WHOLE_RUN: &str = "whole run";

/// `SYMBOL#NUMBER` or `SYMBOL#*`, and the function's key, since a symbol need not be unique.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Label {
    pub text: String,
    pub key: Option<u64>,
}

impl Label {
    /// `None` in a file that Coz itself wrote.
    pub fn path(&self) -> Option<PathKey> {
        Some(PathKey {
            function_key: self.key?,
            number: match self.text.rsplit_once('#')?.1 {
                "*" => PathKey::WHOLE_FUNCTION,
                number => number.parse().ok()?,
            },
        })
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Run {
    /// Since 1970.
    pub started: u64,
    pub experiments: Vec<Experiment>,
    /// `None` while the program runs.
    pub totals: Option<Totals>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Experiment {
    pub selected: Label,
    /// As a percentage of the path's time.
    pub speedup: u32,
    /// Elapsed time less inserted delay.
    pub duration: u64,
    pub selected_samples: u64,
    /// In any path or none. Coz leaves it out.
    pub samples: u64,
    pub points: Vec<(String, Progress)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Progress {
    Throughput {
        visits: u64,
    },
    /// `in_flight` is the mean number of requests that had begun and not ended.
    Latency {
        arrivals: u64,
        departures: u64,
        in_flight: f64,
    },
}

/// Coz gives only `elapsed` and `locations`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Totals {
    pub elapsed: u64,
    pub threads: u64,
    pub period: u64,
    pub samples: u64,
    pub locations: Vec<(Label, u64)>,
}

/// What the companion profile says of the program's latest build.
#[derive(Default)]
pub struct CausalPaths {
    pub program: Program,
    /// When a build that has since been replaced last started, in nanoseconds since 1970. A
    /// change anywhere can move the bottleneck, so no experiment from before then still holds.
    pub replaced_at: u64,
}

impl CausalPaths {
    pub fn of(profile: Profile) -> Self {
        let older = profile.older_builds();
        let starts = profile.images.values().flatten().filter(|(build, _)| older.contains(build));
        let replaced_at = starts.map(|(_, &time)| time).max().unwrap_or(0);
        Self { program: Program::of(profile, false), replaced_at }
    }

    pub fn function(&self, key: u64) -> Option<&Function> {
        self.program.functions.iter().find(|function| function.key_number() == key)
    }

    /// Each path that has samples of time, with their number.
    pub fn sampled(&self) -> impl Iterator<Item = (PathKey, u64)> {
        self.program.functions.iter().flat_map(|function| {
            function.paths.iter().filter_map(|(&number, tally)| {
                Some((
                    PathKey { function_key: function.key_number(), number },
                    *tally.samples.get("time")?,
                ))
            })
        })
    }

    /// `None` if there is no such path.
    pub fn label(&self, path: PathKey) -> Option<Label> {
        let function = self.function(path.function_key)?;
        let number = match path.number {
            PathKey::WHOLE_FUNCTION => "*".to_owned(),
            number => (number < function.possible_paths()).then(|| number.to_string())?,
        };
        let text = format!("{}#{number}", text::escape_bytes(function.symbol()));
        Some(Label { text, key: Some(path.function_key) })
    }
}
