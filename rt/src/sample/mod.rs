//! `mode=sample`: charges each sample to the path that was in progress, once that path ends.
//!
//! No signal is involved, so nothing is interrupted, no handler is taken from the program and a
//! thread may block what it likes. A due sample only rings the thread's bell (see
//! [`pathprof_abi::sample`]), and the thread comes here from its next function entry or path end.

mod hub;
mod perf;
mod store;
mod thread;
mod ticker;

use core::ptr::from_ref;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicU64};

use pathprof_abi::sample::{Batch, ENTRY, Outcome, Visit};
use pathprof_abi::symbol;
use pathprof_sampling::settings::Event;

use self::hub::Hub;
use self::thread::Thread;
use crate::{arch, sys};

/// The bell of threads that have not been here yet.
#[unsafe(export_name = symbol!(sample_unwatched))]
static UNWATCHED: AtomicU64 = AtomicU64::new(0);
/// The bell of threads that cannot be sampled.
static SILENT: AtomicU64 = AtomicU64::new(u64::MAX);

/// Set when this copy's code may be about to be unmapped.
static IS_FINISHED: AtomicBool = AtomicBool::new(false);

/// Each sampled module lists this as a constructor, so that counting alone never comes here.
#[unsafe(export_name = symbol!(sample_start))]
extern "C" fn start() {
    if hub::get().is_none() {
        hub::join();
    }
}

/// The matching destructor.
#[unsafe(export_name = symbol!(sample_finish))]
extern "C" fn finish() {
    let Some(hub) = hub::get().filter(|hub| hub.is_usable()) else { return };
    if IS_FINISHED.swap(true, Relaxed) {
        return;
    }
    let is_last = hub.copies.fetch_sub(1, Relaxed) == 1;
    if hub.process.id.load(Relaxed) == sys::process_id() {
        ticker::retire(hub);
        store::add(hub, hub.take_unseen_samples(), None);
    }
    // A library that is loaded again will make a new hub.
    if is_last {
        hub.descriptors.close(None);
    }
}

core::arch::global_asm!(
    concat!(".hidden ", symbol!(sample_unwatched)),
    concat!(".hidden ", symbol!(sample_start)),
    concat!(".hidden ", symbol!(sample_finish)),
);

/// A path that has ended with samples.
struct Charge {
    build: u64,
    function: u32,
    path: u64,
    samples: u64,
}

pub extern "C" fn visit(visit: &Visit) {
    // Code that runs before the constructors keeps coming here, and is not sampled.
    let Some(hub) = hub::get() else { return };
    let blocked_before = sys::block_signals();
    let outcome = find_thread(hub, visit).map(|thread| attend(hub, thread, visit));
    sys::swap_signal_mask(blocked_before);
    if let Some((observer, outcome)) = hub.observer.zip(outcome) {
        arch::keeping_vectors(&mut || (observer.visited)(&outcome));
    }
}

fn find_thread(hub: &'static Hub, visit: &Visit) -> Option<&'static Thread> {
    // SAFETY: the pass gave the address of this thread's word, which always points to a bell.
    let bell = unsafe { &mut *visit.bell };
    if *bell == &raw const UNWATCHED {
        if hub.is_usable() && hub.is_borrowed() {
            return None;
        }
        let thread = hub.is_usable().then(|| Thread::attach(hub)).flatten();
        *bell = from_ref(thread.map_or(&SILENT, Thread::bell));
        return thread;
    }
    if *bell == &raw const SILENT {
        return None;
    }
    // SAFETY: any other bell is a thread's.
    unsafe { Thread::of_bell(*bell) }.if_current(hub)
}

fn attend(hub: &'static Hub, thread: &'static Thread, visit: &Visit) -> Outcome {
    // SAFETY: it is the calling thread's, and signals are blocked.
    let own = unsafe { &mut *thread.own.get() };
    let rung_with = Some(thread.bell().swap(u64::MAX, Relaxed)).filter(|&value| value != own.quiet);
    let samples = rung_with.map_or(0, |value| thread.take_samples(own, hub, value));
    let mut fresh = Batch { samples, ..Batch::default() };
    if let Some(observer) = hub.observer {
        arch::keeping_vectors(&mut || fresh = (observer.taken)(samples));
    }

    let (mut charged, mut charge, mut function_key) = (Batch::default(), None, 0);
    if visit.function == ENTRY {
        own.held.enter(visit.position, fresh);
    } else {
        charged = own.held.end_path(visit.position, fresh);
        // SAFETY: the pass wrote the build and then one key for each function.
        let (build, key) =
            unsafe { (*visit.module, *visit.module.offset(1 + visit.function as isize)) };
        let (function, path) = (visit.function as u32, visit.path);
        charge = Some(Charge { build, function, path, samples: charged.samples });
        function_key = key;
    }
    if hub.event == Event::Time {
        hub.process.samples.fetch_add(samples, Relaxed);
    }
    store::add(hub, samples, charge.filter(|charge| charge.samples > 0));

    own.quiet = own.held.limit();
    // It fails if the bell has rung again meanwhile, and then it should stay so.
    let _ = thread.bell().compare_exchange(u64::MAX, own.quiet, Relaxed, Relaxed);
    let (bell, quiet, due) = (from_ref(thread.bell()), own.quiet, own.schedule.due());
    Outcome { charged, function_key, path: visit.path, bell, quiet, due }
}

/// Tells the user why there will be no samples.
fn warn(parts: &[&[u8]]) {
    crate::lifecycle::with_state(|_, _| crate::text::warn(parts));
}
