//! Each thread's sample flag and state. They are never unmapped, and pass to a new thread when theirs ends.
//!
//! ```text
//! no access | perf's control page, which holds the flag | perf's records | SampledThread
//! ```
//!
//! A forked child does not inherit a perf mapping, yet its code reads the flag. So the last page is
//! mapped as a stack, which the kernel grows down over the hole with zeros: a flag that is raised.
//! The first page is there because a stack may not grow close to accessible memory.

use core::cell::UnsafeCell;
use core::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, AtomicUsize};

use pathprof_sampling::{PendingSamples, Schedule};
use rt_core::arch::page_size;
use rt_core::{process, sys};

use crate::perf::{self, PerfEvent};

/// Wiped in a forked child.
#[repr(C)]
pub struct SampledThread {
    /// 0 in a forked child, until it has come here.
    pub id: AtomicU32,
    pub uses_ticker: AtomicBool,
    /// How often the ticker has found it running since it last polled.
    pub ticks: AtomicU64,
    /// How often it was ready to run instead, as it is when the ticker has taken its core.
    pub doubtful_ticks: AtomicU64,
    /// Its CPU time when the ticker last looked.
    pub last_seen: AtomicU64,
    /// Which copy of the runtime attached it.
    pub attached_by: AtomicUsize,
    pub own: UnsafeCell<Private>,
}

/// What only the thread itself touches.
#[repr(C)]
pub struct Private {
    /// What the flag holds until it is raised.
    pub lowered: u64,
    pub schedule: Schedule,
    pub pending: PendingSamples,
    pub event: PerfEvent,
    /// How often it had been preempted at its last tick.
    pub preemptions: u64,
    /// How much of its system time has been given to samples, or has lapsed.
    pub spent_system_time: u64,
}

const _: () = assert!(size_of::<SampledThread>() <= 4096, "it fits in the smallest page");

impl SampledThread {
    pub fn map() -> Option<&'static Self> {
        let page = page_size();
        let start = sys::map_private(4 * page).ok()? as usize;
        // SAFETY: the pages were mapped just now, and zeros make a valid thread.
        unsafe {
            sys::replace_pages(start, page, libc::PROT_NONE, 0).ok()?;
            sys::replace_pages(start + 3 * page, page, sys::READ_WRITE, libc::MAP_GROWSDOWN)
                .ok()?;
            process::wipe_on_fork(start + page, 3 * page).ok()?;
            Some(&*((start + 3 * page) as *const Self))
        }
    }

    /// The two pages that perf's mapping replaces.
    pub fn ring(&self) -> usize {
        core::ptr::from_ref(self).expose_provenance() - 2 * page_size()
    }

    pub fn flag(&self) -> &AtomicU64 {
        // SAFETY: the page is mapped for good.
        unsafe { &*((self.ring() + perf::HEAD) as *const AtomicU64) }
    }

    /// # Safety
    /// It must be what [`Self::flag`] gave.
    pub unsafe fn of_flag(flag: *const AtomicU64) -> &'static Self {
        // SAFETY: this undoes `flag`.
        unsafe { &*((flag.expose_provenance() - perf::HEAD + 2 * page_size()) as *const Self) }
    }
}
