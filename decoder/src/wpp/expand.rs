//! `wpp expand`: streams part of a trace, in memory that does not grow with it.

use std::collections::HashMap;
use std::io::{BufWriter, Write};
use std::ops::Range;

use anyhow::Result;
use pathprof_sequitur::Cursor;

use super::Recording;
use pathprof_analysis::route::{Library, Router};
use pathprof_profile::{text, words};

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
    thread: usize,
    positions: Range<u64>,
}

pub fn excerpts(
    recording: &Recording,
    threads: &[usize],
    start: Start,
    count: Option<u64>,
) -> Vec<Excerpt> {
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
        Excerpt { thread, positions: start..end }
    };
    threads.iter().map(excerpt).collect()
}

impl Excerpt {
    /// Each event's position and terminal.
    fn events<'a>(&self, recording: &'a Recording) -> impl Iterator<Item = (u64, u32)> + 'a {
        let mut cursor = Cursor::new(&recording.trace.grammar, self.thread);
        cursor.advance(self.positions.start);
        self.positions.clone().zip(cursor)
    }
}

/// Small writes are slow through `dyn`.
fn buffered(out: &mut dyn Write) -> BufWriter<&mut dyn Write> {
    BufWriter::with_capacity(1 << 16, out)
}

pub fn write_text(
    out: &mut dyn Write,
    recording: &Recording,
    excerpts: &[Excerpt],
    with_blocks: bool,
) -> Result<()> {
    let mut out = buffered(out);
    let mut routers = HashMap::new();
    let mut lines = vec![None; recording.trace.events.len()];
    for excerpt in excerpts {
        let ids = recording.trace.threads[excerpt.thread];
        let events =
            text::counted(recording.trace.grammar.sequence_length(excerpt.thread), "event");
        let (thread, pid, tid) = (excerpt.thread, ids.process_id, ids.thread_id);
        writeln!(out, "thread {thread} (pid {pid}, tid {tid}): {events}")?;
        let digits = excerpt.positions.end.to_string().len() + 2;
        for (position, terminal) in excerpt.events(recording) {
            let line = lines[terminal as usize].get_or_insert_with(|| {
                let router = routers
                    .entry(recording.function_index(terminal))
                    .or_insert_with(|| Router::new(recording.function(terminal), Library::Folded));
                text::escape(&describe(recording, router, terminal, with_blocks)).into_owned()
            });
            writeln!(out, "{position:>digits$}  {line}")?;
        }
    }
    Ok(out.flush()?)
}

fn describe(recording: &Recording, router: &Router, terminal: u32, with_blocks: bool) -> String {
    let label = recording.label(terminal);
    let Some(path) = recording.path(terminal) else { return label };
    let kind = format!("{} → {}", words::start(path.start), words::end(path.end));
    let route = router.route(&path);
    let detail = match route.start.frames.first().filter(|_| !with_blocks) {
        Some(frame) => format!(
            "{}:{}  {}",
            frame.origin.base_name(),
            frame.line,
            pathprof_render::route::one_line(&route)
        ),
        None => path.blocks.iter().fold("blocks".to_owned(), |all, block| format!("{all} {block}")),
    };
    format!("{label:<24}  {kind:<18}  {detail}").trim_end().to_owned()
}

/// One document, with one event a line.
pub fn write_json(
    out: &mut dyn Write,
    recording: &Recording,
    excerpts: &[Excerpt],
    with_blocks: bool,
) -> Result<()> {
    let mut out = buffered(out);
    let incomplete = serde_json::to_string(&recording.program.incomplete)?;
    write!(out, r#"{{"schema":1,"incomplete":{incomplete},"events":["#)?;
    let mut objects = vec![String::new(); recording.trace.events.len()];
    let mut separator = "\n";
    for excerpt @ Excerpt { thread, .. } in excerpts {
        for (position, terminal) in excerpt.events(recording) {
            let object = &mut objects[terminal as usize];
            if object.is_empty() {
                *object = serde_json::to_string(&recording.json(terminal, with_blocks))?;
            }
            let kind = if recording.number(terminal).is_some() { "path" } else { "entry" };
            let rest = &object[1..];
            write!(
                out,
                r#"{separator}{{"thread":{thread},"position":{position},"kind":"{kind}",{rest}"#
            )?;
            separator = ",\n";
        }
    }
    writeln!(out, "\n]}}")?;
    Ok(out.flush()?)
}

/// Each event's terminal, in four little-endian bytes.
pub fn write_raw(out: &mut dyn Write, recording: &Recording, excerpts: &[Excerpt]) -> Result<()> {
    let mut out = buffered(out);
    for (_, terminal) in excerpts.iter().flat_map(|excerpt| excerpt.events(recording)) {
        out.write_all(&terminal.to_le_bytes())?;
    }
    Ok(out.flush()?)
}
