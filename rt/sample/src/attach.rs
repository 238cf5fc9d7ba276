//! Starts sampling a thread, and turns its raised flag into a number of samples.

use core::sync::atomic::Ordering::Relaxed;

use pathprof_sampling::Schedule;
use pathprof_sampling::settings::Event;
use rt_core::sys;
use rt_core::text::warn;

use crate::sampler::{SharedSampler, this_copy};
use crate::thread::{Private, SampledThread};
use crate::{perf, ticker};

/// The calling thread's state, which another copy of the runtime may have made already.
pub fn this_thread(sampler: &'static SharedSampler) -> Option<&'static SampledThread> {
    let (threads, id) = (&sampler.process().threads, sys::thread_id());
    let (thread, is_new) = sampler.process().lock.with(|(), _| {
        sampler.begin_process();
        if let Some(thread) = threads.find(id) {
            // A copy attaches a thread once, so a second time means that the id was reused.
            return Some((thread, thread.attached_by.load(Relaxed) == this_copy()));
        }
        Some((threads.reuse(id).or_else(|| threads.add(id, SampledThread::map()?))?, true))
    })?;
    if is_new {
        begin(sampler, thread, id);
    }
    Some(thread)
}

/// Starts afresh in a forked child. A child of `vfork` must leave its parent's state alone.
pub fn if_current(
    sampler: &'static SharedSampler,
    thread: &'static SampledThread,
) -> Option<&'static SampledThread> {
    let (threads, id) = (&sampler.process().threads, sys::thread_id());
    if thread.id.load(Relaxed) == 0 {
        sampler.process().lock.with(|(), _| {
            sampler.begin_process();
            threads.add(id, thread)
        });
        begin(sampler, thread, id);
    }
    (thread.id.load(Relaxed) == id).then_some(thread)
}

fn begin(sampler: &'static SharedSampler, thread: &SampledThread, id: u32) {
    // SAFETY: it is the calling thread's, and signals are blocked.
    let own = unsafe { &mut *thread.own.get() };
    sampler.process().attached.fetch_add(1, Relaxed);
    thread.id.store(id, Relaxed);
    thread.attached_by.store(this_copy(), Relaxed);
    thread.ticks.store(0, Relaxed);
    thread.doubtful_ticks.store(0, Relaxed);
    own.pending.clear();
    own.spent_system_time = 0;
    own.lowered = u64::MAX;
    connect(sampler, thread, own);
}

/// Arranges for the flag to be raised, by perf if it may and otherwise by the ticker.
fn connect(sampler: &'static SharedSampler, thread: &SampledThread, own: &mut Private) {
    let opened = own.event.open(&sampler.settings, &sampler.descriptors, thread.ring());
    thread.flag().store(u64::MAX, Relaxed);
    let now = own.event.read(sampler.settings.event);
    own.schedule = Schedule::new(sampler.settings.periods(), now);
    let uses_ticker = opened.is_err() && sampler.settings.event == Event::Time;
    thread.uses_ticker.store(uses_ticker, Relaxed);
    match opened {
        Ok(()) => own.event.arm(&sampler.settings, own.schedule.due().saturating_sub(now)),
        Err(_) if uses_ticker => ticker::ensure_running(sampler),
        Err(error) => warn(&[
            b"cannot sample ",
            sampler.settings.event.name().as_bytes(),
            b": ",
            perf::describe(error),
            b"; paths are still counted",
        ]),
    }
}

/// The flag was found raised, holding `value`. Says how many samples are due, and how many of them
/// were taken in the kernel.
pub fn take_samples(
    sampler: &'static SharedSampler,
    thread: &SampledThread,
    own: &mut Private,
    value: u64,
    is_after_call: bool,
) -> (u64, u64) {
    if thread.uses_ticker.load(Relaxed) {
        ticker::ensure_running(sampler);
        // A thread that had only just woken was not running, and so was not preempted.
        let (_, preemptions) = sys::context_switches();
        let preempted =
            preemptions.wrapping_sub(core::mem::replace(&mut own.preemptions, preemptions));
        let ticks =
            thread.ticks.swap(0, Relaxed) + thread.doubtful_ticks.swap(0, Relaxed).min(preempted);
        let samples = own.schedule.accept_ticks(ticks, own.event.read(sampler.settings.event));
        return (
            samples,
            estimate_in_kernel(
                own,
                sampler.settings.period,
                if is_after_call { samples } else { 0 },
            ),
        );
    }
    let (records, in_kernel) = own.event.consume(thread.ring(), value);
    let is_lost = own.event.check_lost(&sampler.descriptors);
    let now = own.event.read(sampler.settings.event);
    let samples = if own.event.is_free_running() && sampler.settings.event == Event::Time {
        own.schedule.accept_ticks(records, now)
    } else {
        own.schedule.reach(now).min(own.event.most_samples(sampler.settings.event, records))
    };
    if is_lost {
        connect(sampler, thread, own);
    } else {
        own.event.arm(&sampler.settings, own.schedule.due().saturating_sub(now));
    }
    (samples, (samples * in_kernel + records / 2) / records.max(1))
}

/// The ticker cannot see where a thread is, so recent system time is spent on the calls' samples.
fn estimate_in_kernel(own: &mut Private, period: u64, samples: u64) -> u64 {
    /// The kernel accounts for system time once a tick, and its longest tick is this.
    const TICK: u64 = sys::SECOND / 100;
    let now = sys::system_time();
    let in_kernel = samples.min(now.saturating_sub(own.spent_system_time) / period.max(1));
    own.spent_system_time =
        (own.spent_system_time + in_kernel * period).max(now.saturating_sub(TICK + period));
    in_kernel
}
