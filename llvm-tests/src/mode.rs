//! The values of `mode`, and how to run a program that was built with each.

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
}

impl Mode {
    pub const ALL: [Self; 3] = [Self::Count, Self::Sample, Self::Trace];

    /// Fails if this mode did not reach the compiler.
    pub fn check(self, profile: &Decoded) -> Result<()> {
        for Function { name, mode, .. } in &profile.functions {
            ensure!(*mode == self.to_string(), "{name} was built with mode={mode}, not {self}");
        }
        Ok(())
    }

    /// Runs `program` with a deadline. If it is traced, the recorder writes to `trace`.
    pub fn command(self, sandbox: &Sandbox, program: impl AsRef<OsStr>, trace: &str) -> Command {
        if self == Self::Trace {
            let mut recorder = sandbox.with_deadline(artefacts::pathprof());
            recorder.args(["wpp", "record", "--quiet", "-o", trace, "--"]).arg(program);
            return recorder;
        }
        let mut command = sandbox.with_deadline(program);
        if self == Self::Sample {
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
