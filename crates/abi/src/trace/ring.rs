//! One thread's events on their way to the recorder.
//!
//! A single compare-and-swap both claims a cell and fills it, so a signal handler that interrupts
//! a write, and perhaps never returns, leaves no hole. An empty cell holds the number of the lap
//! that may fill it, so a writer whose position has gone stale fails and looks again.

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use core::sync::atomic::{AtomicU32, AtomicU64};

use super::event::FILLED;

pub const RING_WORDS: u64 = 1 << 14;

#[repr(C, align(128))]
pub struct Ring {
    /// The position of the first empty cell, or an earlier one.
    next_write: AtomicU64,
    /// Which thread of the run owns it, counting from 1; 0 while it is free.
    pub serial: AtomicU32,
    /// A futex that is 1 while the owner waits for room.
    pub writer_waits: AtomicU32,
    /// The owner's id as the C library has it, for libraries that have no thread-local word.
    pub owner_id: AtomicU64,
    _next_cache_line: [AtomicU64; 5],
    next_read: AtomicU64,
    cells: [AtomicU64; RING_WORDS as usize],
}

impl Ring {
    #[inline(always)]
    fn cell(&self, position: u64) -> &AtomicU64 {
        &self.cells[(position % RING_WORDS) as usize]
    }

    /// Writes a word after all earlier ones and returns its position, unless the ring is full.
    #[inline(always)]
    pub fn push(&self, word: u64) -> Option<u64> {
        let mut position = self.next_write.load(Relaxed);
        while !self.put(position, word) {
            let read = self.next_read.load(Acquire);
            if position < read {
                position = read;
            } else if position - read >= RING_WORDS {
                return None;
            } else if self.cell(position).load(Relaxed) != position / RING_WORDS {
                position += 1;
            }
        }
        Some(position)
    }

    /// Writes a word at this very position, if that is still empty and the ring is not full.
    #[inline(always)]
    pub fn put(&self, position: u64, word: u64) -> bool {
        let lap = position / RING_WORDS;
        let is_ours = self.cell(position).compare_exchange(lap, word, Release, Relaxed).is_ok();
        if is_ours {
            self.next_write.store(position + 1, Relaxed);
        }
        is_ours
    }

    /// Whether it is more than half full.
    pub fn is_crowded(&self) -> bool {
        self.next_write.load(Relaxed) > self.next_read.load(SeqCst) + RING_WORDS / 2
    }

    /// Takes every word that was written before the call, and at most a ringful. Only the recorder
    /// may call it.
    #[inline]
    pub fn drain(&self, mut take: impl FnMut(u64)) -> u64 {
        let start = self.next_read.load(Relaxed);
        let mut taken = 0;
        while taken < RING_WORDS {
            let position = start.wrapping_add(taken);
            let word = self.cell(position).load(Acquire);
            if word & FILLED == 0 {
                break;
            }
            take(word);
            self.cell(position).store(position / RING_WORDS + 1, Relaxed);
            taken += 1;
        }
        if taken > 0 {
            self.next_read.store(start.wrapping_add(taken), SeqCst);
        }
        taken
    }
}
