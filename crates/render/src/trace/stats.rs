//! `wpp stats`.

use std::io::{self, Write};

use pathprof_analysis::trace::Recording;
use pathprof_analysis::trace::summary::Summary;
use pathprof_profile::trace::Ending;

use crate::json::{self, object};
use crate::numbers::{counted, thousands};

const MOST_THREADS_LISTED: usize = 20;

pub fn write_json(out: &mut dyn Write, recording: &Recording) -> io::Result<()> {
    let (trace, summary) = (&recording.trace, Summary::of(recording));
    let (exit_code, signal) = match trace.ending {
        Ending::Exit(code) => (Some(code), None),
        Ending::Signal(signal) => (None, Some(signal)),
    };
    let document = object! {
        schema: u32 = 1,
        events: u64 = trace.grammar.length(),
        entries: u64 = summary.entries,
        paths: u64 = summary.paths,
        distinct_events: usize = trace.events.len(),
        functions: usize = summary.functions,
        rules: usize = trace.grammar.rule_count(),
        symbols: usize = trace.grammar.symbol_count(),
        grammars: usize = trace.grammars,
        file_bytes: u64 = trace.file_bytes,
        grammar_bytes: u64 = summary.grammar_bytes,
        map_bytes: u64 = trace.map_bytes,
        exit_code: Option<u8> = exit_code,
        signal: Option<u8> = signal,
        processes: usize = summary.processes,
        threads: Vec<_> = trace.threads.iter().enumerate().map(|(thread, ids)| object! {
            thread: usize = thread,
            pid: u32 = ids.process_id,
            tid: u32 = ids.thread_id,
            events: u64 = trace.grammar.sequence_length(thread),
        }).collect(),
        incomplete = json::incomplete(&recording.program),
    };
    json::write(out, &document)
}

pub fn write_text(out: &mut dyn Write, recording: &Recording) -> io::Result<()> {
    let (trace, summary) = (&recording.trace, Summary::of(recording));
    let mut row = |name: &str, figure: u64, remark: &str| {
        writeln!(out, "{}", format!("{name:<16}{:>15}  {remark}", thousands(figure)).trim_end())
    };
    let within = |count: usize, noun| format!("in {}", counted(count as u64, noun));
    let [paths, entries] = [summary.paths, summary.entries].map(thousands);
    row(
        "Events",
        trace.grammar.length(),
        &format!("{paths} paths and {entries} function entries"),
    )?;
    row("Distinct events", trace.events.len() as u64, &within(summary.functions, "function"))?;
    row("Rules", trace.grammar.rule_count() as u64, &within(trace.grammars, "grammar"))?;
    row("Symbols", trace.grammar.symbol_count() as u64, "")?;
    let compression = format!("{:.1} to 1 against 4 bytes an event", summary.compression);
    row("Grammar bytes", summary.grammar_bytes, &compression)?;
    row("Path map bytes", trace.map_bytes, "")?;
    row("File bytes", trace.file_bytes, "")?;
    let noun = if summary.processes == 1 { "process" } else { "processes" };
    row("Threads", trace.threads.len() as u64, &format!("in {} {noun}", summary.processes))?;
    match trace.ending {
        Ending::Exit(code) => writeln!(out, "\nThe program exited with status {code}.")?,
        Ending::Signal(signal) => {
            let name = signal_hook::low_level::signal_name(signal.into());
            writeln!(out, "\nThe program was killed by {}.", name.unwrap_or("a signal"))?;
        }
    }
    writeln!(out, "\nthread      pid      tid           events")?;
    for (thread, ids) in trace.threads.iter().enumerate().take(MOST_THREADS_LISTED) {
        let (pid, tid, events) =
            (ids.process_id, ids.thread_id, trace.grammar.sequence_length(thread));
        writeln!(out, "{thread:>6} {pid:>8} {tid:>8} {:>16}", thousands(events))?;
    }
    match trace.threads.len().saturating_sub(MOST_THREADS_LISTED) {
        0 => Ok(()),
        more => writeln!(out, "and {} more; --format json lists them all", thousands(more as u64)),
    }
}
