//! A lock that blocks signals while it is held, so that no handler can meet it. Zeros are unlocked.

use core::cell::UnsafeCell;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::sys;

const HAS_WAITERS: u32 = 1 << 31;

#[repr(C)]
pub struct Lock<T> {
    /// The id of the holder's process, or 0.
    word: AtomicU32,
    value: UnsafeCell<T>,
}

// SAFETY: the value is reached only by the holder of the lock.
unsafe impl<T> Sync for Lock<T> {}

impl<T> Lock<T> {
    pub const fn new(value: T) -> Self {
        Self { word: AtomicU32::new(0), value: UnsafeCell::new(value) }
    }

    /// Runs `work` with the value and this process's id.
    pub fn with<R>(&self, work: impl FnOnce(&mut T, u32) -> R) -> R {
        sys::without_signals(|| {
            let process = sys::process_id();
            self.acquire(process);
            // SAFETY: this thread holds the lock.
            let result = work(unsafe { &mut *self.value.get() }, process);
            if self.word.swap(0, Release) & HAS_WAITERS != 0 {
                sys::wake_one(&self.word);
            }
            result
        })
    }

    fn acquire(&self, process: u32) {
        let mut mine = process;
        while let Err(held) = self.word.compare_exchange(0, mine, Acquire, Relaxed) {
            mine |= HAS_WAITERS;
            let waiting = held | HAS_WAITERS;
            let is_marked = self.word.compare_exchange(held, waiting, Relaxed, Relaxed).is_ok();
            if is_marked && sys::wait_while(&self.word, waiting, sys::SECOND) && waiting != mine {
                // A fork that ran no handlers copied the lock without the thread that held it.
                let _ = self.word.compare_exchange(waiting, 0, Relaxed, Relaxed);
            }
        }
    }

    /// For parts of the value that need no lock.
    pub fn unguarded(&self) -> *const T {
        self.value.get()
    }

    /// In a forked child, whichever thread held the lock is gone.
    pub fn release_after_fork(&self) {
        self.word.store(0, Release);
    }
}
