//! Who may count in a slab, and when it becomes free.
//!
//! A *group* is the processes that agree on what a thread id means: those of one PID namespace.
//! Within a group, a slab is free once its thread has ended. To other groups it is free once the
//! whole group has, which they tell by a lock on the byte of the file that the group's id names. The
//! kernel drops that lock when the last of the group's processes dies or calls `exec`.

use rt_core::{HASH_MULTIPLIER, sys};

const THREAD_BITS: u32 = 23;

/// A group's id and a thread id, in one word.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct SlabOwner(pub u64);

impl SlabOwner {
    /// Set in the id of a group whose lock cannot be trusted, which so never seems to end.
    pub const UNLOCKED: u64 = 1;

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
    /// lets a reloaded library find its old slab.
    pub fn can_be_reclaimed_by(self, claimant: Self) -> bool {
        self == claimant || sys::has_ended(self.thread())
    }
}

/// The group of this process's PID namespace, unless `/proc` is missing.
pub fn namespace_group() -> Option<u64> {
    sys::inode(c"/proc/self/ns/pid").ok().map(group_id)
}

pub fn group_id(seed: u64) -> u64 {
    (seed.wrapping_mul(HASH_MULTIPLIER) >> THREAD_BITS) & !SlabOwner::UNLOCKED
}
