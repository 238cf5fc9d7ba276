//! The output of the `wpp` commands. `docs/reference/json.md` describes their JSON.

pub mod expand;
pub mod stats;
pub mod subpaths;

use std::borrow::Cow;

use pathprof_analysis::trace::Recording;
use pathprof_profile::short_name::short_name;
use pathprof_profile::{text, words};
use serde::Serialize;

use crate::json::object;
use crate::route::path_name;

/// `score#7`, or `enter score`.
fn label(recording: &Recording, terminal: u32) -> String {
    let function = recording.function(terminal);
    match recording.number(terminal) {
        Some(number) => path_name(function, number),
        None => format!("enter {}", short_name(&function.name)),
    }
}

/// An event's function and, unless the event is an entry, its path.
fn event_json(recording: &Recording, terminal: u32, with_blocks: bool) -> impl Serialize {
    let function = recording.function(terminal);
    let path = recording.number(terminal).zip(recording.path(terminal));
    object! {
        key: String = function.key(),
        symbol: Cow<str> = text::from_bytes(function.symbol()),
        name: &str = &function.name,
        #[serde(flatten)]
        path: Option<_> = path.map(|(number, path)| object! {
            id: String = number.to_string(),
            start: &str = words::start(path.start),
            end: &str = words::end(path.end);
            blocks: Option<Vec<u32>> = with_blocks.then_some(path.blocks),
            next_block: Option<u32> = path.next_block.filter(|_| with_blocks),
        }),
    }
}
