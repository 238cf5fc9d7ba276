//! What `context=on` adds to a module and to a profile: a calling context tree, after Ammons, Ball
//! and Larus (PLDI 1997).
//!
//! All threads, images and processes share one tree, in which a node is an offset. Each thread has a
//! *context slab* of that shape. So a frame can keep its node across calls, forks and changes of
//! thread, and nothing has to be popped after an exception or `longjmp`.
//!
//! ```text
//! ... | slot of call 1 | slot of call 0 | function id | counters ...
//!                                       ^ node
//! ```
//!
//! Before a call, code stores the offset of the call's slot in the thread's *site* word. A slot holds
//! the node that was last entered through it. The callee takes that node if the id there is its own,
//! and otherwise asks `symbol!(context_enter)`. A direct tail call also puts its callee's
//! [`symbol_hash`] in the high half of the site word, because nothing restores the word after it.

use core::sync::atomic::AtomicU64;

use crate::file::{CountersRecord, image_checksum};

/// The most that a node's slots may take, and its counters too.
pub const MAX_NODE_HALF: u32 = 128 << 10;
/// No context slab is larger. `symbol!(context_arena)` has this size.
pub const MAX_SLAB_BYTES: u64 = 32 << 20;
pub const SLOT_BYTES: u32 = 8;

/// What the pass says of a function that is counted in contexts.
#[repr(C)]
pub struct ContextFunction {
    /// See [`function_id`].
    pub id: u64,
    pub build: u64,
    /// Its index in the module's map.
    pub function: u32,
    /// See [`symbol_hash`].
    pub symbol: u32,
    pub calls: u32,
    /// A node's counters stand for this many of the module's words, from `first_word` on.
    pub words: u32,
    pub first_word: u64,
}

/// Differs for each function of a build. The top bit keeps it from equalling any slot.
pub const fn function_id(build: u64, function: u32) -> u64 {
    build.wrapping_add(function as u64) | 1 << 63
}

/// Never 0, and small enough for a signed 32-bit immediate.
pub fn symbol_hash(symbol: &[u8]) -> u32 {
    (image_checksum(core::iter::empty(), symbol).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 33) as u32
        | 1
}

pub const CONTEXTS_TAG: u64 = u64::from_le_bytes(*b"contexts");
pub const BUCKETS: usize = 4096;

/// A tree, in the header's tagged list. What follows it is the runtime's own.
#[repr(C)]
pub struct ContextTree {
    /// Its tag is [`CONTEXTS_TAG`], it has no modules, and its slabs are context slabs.
    pub counters: CountersRecord,
    /// The checksum of the [`CountersRecord`] of the first image that needed the tree.
    pub image: u64,
    /// A list of [`NodeRecord`]s. A record's parent is in it by the time that the record is.
    pub nodes: AtomicU64,
    /// How many bytes of each slab the nodes take.
    pub used: AtomicU64,
    /// The same records, by a hash of site and id. A reader needs none of them.
    pub buckets: [AtomicU64; BUCKETS],
}

/// One function, entered from one site. Threads that race may each add one; the reader sums them.
#[repr(C)]
pub struct NodeRecord {
    pub next: AtomicU64,
    pub next_in_bucket: AtomicU64,
    pub node: ContextNode,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ContextNode {
    pub id: u64,
    pub build: u64,
    pub function: u32,
    pub first_word: u32,
    pub words: u32,
    pub calls: u32,
    /// Of the node in each slab. Its counters start 8 bytes later.
    pub offset: u32,
    /// The offset of the caller's node, or 0 for a root.
    pub parent: u32,
    /// The offset of the caller's slot. That of call `i` is `parent - SLOT_BYTES * (i + 1)`.
    pub site: u32,
    /// A value from [`kind`].
    pub kind: u32,
}

pub mod kind {
    pub const CALL: u32 = 0;
    pub const TAIL_CALL: u32 = 1;
    /// The function was already on the stack, so `offset` is that ancestor's.
    pub const RECURSIVE: u32 = 2;
    /// A root that takes the function's counts from every context that the tree had no room for.
    pub const TRUNCATED: u32 = 3;
}

const _: () = assert!(size_of::<NodeRecord>() == 64);
