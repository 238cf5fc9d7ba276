//! `mode=trace`: hands each function entry and finished path to `wpp record`.
//!
//! An event costs a few checks and one compare-and-swap in the thread's ring. Whatever needs more,
//! such as the first event of a thread, module or forked child, takes the slow path.
//!
//! This is an archive member of its own, so that a program that only counts does not link it. It
//! keeps the counting runtime's rules, and shares its source for system calls and warnings.
#![no_std]

mod calls;
mod connection;
mod mappings;
mod modules;
mod threads;

#[path = "../../src/arch/x86_64_base.rs"]
mod arch;
#[path = "../../src/environment.rs"]
mod environment;
#[allow(dead_code)]
#[path = "../../src/lock.rs"]
mod lock;
#[allow(dead_code)]
#[path = "../../src/sys.rs"]
mod sys;
#[allow(dead_code)]
#[path = "../../src/text.rs"]
mod text;

use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::SeqCst;

use pathprof_abi::symbol;
use pathprof_abi::trace::{Event, RING_WORDS, Ring, TracedModule};

use crate::lock::Lock;
use connection::Connection;
use threads::Caller;

/// Blocks signals and other threads during the slow path.
static SETUP: Lock<()> = Lock::new(());

extern "C" fn trace_entry(word: Option<&AtomicU64>, module: &TracedModule, function: u64) {
    record(Caller::new(word), module, function as u32, None);
}

extern "C" fn trace_path(
    word: Option<&AtomicU64>,
    module: &TracedModule,
    function: u64,
    path: u64,
) {
    record(Caller::new(word), module, function as u32, Some(path));
}

// Rust cannot make a hidden symbol, and a library must export none of these.
core::arch::global_asm!(
    ".macro pathprof_hidden_name name, function",
    r".globl \name",
    r".hidden \name",
    r".set \name, \function",
    ".endm",
    concat!("pathprof_hidden_name ", symbol!(trace_entry), ", {entry}"),
    concat!("pathprof_hidden_name ", symbol!(trace_path), ", {path}"),
    concat!("pathprof_hidden_name ", symbol!(trace_start), ", {start}"),
    start = sym start,
    entry = sym trace_entry,
    path = sym trace_path,
);

#[inline(always)]
fn record(caller: Caller, module: &TracedModule, function: u32, path: Option<u64>) {
    if let Some(connection) = connection::current()
        && let Some(ring) = threads::current_ring(connection, caller)
        && let Some(module) = modules::index_of(module)
    {
        if send(connection, ring, Event { module, function, path }) {
            return;
        }
    } else if connection::is_off() {
        return;
    }
    record_slowly(caller, module, function, path);
}

#[cold]
#[inline(never)]
fn record_slowly(caller: Caller, module: &TracedModule, function: u32, path: Option<u64>) {
    while !connection::is_off() && !modules::is_refused(module) {
        let connection = connection::current();
        if connection.is_some_and(|connection| threads::is_refused(connection, caller)) {
            return;
        }
        let ring = connection.and_then(|connection| threads::current_ring(connection, caller));
        let (Some(connection), Some(ring), Some(index)) =
            (connection, ring, modules::index_of(module))
        else {
            SETUP.with(|(), process| prepare(caller, module, process));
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
        calls::wait_while_shared(&ring.writer_waits, 1);
        if connection.is_recorder_gone() {
            SETUP.with(|(), _| connection::give_up(b"the recorder has gone"));
        }
    }
}

fn prepare(caller: Caller, module: &TracedModule, process: u32) {
    if let Some(connection) = connection::open() {
        modules::register(connection.channel, module);
        threads::attach(connection, caller, process);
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
    SETUP.with(|(), _| connection::open());
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    arch::trap()
}
