//! Runs a program and compresses its events as they come.
//!
//! ```text
//! program's threads -> rings in shared memory -> collector thread -> grammar -> file
//! ```
//!
//! Every stage is bounded and waits for the next, so nothing is dropped and no raw trace is stored.

mod catalogue;
#[allow(unsafe_code)]
mod channel;
mod collector;
mod supervisor;

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};
use std::sync::mpsc;

use anyhow::{Context, Result};
use pathprof_format::trace::Writer;
use pathprof_profile::counts::Loss;
use pathprof_profile::trace::Ending;
use pathprof_sequitur::Builder;
use pathprof_system::launch::{self, Running};

use channel::Receiver;
use collector::{Batch, Collected, Collector};
use supervisor::Supervisor;

/// Enough to keep the program running while the builder works through its look-ahead.
const QUEUED_BATCHES: usize = 128;

pub struct Recorder {
    receiver: Receiver,
}

pub struct Summary {
    pub status: ExitStatus,
    pub events: u64,
    pub threads: usize,
    pub file_bytes: u64,
    pub losses: BTreeSet<Loss>,
}

impl Recorder {
    pub fn new() -> Result<Self> {
        let receiver = Receiver::new().context("cannot make the memory that carries the events")?;
        rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;
        Ok(Self { receiver })
    }

    pub fn start(&self, mut command: Command) -> Result<Running> {
        launch::spawn(command.env(pathprof_abi::trace::VARIABLE, self.receiver.path()))
    }

    /// Returns when the program has ended, even if the trace cannot be written. `progress` is
    /// told the number of events so far.
    pub fn record(
        &self,
        program: Running,
        memory_limit: usize,
        progress: &(dyn Fn(u64) + Sync),
        out: &mut dyn Write,
    ) -> Result<Summary> {
        let (sender, batches) = mpsc::sync_channel(QUEUED_BATCHES);
        let collector = Collector::new(self.receiver.channel(), sender);
        let supervisor = Supervisor { collector, receiver: &self.receiver, progress };
        let (writer, outcome) = std::thread::scope(|scope| {
            let supervisor = scope.spawn(|| supervisor.run(program));
            (compress(batches, memory_limit, out), supervisor.join())
        });
        let (status, collected) =
            outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        let Collected { catalogue, threads, events, losses } = collected;
        let mut writer = writer?;
        catalogue.maps().try_for_each(|map| writer.add_module(&map))?;
        let mut named: Vec<_> = threads.iter().map(|&(_, thread)| thread).enumerate().collect();
        named.sort_by_key(|&(name, _)| threads[name].0);
        let ending = match status.signal() {
            Some(signal) => Ending::Signal(signal as u8),
            None => Ending::Exit(status.code().unwrap_or(0) as u8),
        };
        let file_bytes = writer.finish(catalogue.events, named, ending, &losses)?;
        Ok(Summary { status, events, threads: threads.len(), file_bytes, losses })
    }
}

fn compress<W: Write>(
    batches: mpsc::Receiver<Batch>,
    memory_limit: usize,
    out: W,
) -> io::Result<Writer<W>> {
    let mut writer = Writer::new(out);
    let mut builder = Builder::new(memory_limit, |(grammar, threads)| {
        let (rules, symbols) = (grammar.rule_count(), grammar.symbol_count());
        tracing::debug!(events = grammar.length(), rules, symbols, "closed a grammar");
        if let Ok(Err(error)) = writer.as_mut().map(|it| it.add_grammar(&grammar, &threads)) {
            writer = Err(error);
        }
    });
    batches.iter().for_each(|(thread, terminals)| builder.push(thread, &terminals));
    builder.finish();
    writer
}
