//! What `mode=sample` adds to a module, to a profile and to the process.
//!
//! Each thread has a *bell*: a word that the kernel or a ticker sets low when a sample is due.
//! Instrumented code compares its stack position with the bell at each function entry and each
//! path end, and calls `symbol!(sample_visit)` if the position is not below it. It finds the bell
//! through the thread-local `symbol!(sample_bell)`, which the pass defines once for each executable
//! or library. That starts out pointing to `symbol!(sample_unwatched)`, which is always rung.

use core::sync::atomic::{AtomicU32, AtomicU64};

/// [`Visit::function`] at the entry of any function.
pub const ENTRY: i64 = -1;

/// What instrumented code pushes when it finds the bell rung.
#[repr(C)]
pub struct Visit {
    /// The address of this thread's pointer to its bell.
    pub bell: *mut *const AtomicU64,
    /// The module's build id, then the key of each of its functions.
    pub module: *const u64,
    /// A saved register and a return address.
    pub thunk: [usize; 2],
    /// The function whose path ends, or [`ENTRY`].
    pub function: i64,
    pub path: u64,
    /// An address that is lower in a callee than in its caller, even if the callee was inlined.
    pub position: u64,
}

/// What the sampler has the counting runtime add to the profile, through `symbol!(sample_store)`.
#[repr(C)]
#[derive(Default)]
pub struct Addition {
    pub event: [u8; 32],
    pub period: u64,
    pub taken: u64,
    /// The samples that the path below is charged, which may be none.
    pub charged: u64,
    pub build: u64,
    pub function: u32,
    pub path: u64,
}

pub const SAMPLE_SLOTS: usize = 254;

/// Samples of one event at one period, from any thread of any process. `Header::samples` starts
/// a list of these. A path may have a slot in several, and the reader sums them.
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

/// The owner in the ELF notes by which copies of the runtime find each other and the observer.
/// Each note holds the 64-bit distance from itself to its subject. A changed layout takes a new type.
pub const NOTE_OWNER: &[u8; 12] = b"pathprof\0\0\0\0";
/// Its subject is a pointer, null at first, to the state that all copies share.
pub const NOTE_HUB: u32 = 1;
/// Its subject is an [`Observer`].
pub const NOTE_OBSERVER: u32 = 2;

/// Defines a note of the given type whose subject is the given static.
#[macro_export]
macro_rules! sample_note {
    ($kind:expr, $subject:path) => {
        ::core::arch::global_asm!(
            ".pushsection .note.pathprof, \"a\", @note",
            ".balign 4",
            ".long 9, 8, {kind}",
            ".asciz \"pathprof\"",
            ".balign 4",
            ".hidden {subject}",
            ".quad {subject} - .",
            ".popsection",
            kind = const $kind,
            subject = sym $subject,
        );
    };
}

/// How the causal profiler hears of samples. Both functions run on the sampled thread.
#[repr(C)]
pub struct Observer {
    /// Told how many samples were just taken. It returns them with what it has done about them.
    pub taken: extern "C" fn(samples: u64) -> Batch,
    /// Called last in every visit. It may pause the thread.
    pub visited: extern "C" fn(outcome: &Outcome),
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
pub struct Outcome {
    /// What was charged to the path. It is empty at a function's entry.
    pub charged: Batch,
    pub function_key: u64,
    pub path: u64,
    /// The thread's bell, which holds `quiet` until it rings. It is never unmapped.
    pub bell: *const AtomicU64,
    pub quiet: u64,
    /// The thread's CPU time at which the next sample is due.
    pub due: u64,
}
