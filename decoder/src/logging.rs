//! Prints what the libraries report through `tracing`, since they never print themselves.
//!
//! | Macro | Shown |
//! |---|---|
//! | `warn!`, `info!` | Always, as a warning or a note |
//! | `debug!` | With `-v`, or `PATHPROF_LOG=info` |
//! | `trace!` | With `-vv`, or `PATHPROF_LOG=debug` |

use std::fmt::Debug;

use tracing::field::Field;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::{Targets, filter_fn};
use tracing_subscriber::layer::{Context, Layer};
use tracing_subscriber::prelude::*;

use crate::output;

pub fn start(verbose: u8) {
    let level = [Level::WARN, Level::INFO].get(usize::from(verbose)).unwrap_or(&Level::DEBUG);
    let mut wanted = Targets::new().with_default(*level);
    if let Some(setting) = std::env::var("PATHPROF_LOG").ok().filter(|text| !text.is_empty()) {
        match setting.parse() {
            Ok(targets) => wanted = targets,
            Err(error) => output::warn(format_args!("ignoring PATHPROF_LOG: {error}")),
        }
    }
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
}

struct Messages;

impl<S: Subscriber> Layer<S> for Messages {
    fn on_event(&self, event: &Event, _: Context<S>) {
        event.record(&mut |field: &Field, text: &dyn Debug| match *event.metadata().level() {
            _ if field.name() != "message" => {}
            Level::INFO => output::note(format_args!("{text:?}")),
            _ => output::warn(format_args!("{text:?}")),
        });
    }
}
