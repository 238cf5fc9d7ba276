//! What a build can record, and how to run a program that was built with each.

use std::ffi::OsStr;
use std::fmt;
use std::process::Command;
use std::str::FromStr;

use anyhow::{Context, Result, ensure};

use crate::decoded::{Decoded, Function};
use crate::{Sandbox, artefacts};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Count,
    Sample,
    Trace,
    /// `mode=count` with `context=on`.
    Context,
    /// `mode=sample` with `context=on`.
    Time,
}

impl Mode {
    pub const ALL: [Self; 5] = [Self::Count, Self::Sample, Self::Trace, Self::Context, Self::Time];

    pub fn has_contexts(self) -> bool {
        matches!(self, Self::Context | Self::Time)
    }

    /// The value of the option `mode`.
    pub fn base(self) -> Self {
        match self {
            Self::Context => Self::Count,
            Self::Time => Self::Sample,
            mode => mode,
        }
    }

    /// As in `PATHPROF_OPTIONS`.
    pub fn options(self) -> String {
        format!("mode={}{}", self.base(), if self.has_contexts() { ";context=on" } else { "" })
    }

    /// Fails if this mode did not reach the compiler, or a path's contexts do not sum to its count.
    pub fn decode(self, sandbox: &Sandbox, arguments: &[&str]) -> Result<Decoded> {
        let contexts = self.has_contexts().then_some("--contexts");
        let profile = sandbox.try_decode(&[arguments, contexts.as_slice()].concat())?;
        for Function { name, mode, paths, .. } in &profile.functions {
            ensure!(*mode == self.base().to_string(), "{name} was built with mode={mode}");
            for path in paths.iter().filter(|_| self.has_contexts()) {
                let sum: u64 = path.contexts.iter().map(|context| context.count).sum();
                ensure!(sum == path.count, "the contexts do not add up\nin {name}: {path:?}");
            }
        }
        Ok(profile)
    }

    /// Runs `program` with a deadline. If it is traced, the recorder writes to `trace`.
    pub fn command(self, sandbox: &Sandbox, program: impl AsRef<OsStr>, trace: &str) -> Command {
        if self == Self::Trace {
            let mut recorder = sandbox.with_deadline(artefacts::pathprof());
            recorder.args(["wpp", "record", "--quiet", "-o", trace, "--"]).arg(program);
            return recorder;
        }
        let mut command = sandbox.with_deadline(program);
        if self.base() == Self::Sample {
            // The shortest period, so that even a brief program is sampled in odd places.
            command.env("PATHPROF_PERIOD", "50us");
        }
        command
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Count => "count",
            Self::Sample => "sample",
            Self::Trace => "trace",
            Self::Context => "context",
            Self::Time => "time",
        })
    }
}

impl FromStr for Mode {
    type Err = anyhow::Error;

    fn from_str(name: &str) -> Result<Self> {
        let mut modes = Self::ALL.into_iter();
        modes.find(|mode| mode.to_string() == name).with_context(|| format!("{name} is no mode"))
    }
}
