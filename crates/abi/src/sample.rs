//! What `mode=sample` adds to a module, to a profile and to the process.
//!
//! Each thread has a *sample flag*: a word that the kernel or the ticker *raises*, by storing a low
//! value, when a sample is due. Instrumented code *polls* at each function entry and path end: it
//! compares its stack position with the flag, and calls `symbol!(sample_poll)` if the position is
//! not below it. The thread-local `symbol!(sample_word)` holds the distance to the flag from a word
//! that is always 0, so a new thread's flag reads as raised. Code that may be in a library finds it at
//! `symbol!(sample_word_offset)` from the thread pointer.

use core::sync::atomic::{AtomicU32, AtomicU64};

/// What a poll passes for the function at the entry of any function.
pub const ENTRY: i64 = -1;

/// What a poll passes for the function just before or after a call that may leave instrumented code.
/// For the path it passes 0 before, and after it one more than the call's index in the map.
pub const AT_CALL: i64 = -2;

/// Where samples were taken, if not in the path's own code: twice what a poll after the call passes,
/// plus [`IN_KERNEL`]. With a calling context, it is in a slot's `build` from this bit up.
pub const OUTSIDE_SHIFT: u32 = 40;
pub const IN_KERNEL: u32 = 1;

/// What the sampler has the counting runtime add to the profile, through `symbol!(sample_store)`.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct SampleDelta {
    pub event: [u8; 32],
    pub period: u64,
    pub taken: u64,
    /// The samples that the path below is charged, which may be none.
    pub charged: u64,
    pub build: u64,
    pub function: u32,
    /// Its node in the tree of calling contexts, or 0.
    pub node: u32,
    /// See [`OUTSIDE_SHIFT`].
    pub outside: u32,
    pub path: u64,
}

pub const SAMPLE_SLOTS: usize = 254;

/// Samples of one event at one period, from any thread of any process. `Header::tagged` lists
/// them. A path may have a slot in several, and the reader sums them.
#[repr(C)]
pub struct SampleRecord {
    pub next: AtomicU64,
    /// [`SAMPLE_TAG`], so that a stray link is noticed.
    pub tag: u64,
    /// The event's name, padded with zeros.
    pub event: [u8; 32],
    /// Nanoseconds or events for each sample, on average.
    pub period: u64,
    /// A sample is added here when it is taken, and to a slot if its path ever ends.
    pub taken: AtomicU64,
    pub slots: [SampleSlot; SAMPLE_SLOTS],
}

pub const SAMPLE_TAG: u64 = u64::from_le_bytes(*b"sampling");

/// `build` is the module's, XOR the checksum of its image's `CountersRecord`. In version 1 it is bare.
/// For a path in a calling context, `build` is the link to the tree and `function` the node's offset.
#[repr(C)]
pub struct SampleSlot {
    /// A value from [`slot`].
    pub state: AtomicU32,
    pub function: AtomicU32,
    pub build: AtomicU64,
    pub path: AtomicU64,
    pub samples: AtomicU64,
}

/// The states of a [`SampleSlot`], in the order that it goes through them.
pub mod slot {
    pub const FREE: u32 = 0;
    pub const CLAIMED: u32 = 1;
    /// Its function, build and path are written, and will not change.
    pub const READY: u32 = 2;
}

const _: () = assert!(size_of::<SampleRecord>() == 8192);

/// How the causal profiler hears of samples. Both functions run on the sampled thread.
#[repr(C)]
pub struct Observer {
    /// Told how many samples were just taken. It returns them with what it has done about them.
    pub taken: extern "C" fn(samples: u64) -> Batch,
    /// Called last whenever a poll is handled. It may pause the thread.
    pub polled: extern "C" fn(outcome: &PollOutcome),
}

/// Samples that wait for the same path to end.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Batch {
    pub samples: u64,
    /// The delay that the observer credited for them before their path was known.
    pub advanced: u64,
    /// A bit for each synchronising call that the observer saw them waiting at.
    pub sites: u64,
}

impl Batch {
    pub fn absorb(&mut self, other: Self) {
        self.samples += other.samples;
        self.advanced += other.advanced;
        self.sites |= other.sites;
    }
}

#[repr(C)]
pub struct PollOutcome {
    /// What was charged to the path. It is empty at a function's entry.
    pub charged: Batch,
    pub function_key: u64,
    pub path: u64,
    /// The thread's sample flag, which holds `lowered` until it is raised. It is never unmapped.
    pub flag: *const AtomicU64,
    pub lowered: u64,
    /// The thread's CPU time at which the next sample is due.
    pub due: u64,
}
