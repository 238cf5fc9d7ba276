//! `mode=sample`: charges each sample to the path that was in progress, once that path ends.
//!
//! No signal is involved, so nothing is interrupted, no handler is taken from the program and a
//! thread may block what it likes. A due sample only raises the thread's sample flag (see
//! [`pathprof_abi::sample`]), and the thread comes here from its next function entry or path end.
//!
//! This is an archive member of its own, so that a program that only counts does not link it.
#![no_std]

mod attach;
mod perf;
mod sampler;
mod thread;
mod ticker;

use core::ptr::from_ref;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

use pathprof_abi::sample::{AT_CALL, Batch, ENTRY, PollOutcome, SampleDelta};
use pathprof_abi::symbol;
use pathprof_sampling::Fresh;
use pathprof_sampling::settings::Event;
use rt_core::arch::{self, PollFrame, preserving_vector_registers};
use rt_core::text::warn;
use rt_core::{entry_point, environment, export, export_thread_word, sys};

use crate::sampler::{IS_FINISHED, SharedSampler};
use crate::thread::SampledThread;

rt_core::thread_word!("0");
entry_point!(sample_poll, poll, PollFrame);
export_thread_word!(sample_word, sample_word_offset);
export!(sample_start = start, sample_finish = finish);

/// The flag of threads that cannot be sampled.
static NEVER_RAISED: AtomicU64 = AtomicU64::new(u64::MAX);

/// Each sampled module lists this as a constructor.
extern "C" fn start() {
    if sampler::get().is_none() {
        rt_core::thread::locate_word();
        environment::read_settings();
        sampler::join();
    }
}

/// The matching destructor.
extern "C" fn finish() {
    let Some(sampler) = sampler::get().filter(|sampler| sampler.is_usable()) else { return };
    if IS_FINISHED.swap(true, Relaxed) {
        return;
    }
    let is_last = sampler.copies.fetch_sub(1, Relaxed) == 1;
    if sampler.process().id.load(Relaxed) == sys::process_id() {
        ticker::retire(sampler);
        store(
            sampler,
            SampleDelta { taken: sampler.take_unseen_samples(), ..SampleDelta::default() },
        );
    }
    if is_last {
        sampler.descriptors.close(None);
    }
}

fn store(sampler: &SharedSampler, mut delta: SampleDelta) {
    unsafe extern "C" {
        #[link_name = symbol!(sample_store)]
        safe fn add_to_profile(delta: &SampleDelta);
    }
    if delta.taken > 0 || delta.charged > 0 {
        delta
            .event
            .iter_mut()
            .zip(sampler.settings.event.name().bytes())
            .for_each(|(to, byte)| *to = byte);
        delta.period = sampler.settings.period;
        add_to_profile(&delta);
    }
}

extern "C" fn poll(frame: &PollFrame) {
    // Code that runs before the constructors keeps coming here, and is not sampled.
    let Some(sampler) = sampler::get() else { return };
    // In a library that has no word, every poll comes here.
    if rt_core::thread::word().is_none()
        && (!sampler.is_usable()
            || listed_thread(sampler).is_some_and(|at| frame.position < at.flag().load(Relaxed)))
    {
        return;
    }
    let outcome = sys::without_signals(|| {
        find_thread(sampler).map(|thread| handle_poll(sampler, thread, frame))
    });
    if let Some((observer, outcome)) = sampler.observer.zip(outcome) {
        preserving_vector_registers(&mut || (observer.polled)(&outcome));
    }
}

fn listed_thread(sampler: &SharedSampler) -> Option<&'static SampledThread> {
    sampler.process().threads.find(rt_core::thread::id())
}

fn find_thread(sampler: &'static SharedSampler) -> Option<&'static SampledThread> {
    let origin = arch::thread_pointer().wrapping_add_signed(arch::ZERO_WORD_OFFSET);
    let word = rt_core::thread::word();
    let known = match word.map(|word| origin.wrapping_add(word.load(Relaxed) as usize)) {
        None => listed_thread(sampler),
        Some(flag) if flag == origin => None,
        Some(flag) if flag == &raw const NEVER_RAISED as usize => return None,
        // SAFETY: any other flag is a thread's.
        Some(flag) => Some(unsafe { SampledThread::of_flag(flag as *const AtomicU64) }),
    };
    if let Some(thread) = known {
        return attach::if_current(sampler, thread);
    }
    if sampler.is_usable() && sampler.is_borrowed() {
        return None;
    }
    let thread = sampler.is_usable().then(|| attach::this_thread(sampler)).flatten();
    if thread.is_none() && sampler.is_usable() {
        warn(&[b"some threads are not sampled: out of memory, or over 32,768 are alive"]);
    }
    let flag = from_ref(thread.map_or(&NEVER_RAISED, SampledThread::flag)) as usize;
    word.inspect(|word| word.store(flag.wrapping_sub(origin) as u64, Relaxed));
    thread
}

fn handle_poll(
    sampler: &'static SharedSampler,
    thread: &'static SampledThread,
    frame: &PollFrame,
) -> PollOutcome {
    // SAFETY: it is the calling thread's, and signals are blocked.
    let own = unsafe { &mut *thread.own.get() };
    let raised_to =
        Some(thread.flag().swap(u64::MAX, Relaxed)).filter(|&value| value != own.lowered);
    let is_after_call = frame.function == AT_CALL && frame.path != 0;
    let (samples, in_kernel) = raised_to
        .map_or((0, 0), |value| attach::take_samples(sampler, thread, own, value, is_after_call));
    let mut fresh = Fresh { batch: Batch { samples, ..Batch::default() }, in_kernel };
    if let Some(observer) = sampler.observer {
        preserving_vector_registers(&mut || fresh.batch = (observer.taken)(samples));
        fresh.in_kernel = in_kernel.min(fresh.batch.samples);
    }

    let (mut charged, mut function_key) = (Batch::default(), 0);
    let mut delta = SampleDelta { taken: samples, path: frame.path, ..SampleDelta::default() };
    match frame.function {
        ENTRY => own.pending.enter(frame.position, fresh),
        AT_CALL => own.pending.settle(frame.position, frame.path as u32, fresh),
        function => {
            (delta.function, delta.node) = (function as u32, (function >> 32) as u32);
            // SAFETY: the pass wrote the build and then one key for each function.
            unsafe {
                (delta.build, function_key) =
                    (*frame.keys, *frame.keys.add(1 + delta.function as usize))
            };
            charged = own.pending.end_path(frame.position, fresh, |outside, charged| {
                let taken = core::mem::take(&mut delta.taken);
                store(sampler, SampleDelta { outside, charged, taken, ..delta });
            });
        }
    }
    if sampler.settings.event == Event::Time {
        sampler.process().samples.fetch_add(samples, Relaxed);
    }
    store(sampler, delta);

    own.lowered = own.pending.limit();
    // This fails if the flag has been raised again meanwhile, and then it should stay so.
    let _ = thread.flag().compare_exchange(u64::MAX, own.lowered, Relaxed, Relaxed);
    let (flag, lowered, due) = (from_ref(thread.flag()), own.lowered, own.schedule.due());
    PollOutcome { charged, function_key, path: frame.path, flag, lowered, due }
}
