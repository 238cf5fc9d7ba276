//! `mode=sample`: charges each sample to the path that was in progress, once that path ends.
//!
//! No signal is involved, so nothing is interrupted, no handler is taken from the program and a
//! thread may block what it likes. A due sample only rings the thread's bell (see
//! [`pathprof_abi::sample`]), and the thread comes here from its next function entry or path end.
//!
//! This is an archive member of its own, so that a program that only counts does not link it.
#![no_std]

mod hub;
mod perf;
mod thread;
mod ticker;
mod x86_64;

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

use core::ptr::from_ref;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicU64};

use pathprof_abi::sample::{Addition, Batch, ENTRY, Outcome, Visit};
use pathprof_abi::symbol;
use pathprof_sampling::settings::Event;

use self::hub::Hub;
use self::thread::Thread;

/// The bell of threads that have not been here yet.
#[unsafe(export_name = symbol!(sample_unwatched))]
static UNWATCHED: AtomicU64 = AtomicU64::new(0);
/// The bell of threads that cannot be sampled.
static SILENT: AtomicU64 = AtomicU64::new(u64::MAX);

/// Set when this copy's code may be about to be unmapped.
static IS_FINISHED: AtomicBool = AtomicBool::new(false);

/// Each sampled module lists this as a constructor.
#[unsafe(export_name = symbol!(sample_start))]
extern "C" fn start() {
    if hub::get().is_none() {
        environment::read_settings();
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
        store(hub, Addition { taken: hub.take_unseen_samples(), ..Addition::default() });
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

fn store(hub: &Hub, mut addition: Addition) {
    unsafe extern "C" {
        #[link_name = symbol!(sample_store)]
        safe fn add_to_profile(addition: &Addition);
    }
    if addition.taken > 0 || addition.charged > 0 {
        addition.event.iter_mut().zip(hub.event.name().bytes()).for_each(|(to, byte)| *to = byte);
        addition.period = hub.period;
        add_to_profile(&addition);
    }
}

extern "C" fn visit(visit: &Visit) {
    // Code that runs before the constructors keeps coming here, and is not sampled.
    let Some(hub) = hub::get() else { return };
    let blocked_before = sys::block_signals();
    let outcome = find_thread(hub, visit).map(|thread| attend(hub, thread, visit));
    sys::swap_signal_mask(blocked_before);
    if let Some((observer, outcome)) = hub.observer.zip(outcome) {
        x86_64::keeping_vectors(&mut || (observer.visited)(&outcome));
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
        x86_64::keeping_vectors(&mut || fresh = (observer.taken)(samples));
    }

    let (mut charged, mut function_key) = (Batch::default(), 0);
    let mut addition = Addition { taken: samples, path: visit.path, ..Addition::default() };
    if visit.function == ENTRY {
        own.held.enter(visit.position, fresh);
    } else {
        charged = own.held.end_path(visit.position, fresh);
        // SAFETY: the pass wrote the build and then one key for each function.
        let (build, key) =
            unsafe { (*visit.module, *visit.module.offset(1 + visit.function as isize)) };
        (addition.build, addition.function) = (build, visit.function as u32);
        addition.charged = charged.samples;
        function_key = key;
    }
    if hub.event == Event::Time {
        hub.process.samples.fetch_add(samples, Relaxed);
    }
    store(hub, addition);

    own.quiet = own.held.limit();
    // It fails if the bell has rung again meanwhile, and then it should stay so.
    let _ = thread.bell().compare_exchange(u64::MAX, own.quiet, Relaxed, Relaxed);
    let (bell, quiet, due) = (from_ref(thread.bell()), own.quiet, own.schedule.due());
    Outcome { charged, function_key, path: visit.path, bell, quiet, due }
}

/// Tells the user why there will be no samples.
fn warn(parts: &[&[u8]]) {
    let blocked_before = sys::block_signals();
    text::warn(parts);
    sys::swap_signal_mask(blocked_before);
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    arch::trap()
}
