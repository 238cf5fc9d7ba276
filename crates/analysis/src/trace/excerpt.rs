//! Part of a trace, streamed in memory that does not grow with it.

use std::ops::Range;

use pathprof_sequitur::Cursor;

use super::Recording;

#[derive(Clone, Copy)]
pub enum Start {
    /// After this many events.
    Position(u64),
    /// This many events before the end.
    FromEnd(u64),
    /// At the first of this many last paths.
    LastPaths(u64),
}

/// Some of one thread's events.
pub struct Excerpt {
    pub thread: usize,
    pub positions: Range<u64>,
}

impl Excerpt {
    /// One for each of `threads`, of at most `count` events.
    pub fn of_threads(
        recording: &Recording,
        threads: &[usize],
        start: Start,
        count: Option<u64>,
    ) -> Vec<Self> {
        let paths = std::cell::LazyCell::new(|| recording.paths());
        let excerpt = |&thread: &usize| {
            let length = recording.trace.grammar.sequence_length(thread);
            let start = match start {
                Start::Position(position) => position.min(length),
                Start::FromEnd(events) => length.saturating_sub(events),
                Start::LastPaths(0) => length,
                Start::LastPaths(last) => match paths.count(thread).saturating_sub(last) {
                    0 => 0,
                    skipped => paths.seek(&[(thread, skipped)])[0].0,
                },
            };
            let end = count.map_or(length, |count| start.saturating_add(count).min(length));
            Self { thread, positions: start..end }
        };
        threads.iter().map(excerpt).collect()
    }

    /// Each event's position and terminal.
    pub fn events(&self, recording: &Recording) -> impl Iterator<Item = (u64, u32)> {
        let mut cursor = Cursor::new(&recording.trace.grammar, self.thread);
        cursor.advance(self.positions.start);
        self.positions.clone().zip(cursor)
    }
}
