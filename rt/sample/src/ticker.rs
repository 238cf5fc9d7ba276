//! Raises sample flags where perf cannot: a thread that wakes each period and sees which others are running.
//!
//! The C library does not know of it, so the program stays single-threaded in the library's eyes.
//! It blocks every signal, holds none of the program's descriptors, and ends when all are idle.

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};

use rt_core::sys::{self, SECOND};
use rt_core::text::warn;
use rt_core::{arch, syscall, thread};

use crate::sampler::{IS_FINISHED, SharedSampler, this_copy};

/// A thread with its own copy of the descriptor table, whose id the kernel keeps in a word of ours.
const CLONE_FLAGS: i32 = libc::CLONE_VM
    | libc::CLONE_FS
    | libc::CLONE_SIGHAND
    | libc::CLONE_THREAD
    | libc::CLONE_SYSVSEM
    | libc::CLONE_PARENT_SETTID
    | libc::CLONE_CHILD_CLEARTID;
const IDLE_LIMIT: u64 = SECOND;
/// With very many threads it looks less often, so as to use no more than this part of a core.
const MOST_LOAD: u64 = 10;

/// Call it with signals blocked, which the new thread inherits.
pub fn ensure_running(sampler: &'static SharedSampler) {
    let ticker = &sampler.process().ticker;
    if ticker.copy.load(SeqCst) != 0
        || IS_FINISHED.load(Relaxed)
        || ticker.copy.compare_exchange(0, this_copy(), SeqCst, Relaxed).is_err()
    {
        return;
    }
    while let id @ 1.. = ticker.id.load(Acquire) {
        sys::wait_while(&ticker.id, id, SECOND);
    }
    ticker.should_stop.store(0, Relaxed);
    let stack_end = ticker.stack.get().wrapping_add(1).cast();
    // SAFETY: the last ticker has left the stack, and `run` uses no thread-local storage.
    if unsafe { arch::start_thread(CLONE_FLAGS, stack_end, &ticker.id, run, sampler) } < 0 {
        warn(&[b"cannot sample time: neither perf_event_open nor a new thread is allowed"]);
    }
}

/// Stops the ticker if it runs this copy's code. Another copy then starts its own.
pub fn retire(sampler: &SharedSampler) {
    let ticker = &sampler.process().ticker;
    if ticker.copy.load(Acquire) == this_copy() {
        ticker.should_stop.store(1, Release);
        sys::wake_one(&ticker.should_stop);
        // Another copy's ticker may take its place at once, so wait only for this one.
        let id = ticker.id.load(Acquire);
        while id != 0 && ticker.id.load(Acquire) == id {
            sys::wait_while(&ticker.id, id, 50_000);
        }
    }
}

extern "C" fn run(sampler: &SharedSampler) {
    let ticker = &sampler.process().ticker;
    sys::swap_signal_mask(u64::MAX);
    become_unobtrusive();
    let (mut periods, earlier_time) = (sampler.settings.periods(), ticker.cpu_time.load(Relaxed));
    let now = || sys::read_clock(libc::CLOCK_MONOTONIC).unwrap_or(0);
    let (mut next, mut last_busy) = (now(), now());
    while ticker.should_stop.load(Acquire) == 0
        && next < last_busy + IDLE_LIMIT.max(2 * sampler.settings.period)
    {
        let before = ticker.cpu_time.load(Relaxed);
        let used = earlier_time + sys::read_clock(libc::CLOCK_THREAD_CPUTIME_ID).unwrap_or(0);
        ticker.cpu_time.store(used, Relaxed);
        next = (next
            + periods
                .draw()
                .max(MOST_LOAD * (used - before))
                .min(2 * sampler.settings.period + IDLE_LIMIT / 10))
        .max(now());
        sys::wait_while(&ticker.should_stop, 0, next.saturating_sub(now()));
        if tick(sampler) {
            last_busy = next;
        }
    }
    // Whichever thread next runs instrumented code then starts a new ticker.
    ticker.copy.store(0, SeqCst);
    let threads =
        sampler.process().threads.iter().filter(|(_, thread)| thread.uses_ticker.load(Relaxed));
    threads.for_each(|(_, thread)| thread.flag().store(0, SeqCst));
}

/// Returns whether any thread has run since the last tick.
fn tick(sampler: &SharedSampler) -> bool {
    let mut any_ran = false;
    for (id, thread) in sampler.process().threads.iter() {
        let read = || sys::read_clock(thread::cpu_clock(id)).ok();
        let Some(used) = thread.uses_ticker.load(Relaxed).then(read).flatten() else { continue };
        if thread.last_seen.swap(used, Relaxed) != used {
            any_ran = true;
            // If its clock stands still, it is blocked, or else this ticker has taken its core.
            let ticks = match read() != Some(used) {
                true => &thread.ticks,
                false if is_runnable(id) => &thread.doubtful_ticks,
                false => continue,
            };
            ticks.fetch_add(1, Relaxed);
            thread.flag().store(0, Release);
        }
    }
    any_ran
}

/// Without /proc it says yes.
fn is_runnable(id: u32) -> bool {
    // The kernel takes no leading zeros, but any number of slashes.
    let mut path = *b"/proc/self/task/////////////stat\0";
    let mut rest = id;
    for digit in path[..27].iter_mut().rev().take(10) {
        if rest > 0 {
            (*digit, rest) = (b'0' + (rest % 10) as u8, rest / 10);
        }
    }
    let path = core::ffi::CStr::from_bytes_until_nul(&path).unwrap_or_default();
    let Ok(file) = sys::open(path, libc::O_RDONLY) else { return true };
    // "ID (NAME) STATE ", where the name has at most 15 bytes of any kind.
    let mut line = [0; 32];
    let _ = file.read_at(&mut line, 0);
    file.close();
    let name_end = line.iter().rposition(|&byte| byte == b')');
    name_end.and_then(|end| line.get(end + 2)).is_none_or(|&state| state == b'R')
}

fn become_unobtrusive() {
    /// `sched_attr`, asking for the shortest slice: from Linux 6.12 that preempts busy threads.
    static SHORT_SLICE: [u64; 6] = [48, 0x08, 0, 100_000, 0, 0];
    /// `capset`'s header, then no capabilities. `setuid` in the program does not reach this thread.
    static NO_CAPABILITIES: [u32; 8] = [0x2008_0522, 0, 0, 0, 0, 0, 0, 0];
    // SAFETY: each call changes only this thread, which has its own copy of the descriptor table.
    unsafe {
        if syscall!(SYS_close_range, 0, u32::MAX, 0).is_err() {
            (0..sys::descriptor_limit().min(1 << 16)).for_each(|fd| sys::Fd(fd as usize).close());
        }
        let _ = syscall!(SYS_prctl, libc::PR_SET_NAME, c"pathprof-ticker".as_ptr());
        let _ = syscall!(SYS_prctl, libc::PR_SET_TIMERSLACK, 1);
        let mut attributes = SHORT_SLICE;
        // Keep the nice value, which the call reports as 20 less it.
        let priority = syscall!(SYS_getpriority, libc::PRIO_PROCESS, 0).unwrap_or(20);
        attributes[2] = u64::from((20 - priority as i32) as u32);
        let _ = syscall!(SYS_sched_setattr, 0, attributes.as_ptr(), 0);
        let _ = syscall!(SYS_capset, NO_CAPABILITIES.as_ptr(), NO_CAPABILITIES.as_ptr().add(2));
    }
}
