//! Gives a thread its ring: the same one in every copy of the runtime, so its events stay in order.

use core::sync::atomic::Ordering::{Acquire, Relaxed, SeqCst};
use core::sync::atomic::{AtomicU32, AtomicU64};

use pathprof_abi::trace::{Channel, MAX_THREADS, Owner, Ring};
use rt_core::{process, sys, thread};

use crate::connection::{Connection, PATIENCE};

/// The thread that has an event.
#[derive(Clone, Copy)]
pub struct Caller {
    /// Holds its [`Ticket`] in one piece, as a signal handler may replace it. It starts as 0.
    word: &'static AtomicU64,
    /// The thread's id if others may use the same word, and then it must match the ring's. Else 0.
    id: u64,
}

impl Caller {
    /// The threads of a library that has no thread-local word share a table of them.
    #[inline(always)]
    pub fn current() -> Self {
        static WORDS: [AtomicU64; 2 * MAX_THREADS] = [const { AtomicU64::new(0) }; _];
        if let Some(word) = thread::word() {
            return Self { word, id: 0 };
        }
        let id = u64::from(thread::id());
        Self { word: &WORDS[id as usize % WORDS.len()], id }
    }
}

#[derive(Clone, Copy)]
struct Ticket {
    /// Differs from the ring's if that was freed, which can happen to one that a child of `vfork`
    /// claimed with its parent's thread-local word.
    serial: u32,
    /// Differs from the connection's after a fork.
    generation: u16,
    ring: u16,
}

const REFUSED: u16 = u16::MAX;

impl Ticket {
    fn pack(self) -> u64 {
        u64::from(self.serial) << 32 | u64::from(self.generation) << 16 | u64::from(self.ring)
    }

    #[inline(always)]
    fn unpack(word: u64) -> Self {
        Self { serial: (word >> 32) as u32, generation: (word >> 16) as u16, ring: word as u16 }
    }
}

#[inline(always)]
fn current_ticket(connection: Connection, caller: Caller) -> Option<Ticket> {
    let ticket = Ticket::unpack(caller.word.load(Relaxed));
    let generation = connection.generation.load(Relaxed);
    (generation != 0 && generation == ticket.generation.into()).then_some(ticket)
}

#[inline(always)]
pub fn current_ring(connection: Connection, caller: Caller) -> Option<&'static Ring> {
    let ticket = current_ticket(connection, caller)?;
    let ring = connection.channel.rings.get(usize::from(ticket.ring))?;
    let is_callers = caller.id == 0 || ring.owner_id.load(Relaxed) == caller.id;
    (is_callers && ring.serial.load(Relaxed) == ticket.serial).then_some(ring)
}

pub fn is_refused(connection: Connection, caller: Caller) -> bool {
    current_ticket(connection, caller).is_some_and(|ticket| ticket.ring == REFUSED)
}

/// Call it only under the setup lock.
pub fn attach(connection: Connection, caller: Caller, process: u32) {
    static LAST_GENERATION: AtomicU32 = AtomicU32::new(0);
    if current_ring(connection, caller).is_some() || is_refused(connection, caller) {
        return;
    }
    if connection.generation.load(Relaxed) == 0 {
        let generation = LAST_GENERATION.fetch_add(1, Relaxed) % u32::from(u16::MAX) + 1;
        connection.generation.store(generation, Relaxed);
    }
    let channel = connection.channel;
    let is_foreign = sys::has_ended(channel.recorder_process.load(Relaxed));
    let exec_id = (process::exec_id() >> 32) as u32;
    let me = Owner { process, thread: sys::thread_id(), exec_id, is_foreign }.pack();
    let mut owners = channel.owners.iter().take(channel.rings_used.load(Acquire) as usize);
    let ring = owners
        .position(|owner| owner.load(Acquire) == me)
        .or_else(|| wait_for_ring(connection, me));
    let claimed = ring.and_then(|ring| channel.rings.get(ring));
    match claimed {
        Some(ring) if caller.id != 0 => ring.owner_id.store(caller.id, Relaxed),
        Some(_) => {}
        None => channel.overflowed.store(1, Relaxed),
    }
    let ticket = Ticket {
        serial: claimed.map_or(0, |ring| ring.serial.load(Relaxed)),
        generation: connection.generation.load(Relaxed) as u16,
        ring: ring.map_or(REFUSED, |ring| ring as u16),
    };
    caller.word.store(ticket.pack(), Relaxed);
}

/// Gives up only when a whole sweep by the recorder has found every owner alive.
fn wait_for_ring(connection: Connection, me: u64) -> Option<usize> {
    let channel = connection.channel;
    loop {
        let (freed, sweeps) = (channel.rings_freed.load(SeqCst), channel.sweeps.load(SeqCst));
        if let Some(ring) = claim(channel, me) {
            return Some(ring);
        }
        while let now = channel.sweeps.load(SeqCst)
            && now.wrapping_sub(sweeps) < 2
            && !connection.is_recorder_gone()
        {
            channel.wants_sweep.store(1, SeqCst);
            connection.wake_recorder();
            sys::wait_while(&channel.sweeps, now, PATIENCE);
        }
        if channel.rings_freed.load(SeqCst) == freed {
            return None;
        }
    }
}

fn claim(channel: &Channel, me: u64) -> Option<usize> {
    let index = channel.owners.iter().position(|owner| {
        owner.load(Relaxed) == 0 && owner.compare_exchange(0, me, SeqCst, Relaxed).is_ok()
    })?;
    channel.rings_used.fetch_max(index as u32 + 1, SeqCst);
    let serial = channel.threads_started.fetch_add(1, Relaxed).wrapping_add(1);
    channel.rings.get(index)?.serial.store(serial, Relaxed);
    Some(index)
}
