//! Each thread's bell and state. They are never unmapped, and pass to a new thread when theirs ends.
//!
//! ```text
//! no access | perf's control page, which holds the bell | perf's records | Thread
//! ```
//!
//! A forked child does not inherit a perf mapping, yet its code reads the bell. So the last page is
//! mapped as a stack, which the kernel grows down over the hole with zeros: a bell that has rung.
//! The first page is there because a stack may not grow close to accessible memory.

use core::cell::UnsafeCell;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicU64, AtomicUsize};

use pathprof_sampling::settings::Event;
use pathprof_sampling::{Held, Schedule};

use super::hub::Hub;
use super::perf::{self, Counter};
use super::ticker;
use crate::lock::Lock;
use crate::sys::{self, PAGE};

const MOST_THREADS: usize = 1 << 15;
/// How many earlier threads a new one checks for having ended.
const SEARCH: usize = 4;

/// Wiped in a forked child.
#[repr(C)]
pub struct Thread {
    /// 0 in a forked child, until it has come here.
    id: AtomicU32,
    pub uses_ticker: AtomicBool,
    /// How often the ticker has found it running since its last visit.
    pub ticks: AtomicU64,
    /// How often it was ready to run instead, as it is when the ticker has taken its core.
    pub doubtful_ticks: AtomicU64,
    /// Its CPU time when the ticker last looked.
    pub last_seen: AtomicU64,
    /// Which copy of the runtime attached it.
    attached_by: AtomicUsize,
    pub own: UnsafeCell<Own>,
}

/// What only the thread itself touches.
#[repr(C)]
pub struct Own {
    /// What the bell holds until it rings.
    pub quiet: u64,
    pub schedule: Schedule,
    pub held: Held,
    counter: Counter,
    /// How often it had been preempted at its last tick.
    preemptions: u64,
}

const _: () = assert!(size_of::<Thread>() <= PAGE);

#[repr(C)]
pub struct Threads {
    /// Where the next search for an ended thread starts.
    cursor: Lock<usize>,
    attached: AtomicU64,
    len: AtomicUsize,
    /// Apart from the threads, so that a search does not touch a page for each.
    ids: [AtomicU32; MOST_THREADS],
    threads: [AtomicPtr<Thread>; MOST_THREADS],
}

impl Threads {
    /// How many there have ever been.
    pub fn attached(&self) -> u64 {
        self.attached.load(Relaxed)
    }

    /// Some may have ended.
    pub fn iter(&self) -> impl Iterator<Item = (u32, &'static Thread)> {
        let slots = self.ids.iter().zip(&self.threads).take(self.len.load(Acquire));
        // SAFETY: each slot below `len` points to a thread's page.
        slots.map(|(id, thread)| (id.load(Relaxed), unsafe { &*thread.load(Relaxed) }))
    }

    fn push(&self, id: u32, thread: &'static Thread) -> Option<&'static Thread> {
        let len = self.len.load(Relaxed);
        self.ids.get(len)?.store(id, Relaxed);
        self.threads.get(len)?.store(core::ptr::from_ref(thread).cast_mut(), Relaxed);
        self.len.store(len + 1, Release);
        Some(thread)
    }

    fn reuse(&self, cursor: &mut usize, id: u32) -> Option<&'static Thread> {
        let len = self.len.load(Relaxed);
        for _ in 0..SEARCH.min(len) {
            *cursor = if *cursor + 1 < len { *cursor + 1 } else { 0 };
            let (earlier, thread) = self.iter().nth(*cursor)?;
            if sys::has_ended(earlier) {
                self.ids.get(*cursor)?.store(id, Relaxed);
                return Some(thread);
            }
        }
        None
    }
}

/// Tells this copy of the runtime from the others.
pub fn this_copy() -> usize {
    &raw const super::UNWATCHED as usize
}

impl Thread {
    /// The calling thread's state, which another copy of the runtime may have made already.
    pub fn attach(hub: &'static Hub) -> Option<&'static Self> {
        let (threads, id) = (&hub.process.threads, sys::thread_id());
        let (thread, is_new) = threads.cursor.with(|cursor, _| {
            hub.begin_process();
            if let Some((_, thread)) = threads.iter().find(|&(known, _)| known == id) {
                // A copy attaches a thread once, so a second time means that the id was reused.
                return Some((thread, thread.attached_by.load(Relaxed) == this_copy()));
            }
            Some((threads.reuse(cursor, id).or_else(|| threads.push(id, Self::map()?))?, true))
        })?;
        if is_new {
            thread.begin(hub, id);
        }
        Some(thread)
    }

    fn map() -> Option<&'static Self> {
        let start = sys::map_private(4 * PAGE).ok()? as usize;
        // SAFETY: the pages were mapped just now, and zeros make a valid thread.
        unsafe {
            sys::replace_pages(start, PAGE, libc::PROT_NONE, 0).ok()?;
            sys::replace_pages(start + 3 * PAGE, PAGE, sys::READ_WRITE, libc::MAP_GROWSDOWN)
                .ok()?;
            sys::wipe_on_fork(start + PAGE, 3 * PAGE).ok()?;
            Some(&*((start + 3 * PAGE) as *const Self))
        }
    }

    /// The two pages that perf's mapping replaces.
    fn ring(&self) -> usize {
        core::ptr::from_ref(self).expose_provenance() - 2 * PAGE
    }

    pub fn bell(&self) -> &AtomicU64 {
        // SAFETY: the page is mapped for good.
        unsafe { &*((self.ring() + perf::HEAD) as *const AtomicU64) }
    }

    /// # Safety
    /// It must be what [`Self::bell`] gave.
    pub unsafe fn of_bell(bell: *const AtomicU64) -> &'static Self {
        // SAFETY: this undoes `bell`.
        unsafe { &*((bell.expose_provenance() - perf::HEAD + 2 * PAGE) as *const Self) }
    }

    /// Starts afresh in a forked child. A child of `vfork` must leave its parent's state alone.
    pub fn if_current(&'static self, hub: &'static Hub) -> Option<&'static Self> {
        let (threads, id) = (&hub.process.threads, sys::thread_id());
        if self.id.load(Relaxed) == 0 {
            threads.cursor.with(|_, _| {
                hub.begin_process();
                threads.push(id, self)
            });
            self.begin(hub, id);
        }
        (self.id.load(Relaxed) == id).then_some(self)
    }

    fn begin(&self, hub: &'static Hub, id: u32) {
        // SAFETY: it is the calling thread's, and signals are blocked.
        let own = unsafe { &mut *self.own.get() };
        hub.process.threads.attached.fetch_add(1, Relaxed);
        self.id.store(id, Relaxed);
        self.attached_by.store(this_copy(), Relaxed);
        self.ticks.store(0, Relaxed);
        self.doubtful_ticks.store(0, Relaxed);
        own.held.clear();
        own.quiet = u64::MAX;
        self.connect(own, hub);
    }

    /// Arranges for the bell to be rung, by perf if it may and otherwise by the ticker.
    fn connect(&self, own: &mut Own, hub: &'static Hub) {
        let opened = own.counter.open(hub, self.ring());
        self.bell().store(u64::MAX, Relaxed);
        let now = own.counter.read(hub);
        own.schedule = Schedule::new(hub.periods(), now);
        let uses_ticker = opened.is_err() && hub.event == Event::Time;
        self.uses_ticker.store(uses_ticker, Relaxed);
        match opened {
            Ok(()) => own.counter.arm(hub, own.schedule.due().saturating_sub(now)),
            Err(_) if uses_ticker => ticker::ensure_running(hub),
            Err(error) => super::warn(&[
                b"cannot sample ",
                hub.event.name().as_bytes(),
                b": ",
                perf::describe(error),
                b"; paths are still counted",
            ]),
        }
    }

    /// The bell was found rung, holding `value`. Says how many samples are due.
    pub fn take_samples(&self, own: &mut Own, hub: &'static Hub, value: u64) -> u64 {
        if self.uses_ticker.load(Relaxed) {
            ticker::ensure_running(hub);
            // A thread that had only just woken was not running, and so was not preempted.
            let (_, preemptions) = sys::context_switches();
            let preempted =
                preemptions.wrapping_sub(core::mem::replace(&mut own.preemptions, preemptions));
            let ticks =
                self.ticks.swap(0, Relaxed) + self.doubtful_ticks.swap(0, Relaxed).min(preempted);
            return own.schedule.accept_ticks(ticks, own.counter.read(hub));
        }
        let records = own.counter.consume(self.ring(), value);
        let is_lost = own.counter.check_lost(hub);
        let now = own.counter.read(hub);
        let samples = if own.counter.is_free_running() && hub.event == Event::Time {
            own.schedule.accept_ticks(records, now)
        } else {
            own.schedule.reach(now)
        };
        if is_lost {
            self.connect(own, hub);
        } else {
            own.counter.arm(hub, own.schedule.due().saturating_sub(now));
        }
        samples
    }
}
