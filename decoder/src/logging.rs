//! Prints what is reported through `tracing`. Nothing else writes a message to stderr.
//!
//! | Macro | Shown |
//! |---|---|
//! | `error!`, `warn!`, `info!` | Always, as an error, a warning or a note |
//! | `debug!` | With `-v`, or `PATHPROF_LOG=info` |
//! | `trace!` | With `-vv`, or `PATHPROF_LOG=debug` |

use std::fmt::Debug;
use std::io::Write;

use anstyle::AnsiColor;
use tracing::field::Field;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::{Targets, filter_fn};
use tracing_subscriber::layer::{Context, Layer};
use tracing_subscriber::prelude::*;

pub fn start(verbose: u8) {
    let level = [Level::WARN, Level::INFO].get(usize::from(verbose)).unwrap_or(&Level::DEBUG);
    let setting = std::env::var("PATHPROF_LOG").ok().filter(|text| !text.is_empty());
    let asked = setting.map(|text| text.parse::<Targets>());
    let wanted = asked.iter().flatten().next().cloned();
    let wanted = wanted.unwrap_or(Targets::new().with_default(*level));
    let is_logged = filter_fn(move |event| match *event.level() {
        Level::DEBUG => wanted.would_enable(event.target(), &Level::INFO),
        Level::TRACE => wanted.would_enable(event.target(), &Level::DEBUG),
        _ => false,
    });
    let log = tracing_subscriber::fmt::layer()
        .with_writer(std::io::stderr)
        .with_timer(tracing_subscriber::fmt::time::uptime());
    tracing_subscriber::registry()
        .with(log.with_filter(is_logged))
        .with(Messages.with_filter(Targets::new().with_target("pathprof", Level::INFO)))
        .init();
    if let Some(Err(error)) = asked {
        tracing::warn!("ignoring PATHPROF_LOG: {error}");
    }
}

struct Messages;

impl<S: Subscriber> Layer<S> for Messages {
    fn on_event(&self, event: &Event, _: Context<S>) {
        let (label, colour) = match *event.metadata().level() {
            Level::ERROR => ("error", AnsiColor::Red),
            Level::WARN => ("warning", AnsiColor::Yellow),
            _ => ("note", AnsiColor::Cyan),
        };
        let mut text = String::new();
        event.record(&mut |field: &Field, message: &dyn Debug| {
            // Messages quote file names and symbols, which must not be able to drive the terminal.
            for character in format!("{message:?}").chars().filter(|_| field.name() == "message") {
                match character {
                    '\n' | '\t' => text.push(character),
                    _ if character.is_control() => text.extend(character.escape_default()),
                    _ => text.push(character),
                }
            }
        });
        let style = colour.on_default().bold();
        // With stderr gone there is nobody left to tell.
        let _ = crate::progress::suspend(|| {
            writeln!(anstream::stderr().lock(), "pathprof: {style}{label}:{style:#} {text}")
        });
    }
}
