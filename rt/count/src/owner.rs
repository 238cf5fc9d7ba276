//! Who may count in a slab, and when it becomes free.
//!
//! A process and its forks are a *fork group*, which holds a lock on the byte of the file that its
//! id names. The kernel drops that lock when the last of them dies or calls `exec`. Within a live
//! group, a slab is free once its thread has ended.

use rt_core::sys::{self, Fd};
use rt_core::{HASH_MULTIPLIER, process};

const THREAD_BITS: u32 = 23;

/// A fork group's id and a thread id, in one word. A 0 in either part is never taken for dead.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct SlabOwner(pub u64);

impl SlabOwner {
    pub fn new(group: u64, thread: u32) -> Self {
        Self(group << THREAD_BITS | u64::from(thread))
    }

    pub fn group(self) -> u64 {
        self.0 >> THREAD_BITS
    }

    pub fn thread(self) -> u32 {
        (self.0 & ((1 << THREAD_BITS) - 1)) as u32
    }

    /// Whether `claimant`, of the same group, may take over. A thread may share with itself, which
    /// lets a reloaded library find its old slabs.
    pub fn can_be_reclaimed_by(self, claimant: Self) -> bool {
        claimant.thread() != 0 && (self == claimant || sys::has_ended(self.thread()))
    }

    pub fn group_has_ended(self, file: Fd) -> bool {
        self.group() != 0 && file.is_locked(self.group()) == Ok(false)
    }
}

/// The id of this process's fork group. Thread ids mean nothing across PID namespaces, so each
/// namespace has groups of its own.
pub fn own_group() -> u64 {
    group_id(process::exec_id(), sys::inode(c"/proc/self/ns/pid").unwrap_or(0))
}

pub fn group_id(a: u64, b: u64) -> u64 {
    ((a ^ b).wrapping_mul(HASH_MULTIPLIER) >> THREAD_BITS) | 1
}
