//! `wpp stats`: how much a trace holds, and in how little. These types are its JSON schema.

use std::collections::BTreeSet;
use std::io::{self, Write};

use pathprof_profile::trace::Ending;
use serde::Serialize;

use super::Recording;
use pathprof_profile::program::Incomplete;
use pathprof_profile::text::{counted, thousands};

const MOST_THREADS_LISTED: usize = 20;

#[derive(Serialize)]
pub struct Stats<'a> {
    schema: u32,
    events: u64,
    entries: u64,
    paths: u64,
    distinct_events: usize,
    functions: usize,
    rules: usize,
    symbols: usize,
    grammars: usize,
    file_bytes: u64,
    grammar_bytes: u64,
    map_bytes: u64,
    exit_code: Option<u8>,
    signal: Option<u8>,
    processes: usize,
    threads: Vec<Thread>,
    incomplete: &'a [Incomplete],
}

#[derive(Serialize)]
struct Thread {
    thread: usize,
    pid: u32,
    tid: u32,
    events: u64,
}

impl<'a> Stats<'a> {
    pub fn of(recording: &'a Recording) -> Self {
        let Recording { trace, program, .. } = recording;
        let grammar = &trace.grammar;
        let paths = program.functions.iter().map(|function| function.runs() as u64).sum();
        let functions: BTreeSet<_> =
            (0..trace.events.len() as u32).map(|it| recording.function_index(it)).collect();
        let processes: BTreeSet<_> = trace.threads.iter().map(|it| it.process_id).collect();
        let threads = trace.threads.iter().enumerate().map(|(thread, ids)| Thread {
            thread,
            pid: ids.process_id,
            tid: ids.thread_id,
            events: grammar.sequence_length(thread),
        });
        let (exit_code, signal) = match trace.ending {
            Ending::Exit(code) => (Some(code), None),
            Ending::Signal(signal) => (None, Some(signal)),
        };
        Self {
            schema: 1,
            events: grammar.length(),
            entries: grammar.length() - paths,
            paths,
            distinct_events: trace.events.len(),
            functions: functions.len(),
            rules: grammar.rule_count(),
            symbols: grammar.symbol_count(),
            grammars: trace.grammars,
            file_bytes: trace.file_bytes,
            grammar_bytes: trace.file_bytes - trace.map_bytes,
            map_bytes: trace.map_bytes,
            exit_code,
            signal,
            processes: processes.len(),
            threads: threads.collect(),
            incomplete: &program.incomplete,
        }
    }

    pub fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut row = |name: &str, figure: u64, remark: String| {
            writeln!(out, "{}", format!("{name:<16}{:>15}  {remark}", thousands(figure)).trim_end())
        };
        let (paths, entries) = (thousands(self.paths), thousands(self.entries));
        row("Events", self.events, format!("{paths} paths and {entries} function entries"))?;
        let functions = counted(self.functions as u64, "function");
        row("Distinct events", self.distinct_events as u64, format!("in {functions}"))?;
        let grammars = counted(self.grammars as u64, "grammar");
        row("Rules", self.rules as u64, format!("in {grammars}"))?;
        row("Symbols", self.symbols as u64, String::new())?;
        let ratio = 4.0 * self.events as f64 / self.grammar_bytes as f64;
        row(
            "Grammar bytes",
            self.grammar_bytes,
            format!("{ratio:.1} to 1 against 4 bytes an event"),
        )?;
        row("Path map bytes", self.map_bytes, String::new())?;
        row("File bytes", self.file_bytes, String::new())?;
        let noun = if self.processes == 1 { "process" } else { "processes" };
        row("Threads", self.threads.len() as u64, format!("in {} {noun}", self.processes))?;
        if let Some(code) = self.exit_code {
            writeln!(out, "\nThe program exited with status {code}.")?;
        } else if let Some(signal) = self.signal {
            let name = signal_hook::low_level::signal_name(signal.into());
            writeln!(out, "\nThe program was killed by {}.", name.unwrap_or("a signal"))?;
        }
        writeln!(out, "\nthread      pid      tid           events")?;
        for Thread { thread, pid, tid, events } in self.threads.iter().take(MOST_THREADS_LISTED) {
            writeln!(out, "{thread:>6} {pid:>8} {tid:>8} {:>16}", thousands(*events))?;
        }
        match self.threads.len().saturating_sub(MOST_THREADS_LISTED) {
            0 => Ok(()),
            more => {
                writeln!(out, "and {} more; --format json lists them all", thousands(more as u64))
            }
        }
    }
}
