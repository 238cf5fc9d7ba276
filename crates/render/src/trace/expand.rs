//! `wpp expand`. Each distinct event is put into words once, however often it occurs.

use std::collections::HashMap;
use std::io::{self, BufWriter, Write};

use pathprof_analysis::route::{Library, Router};
use pathprof_analysis::trace::Recording;
use pathprof_analysis::trace::excerpt::Excerpt;
use pathprof_profile::{text, words};

use super::{event_json, label};
use crate::numbers::counted;
use crate::{json, route};

/// Small writes are slow through `dyn`.
fn buffered(out: &mut dyn Write) -> BufWriter<&mut dyn Write> {
    BufWriter::with_capacity(1 << 16, out)
}

pub fn write_text(
    out: &mut dyn Write,
    recording: &Recording,
    excerpts: &[Excerpt],
    with_blocks: bool,
) -> io::Result<()> {
    let mut out = buffered(out);
    let mut routers = HashMap::new();
    let mut lines = vec![None; recording.trace.events.len()];
    for excerpt @ &Excerpt { thread, .. } in excerpts {
        let ids = recording.trace.threads[thread];
        let events = counted(recording.trace.grammar.sequence_length(thread), "event");
        writeln!(out, "thread {thread} (pid {}, tid {}): {events}", ids.process_id, ids.thread_id)?;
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
    out.flush()
}

fn describe(recording: &Recording, router: &Router, terminal: u32, with_blocks: bool) -> String {
    let label = label(recording, terminal);
    let Some(path) = recording.path(terminal) else { return label };
    let kind = format!("{} → {}", words::start(path.start), words::end(path.end));
    let route = router.route(&path);
    let detail = match route.start.frames.first().filter(|_| !with_blocks) {
        Some(at) => format!("{}:{}  {}", at.origin.base_name(), at.line, route::one_line(&route)),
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
) -> io::Result<()> {
    let mut out = buffered(out);
    let incomplete = serde_json::to_string(&json::incomplete(&recording.program))?;
    write!(out, r#"{{"schema":1,"incomplete":{incomplete},"events":["#)?;
    let mut objects = vec![String::new(); recording.trace.events.len()];
    let mut separator = "\n";
    for excerpt @ Excerpt { thread, .. } in excerpts {
        for (position, terminal) in excerpt.events(recording) {
            let object = &mut objects[terminal as usize];
            if object.is_empty() {
                *object = serde_json::to_string(&event_json(recording, terminal, with_blocks))?;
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
    out.flush()
}

/// Each event's terminal, in four little-endian bytes.
pub fn write_raw(
    out: &mut dyn Write,
    recording: &Recording,
    excerpts: &[Excerpt],
) -> io::Result<()> {
    let mut out = buffered(out);
    for (_, terminal) in excerpts.iter().flat_map(|excerpt| excerpt.events(recording)) {
        out.write_all(&terminal.to_le_bytes())?;
    }
    out.flush()
}
