//! `--event`, `--period` and `--fuzz`, which reach the runtime as variables.

use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::process::Command;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use pathprof_sampling::settings::{self, EVENT_VARIABLE, Event, FUZZ_VARIABLE, PERIOD_VARIABLE};
use pathprof_system::UsageError;

use pathprof_profile::program::Program;

#[derive(clap::Args)]
#[group(id = "sampling")]
#[command(next_help_heading = "For programs built with --pp-mode=sample")]
pub struct SampleArgs {
    /// What to sample [default: time]
    #[arg(long, env = "PATHPROF_EVENT", value_parser = event_parser())]
    event: Option<Event>,
    /// CPU time between samples (such as 500us or 2ms), or a number of events [default: 1ms]
    #[arg(long, env = "PATHPROF_PERIOD")]
    period: Option<String>,
    /// Vary each period at random by up to this percentage, from 0 to 50 [default: 25]
    #[arg(long, env = "PATHPROF_FUZZ", value_name = "PERCENT", value_parser = parse_fuzz)]
    fuzz: Option<u64>,
}

fn event_parser() -> impl TypedValueParser<Value = Event> {
    PossibleValuesParser::new(Event::ALL.map(Event::name))
        .try_map(|name| Event::parse(name.as_bytes()))
}

fn parse_fuzz(text: &str) -> Result<u64, &'static str> {
    settings::parse_fuzz(text.as_bytes())
}

/// The name of one of the variables that the runtime reads.
fn variable(name: &CStr) -> &OsStr {
    OsStr::from_bytes(name.to_bytes())
}

impl SampleArgs {
    pub fn give_to(&self, command: &mut Command) -> Result<()> {
        if let Some(event) = self.event {
            command.env(variable(EVENT_VARIABLE), event.name());
        }
        if let Some(period) = &self.period {
            (self.event.unwrap_or(Event::Time).parse_period(period.as_bytes()))
                .map_err(|expected| UsageError(format!("invalid period '{period}': {expected}")))?;
            command.env(variable(PERIOD_VARIABLE), period);
        }
        if let Some(fuzz) = self.fuzz {
            command.env(variable(FUZZ_VARIABLE), fuzz.to_string());
        }
        Ok(())
    }

    pub fn warn_if_ignored(&self, program: &Program) {
        let asked = self.event.is_some() || self.period.is_some() || self.fuzz.is_some();
        if asked && !program.can_be_sampled() {
            tracing::warn!(
                "no samples were taken, because nothing was built with --pp-mode=sample"
            );
        }
    }
}
