//! Runs a command to its end, and says all that is known when it fails.

use std::process::{Command, ExitStatus};

use anyhow::{Context, Result, ensure};

/// How a command ended and what it printed. Bytes that are not UTF-8 become U+FFFD.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Output {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

pub trait Run {
    /// Fails only if the command cannot start.
    fn finish(&mut self) -> Result<Output>;

    /// Fails unless the command exits with 0.
    fn checked(&mut self) -> Result<Output>;

    /// Panics unless the command exits with 0.
    #[track_caller]
    fn succeeds(&mut self) -> Output {
        match self.checked() {
            Ok(output) => output,
            Err(error) => panic!("{error:#}"),
        }
    }

    /// Panics unless the command exits with `code`.
    #[track_caller]
    fn exits_with(&mut self, code: i32) -> Output {
        let output = self.finish().unwrap();
        assert_eq!(output.status.code(), Some(code), "{}{}", output.stdout, output.stderr);
        output
    }
}

impl Run for Command {
    fn finish(&mut self) -> Result<Output> {
        let output = self.output().with_context(|| format!("cannot run `{}`", spelled(self)))?;
        Ok(Output {
            status: output.status,
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        })
    }

    fn checked(&mut self) -> Result<Output> {
        let output = self.finish()?;
        let Output { status, stdout, stderr } = &output;
        ensure!(status.success(), "`{}` ended with {status}\n{stdout}{stderr}", spelled(self));
        Ok(output)
    }
}

fn spelled(command: &Command) -> String {
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ")
}
