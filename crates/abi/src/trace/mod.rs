//! The shared memory through which `mode=trace` programs hand their events to `wpp record`.
//!
//! It is a sparse file that starts as zeros, so only the rings in use take memory. Nothing in it is
//! locked: a writer may be killed, or interrupted by a traced signal handler, at any instruction.

mod event;
mod ring;

use core::sync::atomic::{AtomicU32, AtomicU64};

pub use event::{Event, is_prefix};
pub use ring::{RING_WORDS, Ring};

/// Holds a path by which the channel can be opened.
pub const VARIABLE: &str = "PATHPROF_RECORDER";
pub const FILE_NAME: &str = "pathprof-recorder";
/// Changes with the layout.
pub const VERSION: u64 = u64::from_le_bytes(*b"trace001");

/// Threads that are alive together, over all processes.
pub const MAX_THREADS: usize = 8192;
pub const MAX_MODULES: usize = 1 << 16;
const MAP_WORDS: usize = 1 << 26;

/// The kernel's `FUTEX_OWNER_DIED`.
pub const RECORDER_GONE: u32 = 1 << 30;

/// Each traced module puts one in `symbol!(traced_section)`, and passes it to `symbol!(trace_entry)`
/// and `symbol!(trace_path)`.
#[repr(C)]
pub struct TracedModule {
    pub build: u64,
    pub map: *const u8,
    pub map_bytes: u64,
    /// Starts as zero and belongs to the runtime.
    pub registration: AtomicU64,
}

#[repr(C)]
pub struct Channel {
    pub version: AtomicU64,
    pub recorder_process: AtomicU32,
    /// A robust futex of the recorder's, so it gains [`RECORDER_GONE`] however the recorder ends.
    pub recorder_life: AtomicU32,
    /// A futex that is 1 while the recorder sleeps.
    pub recorder_sleeps: AtomicU32,
    /// Set by a thread that found no free ring.
    pub wants_sweep: AtomicU32,
    /// How often the recorder has looked for the rings of ended threads, and how many it freed.
    pub sweeps: AtomicU32,
    pub rings_freed: AtomicU32,
    /// Set when a thread or a module found no room, and so goes unrecorded.
    pub overflowed: AtomicU32,
    pub threads_started: AtomicU32,
    /// No ring from this one on has ever had an owner.
    pub rings_used: AtomicU32,
    pub modules_used: AtomicU32,
    pub map_words_used: AtomicU64,
    /// An [`Owner`] for each ring, or 0 if it is free.
    pub owners: [AtomicU64; MAX_THREADS],
    pub modules: [ChannelModule; MAX_MODULES],
    pub rings: [Ring; MAX_THREADS],
    pub maps: [AtomicU64; MAP_WORDS],
}

/// One build of a module. No event names it until its maps are complete.
#[repr(C)]
pub struct ChannelModule {
    /// Written after the next two fields.
    pub build: AtomicU64,
    pub first_map_word: AtomicU64,
    pub map_bytes: AtomicU64,
    pub is_complete: AtomicU64,
}

impl Channel {
    /// Where a module's maps are kept, if that is inside the channel.
    pub fn map_words(&self, first: u64, bytes: u64) -> Option<&[AtomicU64]> {
        self.maps.get(first as usize..)?.get(..bytes.div_ceil(8) as usize)
    }
}

/// The thread that writes to a ring. Every copy of the runtime in a process computes the same one.
#[derive(Clone, Copy)]
pub struct Owner {
    pub process: u32,
    pub thread: u32,
    /// Tells a process from what it becomes after `exec`. Only the low 19 bits are kept.
    pub exec_id: u32,
    /// Whether the ids are those of another PID namespace, and so say nothing to the recorder.
    pub is_foreign: bool,
}

/// Linux's `PID_MAX_LIMIT`.
const ID_BITS: u32 = 22;

impl Owner {
    pub fn pack(self) -> u64 {
        u64::from(self.exec_id) << (2 * ID_BITS + 1)
            | u64::from(self.is_foreign) << (2 * ID_BITS)
            | u64::from(self.process) << ID_BITS
            | u64::from(self.thread)
    }

    pub fn unpack(word: u64) -> Self {
        let id = |word: u64| word as u32 & ((1 << ID_BITS) - 1);
        Self {
            process: id(word >> ID_BITS),
            thread: id(word),
            exec_id: (word >> (2 * ID_BITS + 1)) as u32,
            is_foreign: word >> (2 * ID_BITS) & 1 != 0,
        }
    }
}
