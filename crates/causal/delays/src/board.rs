//! The state that the command and every thread of the program share.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::Points;

/// Names the file that holds the board.
pub const BOARD_VARIABLE: &std::ffi::CStr = c"PATHPROF_CAUSAL_BOARD";

const RECENT: usize = 1024;
pub(crate) const CHANNELS: usize = 1024;

/// A path, named alike in every copy of its function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PathId {
    pub function_key: u64,
    pub number: u64,
}

impl PathId {
    /// The number that selects every path of a function. No path has it.
    pub const WHOLE_FUNCTION: u64 = u64::MAX;

    /// One word, so that a thread never sees half of a new selection. It is never 0.
    pub(crate) fn fingerprint(self) -> u64 {
        (self.function_key ^ self.number.wrapping_mul(0x9e37_79b9_7f4a_7c15)).max(1)
    }
}

/// Made of atomics alone, so any bytes are a valid board. Times are in nanoseconds.
#[repr(C)]
pub struct Board {
    pub(crate) version: AtomicU64,
    /// The CPU time that one sample stands for.
    pub(crate) period: AtomicU64,
    /// The fingerprint of the path that is being sped up, or 0.
    pub(crate) selected: AtomicU64,
    pub(crate) delay_per_sample: AtomicU64,
    /// How far behind real time every thread should be.
    pub(crate) delay: AtomicU64,
    /// The delay when this experiment began. Debts from before then are cancelled.
    pub(crate) forgiven: AtomicU64,
    pub(crate) samples: AtomicU64,
    pub(crate) selected_samples: AtomicU64,
    threads: AtomicU64,
    next_recent: AtomicU64,
    recent: [[AtomicU64; 2]; RECENT],
    /// For each channel, the lag of the last thread to wake others through it.
    pub(crate) wakers: [AtomicU64; CHANNELS],
    pub points: Points,
}

impl Board {
    /// Starts to speed `path` up by `percent`, or stops.
    pub fn select(&self, path: Option<PathId>, percent: u32) {
        self.selected.store(0, Release);
        self.delay_per_sample.store(self.period() * u64::from(percent) / 100, Relaxed);
        self.forgiven.store(self.delay(), Relaxed);
        self.selected.store(path.map_or(0, PathId::fingerprint), Release);
    }

    pub fn period(&self) -> u64 {
        self.period.load(Relaxed)
    }

    /// Real time less this is the time that the sped-up program would have taken.
    pub fn delay(&self) -> u64 {
        self.delay.load(Relaxed)
    }

    /// All samples so far, whether or not they belong to a path.
    pub fn samples(&self) -> u64 {
        self.samples.load(Relaxed)
    }

    /// The samples so far in whichever path was selected at the time.
    pub fn selected_samples(&self) -> u64 {
        self.selected_samples.load(Relaxed)
    }

    /// How many threads have been created or sampled, in all processes.
    pub fn threads(&self) -> u64 {
        self.threads.load(Relaxed)
    }

    pub fn count_thread(&self) {
        self.threads.fetch_add(1, Relaxed);
    }

    /// The paths of the latest samples, in no order. One may be torn, and so name no path.
    pub fn recent(&self) -> impl Iterator<Item = PathId> {
        let written = self.next_recent.load(Acquire).min(RECENT as u64);
        self.recent[..written as usize].iter().map(|[function_key, number]| PathId {
            function_key: function_key.load(Relaxed),
            number: number.load(Relaxed),
        })
    }

    pub(crate) fn add_recent(&self, path: PathId, samples: u64) {
        let samples = samples.min(RECENT as u64 / 2);
        let first = self.next_recent.fetch_add(samples, Relaxed);
        for index in first..first + samples {
            let [function_key, number] = &self.recent[index as usize % RECENT];
            function_key.store(path.function_key, Relaxed);
            number.store(path.number, Relaxed);
        }
    }
}
