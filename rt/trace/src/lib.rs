//! `mode=trace`: hands each function entry and finished path to `wpp record`.
//!
//! An event costs a few checks and one compare-and-swap in the thread's ring. Whatever needs more,
//! such as the first event of a thread, module or forked child, takes the slow path.
//!
//! This is an archive member of its own, so that a program that only counts does not link it.
#![no_std]

mod connection;
mod modules;
mod threads;

use core::sync::atomic::Ordering::SeqCst;

use pathprof_abi::trace::{Event, RING_WORDS, Ring, TracedModule};
use rt_core::lock::Lock;
use rt_core::{export, sys};

use crate::connection::{Connection, PATIENCE};
use crate::threads::Caller;

rt_core::thread_word!("0");
export!(trace_entry = trace_entry, trace_path = trace_path, trace_start = start);

/// Blocks signals and other threads during the slow path.
static SETUP: Lock<()> = Lock::new(());

extern "C" fn trace_entry(module: &TracedModule, function: u64) {
    record(module, function as u32, None);
}

extern "C" fn trace_path(module: &TracedModule, function: u64, path: u64) {
    record(module, function as u32, Some(path));
}

#[inline(always)]
fn record(module: &TracedModule, function: u32, path: Option<u64>) {
    if let Some(connection) = connection::current()
        && let Some(ring) = threads::current_ring(connection, Caller::current())
        && let Some(module) = modules::index_of(module)
    {
        if send(connection, ring, Event { module, function, path }) {
            return;
        }
    } else if connection::is_off() {
        return;
    }
    record_slowly(module, function, path);
}

#[cold]
#[inline(never)]
fn record_slowly(module: &TracedModule, function: u32, path: Option<u64>) {
    while !connection::is_off() && !modules::is_refused(module) {
        let (connection, caller) = (connection::current(), Caller::current());
        if connection.is_some_and(|connection| threads::is_refused(connection, caller)) {
            return;
        }
        let ring = connection.and_then(|connection| threads::current_ring(connection, caller));
        let (Some(connection), Some(ring), Some(index)) =
            (connection, ring, modules::index_of(module))
        else {
            SETUP.with(|(), process| prepare(module, process));
            continue;
        };
        let event = Event { module: index, function, path };
        if send(connection, ring, event) {
            return;
        }
        // Announced before the second try, so that the recorder cannot make room unnoticed.
        ring.writer_waits.swap(1, SeqCst);
        if send(connection, ring, event) {
            return;
        }
        connection.wake_recorder();
        sys::wait_while(&ring.writer_waits, 1, PATIENCE);
        if connection.is_recorder_gone() {
            SETUP.with(|(), _| connection::give_up(b"the recorder has gone"));
        }
    }
}

fn prepare(module: &TracedModule, process: u32) {
    if let Some(connection) = connection::open() {
        modules::register(connection.channel, module);
        threads::attach(connection, Caller::current(), process);
    }
}

/// Returns false if the ring is full.
#[inline(always)]
fn send(connection: Connection, ring: &Ring, event: Event) -> bool {
    let (prefix, main) = event.pack();
    let position = loop {
        let Some(position) = ring.push(prefix.unwrap_or(main)) else { return false };
        // If a signal handler came between the two words, the recorder ignores the first.
        if prefix.is_none() || ring.put(position + 1, main) {
            break position;
        }
    };
    if position % (RING_WORDS / 4) < 2 && ring.is_crowded() {
        connection.wake_recorder();
    }
    true
}

extern "C" fn start() {
    let _ = connection::SHARED.join();
    SETUP.with(|(), _| connection::open());
}
