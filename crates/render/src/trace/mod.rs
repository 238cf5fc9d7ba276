//! The output of the `wpp` commands. `docs/reference/json.md` describes their JSON.

pub mod expand;
pub mod stats;
pub mod subpaths;

use std::borrow::Cow;

use pathprof_analysis::trace::Recording;
use pathprof_profile::short_name::short_name;
use pathprof_profile::{text, words};
use serde::Serialize;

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
#[derive(Serialize)]
struct EventJson<'a> {
    key: String,
    symbol: Cow<'a, str>,
    name: &'a str,
    #[serde(flatten)]
    path: Option<PathJson>,
}

#[derive(Serialize)]
struct PathJson {
    id: String,
    start: &'static str,
    end: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    blocks: Option<Vec<u32>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_block: Option<u32>,
}

impl<'a> EventJson<'a> {
    fn of(recording: &'a Recording, terminal: u32, with_blocks: bool) -> Self {
        let function = recording.function(terminal);
        let path = recording.number(terminal).zip(recording.path(terminal));
        let path = path.map(|(number, path)| PathJson {
            id: number.to_string(),
            start: words::start(path.start),
            end: words::end(path.end),
            blocks: with_blocks.then_some(path.blocks),
            next_block: path.next_block.filter(|_| with_blocks),
        });
        let symbol = text::from_bytes(function.symbol());
        Self { key: function.key(), symbol, name: &function.name, path }
    }
}
