//! How much a trace holds, and in how little.

use std::collections::BTreeSet;

use super::Recording;

pub struct Summary {
    pub entries: u64,
    pub paths: u64,
    /// The functions that have an event.
    pub functions: usize,
    pub processes: usize,
    pub grammar_bytes: u64,
    /// How many times smaller the grammar is than four bytes for each event.
    pub compression: f64,
}

impl Summary {
    pub fn of(Recording { trace, program, functions }: &Recording) -> Self {
        let (events, paths) = (trace.grammar.length(), program.runs() as u64);
        let grammar_bytes = trace.file_bytes - trace.map_bytes;
        Self {
            entries: events - paths,
            paths,
            functions: BTreeSet::from_iter(functions).len(),
            processes: BTreeSet::from_iter(trace.threads.iter().map(|it| it.process_id)).len(),
            grammar_bytes,
            compression: 4.0 * events as f64 / grammar_bytes as f64,
        }
    }
}
