//! `wpp hot --format json`.

use std::io::{self, Write};

use pathprof_analysis::source::Sources;
use pathprof_analysis::trace::subpaths::HotSubpaths;
use serde::Serialize;

use super::drawing::{NestedPath, SubpathDrawer};
use crate::json::{self, Incomplete};
use crate::trace::EventJson;

#[derive(Serialize)]
struct Document<'a> {
    schema: u32,
    min_length: usize,
    max_length: usize,
    min_cost: u128,
    total_cost: u128,
    found: usize,
    subpaths: Vec<Subpath<'a>>,
    incomplete: Vec<Incomplete>,
}

#[derive(Serialize)]
struct Subpath<'a> {
    length: usize,
    frequency: u64,
    instructions: u64,
    cost: u128,
    period: usize,
    share: f64,
    shifted_copies: usize,
    first: Occurrence,
    /// In the order of their events.
    paths: Vec<EventJson<'a>>,
    /// In the order in which they begin.
    steps: Vec<NestedPath>,
}

#[derive(Serialize)]
struct Occurrence {
    thread: usize,
    position: u64,
}

pub fn write(out: &mut dyn Write, hot: &HotSubpaths, sources: &Sources) -> io::Result<()> {
    let HotSubpaths { recording, query, total_cost, found, .. } = *hot;
    let mut drawer = SubpathDrawer::new(recording, sources);
    let subpaths = hot.subpaths.iter().map(|subpath| Subpath {
        length: subpath.terminals.len(),
        frequency: subpath.frequency,
        instructions: subpath.instructions,
        cost: subpath.cost,
        period: subpath.period,
        share: subpath.share,
        shifted_copies: subpath.shifted_copies,
        first: Occurrence { thread: subpath.first.0, position: subpath.first.1 },
        paths: subpath.terminals.iter().map(|&path| EventJson::of(recording, path, true)).collect(),
        steps: drawer.draw(subpath).0,
    });
    let document = Document {
        schema: 1,
        min_length: query.min_length,
        max_length: query.max_length,
        min_cost: query.min_cost,
        total_cost,
        found,
        subpaths: subpaths.collect(),
        incomplete: json::incomplete(&recording.program),
    };
    json::write(out, &document)
}
