//! `wpp hot --format json`.

use std::io::{self, Write};

use pathprof_analysis::source::Sources;
use pathprof_analysis::trace::subpaths::HotSubpaths;

use super::drawing::SubpathDrawer;
use crate::json::{self, object};
use crate::trace::event_json;

pub fn write(out: &mut dyn Write, hot: &HotSubpaths, sources: &Sources) -> io::Result<()> {
    let mut drawer = SubpathDrawer::new(hot.recording, sources);
    let path = |&terminal: &u32| event_json(hot.recording, terminal, true);
    let document = object! {
        schema: u32 = 1,
        min_length: usize = hot.query.min_length,
        max_length: usize = hot.query.max_length,
        min_cost: u128 = hot.query.min_cost,
        total_cost: u128 = hot.total_cost,
        found: usize = hot.found,
        subpaths: Vec<_> = hot.subpaths.iter().map(|subpath| object! {
            length: usize = subpath.terminals.len(),
            frequency: u64 = subpath.frequency,
            instructions: u64 = subpath.instructions,
            cost: u128 = subpath.cost,
            period: usize = subpath.period,
            share: f64 = subpath.share,
            shifted_copies: usize = subpath.shifted_copies,
            first = object! { thread: usize = subpath.first.0, position: u64 = subpath.first.1 },
            paths: Vec<_> = subpath.terminals.iter().map(path).collect(),
            steps: Vec<_> = drawer.draw(subpath).0,
        }).collect(),
        incomplete = json::incomplete(&hot.recording.program),
    };
    json::write(out, &document)
}
