//! `pathprof doctor`.

use std::process::ExitCode;

use anstyle::AnsiColor;
use anyhow::Result;
use pathprof_wrappers::doctor::{self, Check, Health};

use crate::output;
use pathprof_profile::text;

/// Check the toolchain, and print the command that mends each problem
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> Result<ExitCode> {
    let mut problems = 0;
    output::write_styled(None, |out| {
        doctor::examine(&mut |Check { health, observation, remedy }| {
            let (label, colour) = match health {
                Health::Fine => ("ok", AnsiColor::Green),
                Health::Limited => ("note", AnsiColor::Yellow),
                Health::Broken => ("problem", AnsiColor::Red),
            };
            problems += u64::from(health == Health::Broken);
            let style = colour.on_default().bold();
            let mut lines = observation.lines().map(text::escape);
            writeln!(out, "{style}{label:8}{style:#} {}", lines.next().unwrap_or_default())?;
            lines.try_for_each(|line| writeln!(out, "{:8} {line}", ""))?;
            if let Some(remedy) = remedy {
                writeln!(out, "{:8} run: {}", "", text::escape(&remedy))?;
            }
            Ok(out.flush()?)
        })?;
        match problems {
            0 => writeln!(out, "\npathprof is ready.")?,
            _ => writeln!(out, "\n{} to mend.", text::counted(problems, "problem"))?,
        }
        Ok(())
    })?;
    Ok(if problems == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
