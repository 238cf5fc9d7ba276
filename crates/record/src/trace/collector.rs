//! Empties the threads' rings, and frees those whose threads have ended.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering::{Acquire, Relaxed, SeqCst};
use std::sync::mpsc::SyncSender;
use std::time::{Duration, Instant};

use pathprof_abi::trace::{self, Channel, Event, MAX_THREADS, Owner, RING_WORDS};
use pathprof_profile::counts::Loss;
use pathprof_profile::trace::Thread;
use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};

use super::catalogue::Catalogue;
use super::channel;

const LONGEST_SLEEP: Duration = Duration::from_millis(10);
const SWEEP_INTERVAL: Duration = Duration::from_millis(50);

/// A thread's name in the grammars, and its next terminals.
pub type Batch = (usize, Vec<u32>);

pub struct Collector {
    channel: &'static Channel,
    batches: SyncSender<Batch>,
    /// By ring.
    streams: Vec<Stream>,
    last_sweep: Instant,
    pub collected: Collected,
}

#[derive(Default)]
pub struct Collected {
    pub catalogue: Catalogue,
    /// By name, each with its place in the order in which threads began.
    pub threads: Vec<(u32, Thread)>,
    pub events: u64,
    pub losses: BTreeSet<Loss>,
}

#[derive(Clone, Default)]
struct Stream {
    /// The thread's name, once it has had an event.
    name: Option<usize>,
    last_word: u64,
}

impl Collector {
    pub fn new(channel: &'static Channel, batches: SyncSender<Batch>) -> Self {
        let (streams, last_sweep) = (vec![Stream::default(); MAX_THREADS], Instant::now());
        Self { channel, batches, streams, last_sweep, collected: Collected::default() }
    }

    fn rings_used(&self) -> usize {
        MAX_THREADS.min(self.channel.rings_used.load(Acquire) as usize)
    }

    /// Empties every ring once. If there was little in them, waits a moment for more.
    pub fn collect(&mut self) {
        let channel = self.channel;
        if self.last_sweep.elapsed() > SWEEP_INTERVAL || channel.wants_sweep.load(Relaxed) != 0 {
            self.sweep();
        }
        let most = (0..self.rings_used()).map(|ring| self.drain(ring)).max();
        if most.unwrap_or(0) < RING_WORDS / 2 {
            channel.recorder_sleeps.store(1, SeqCst);
            if !channel.rings[..self.rings_used()].iter().any(|ring| ring.is_crowded()) {
                channel::sleep_while_set(&channel.recorder_sleeps, LONGEST_SLEEP);
            }
            channel.recorder_sleeps.store(0, SeqCst);
        }
    }

    /// Takes what is left in the rings.
    pub fn finish(mut self) -> Collected {
        for ring in 0..self.rings_used() {
            self.drain(ring);
        }
        if self.channel.overflowed.load(Relaxed) != 0 {
            self.collected.losses.insert(Loss::TraceOverflowed);
        }
        self.collected
    }

    /// Returns the number of words that it took.
    fn drain(&mut self, index: usize) -> u64 {
        let (channel, ring) = (self.channel, &self.channel.rings[index]);
        let (stream, collected) = (&mut self.streams[index], &mut self.collected);
        let mut terminals = Vec::new();
        let words = ring.drain(|word| {
            let previous = std::mem::replace(&mut stream.last_word, word);
            // A prefix that no main word follows was interrupted, and its event comes again.
            if !trace::is_prefix(word) {
                match collected.catalogue.terminal(channel, Event::prefix_of(word, previous), word)
                {
                    Some(terminal) => terminals.push(terminal),
                    None => drop(collected.losses.insert(Loss::TraceOverwritten)),
                }
            }
        });
        channel::wake(&ring.writer_waits);
        if !terminals.is_empty() {
            let name = *stream.name.get_or_insert_with(|| {
                let owner = Owner::unpack(channel.owners[index].load(Relaxed));
                let thread = Thread { process_id: owner.process, thread_id: owner.thread };
                collected.threads.push((ring.serial.load(Relaxed), thread));
                collected.threads.len() - 1
            });
            collected.events += terminals.len() as u64;
            // This blocks while the grammar is behind, which in turn makes the program wait.
            self.batches.send((name, terminals)).expect("the compressor outlives the collector");
        }
        words
    }

    fn sweep(&mut self) {
        let channel = self.channel;
        channel.wants_sweep.store(0, SeqCst);
        for index in 0..self.rings_used() {
            let owner = Owner::unpack(channel.owners[index].load(Acquire));
            let thread = Pid::from_raw(owner.thread as i32).filter(|_| !owner.is_foreign);
            if thread.is_some_and(|thread| test_kill_process(thread) == Err(Errno::SRCH)) {
                self.drain(index);
                channel.rings[index].serial.store(0, SeqCst);
                self.streams[index] = Stream::default();
                channel.owners[index].store(0, SeqCst);
                channel.rings_freed.fetch_add(1, SeqCst);
            }
        }
        channel.sweeps.fetch_add(1, SeqCst);
        self.last_sweep = Instant::now();
    }
}
