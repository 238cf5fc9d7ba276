//! The live records that version 2 adds to those of version 1.

use std::ops::Range;

use zerocopy::little_endian::{U32, U64};
use zerocopy::{FromBytes, Immutable};

pub const COUNTERS_TAG: [u8; 8] = *b"counters";

/// The counters of one executable or library. `modules` [`ModulePlace`]s follow.
#[derive(FromBytes)]
#[repr(C)]
pub struct CountersRecord {
    pub checksum: U64,
    pub slab_words: U64,
    pub modules: U64,
    /// A link to bare words, with no record before them, or 0.
    pub shared_slab: U64,
    pub slabs: U64,
    _search: [U64; 4],
}

/// Where a module's counters are in each slab.
#[derive(FromBytes, Immutable)]
#[repr(C)]
pub struct ModulePlace {
    pub build: U64,
    pub first_word: U64,
}

pub const CONTEXTS_TAG: [u8; 8] = *b"contexts";

/// A tree of calling contexts. What follows it is the runtime's own.
#[derive(FromBytes)]
#[repr(C)]
pub struct TreeRecord {
    pub counters: CountersRecord,
    /// The checksum of the counters of the first image that used the tree.
    pub image: U64,
    pub nodes: U64,
}

/// The kinds of node after a call and a tail call, which a reader treats alike.
pub const RECURSIVE: u32 = 2;
pub const TRUNCATED: u32 = 3;

#[derive(Clone, Copy, FromBytes)]
#[repr(C)]
pub struct NodeRecord {
    _bucket_and_id: [U64; 2],
    pub build: U64,
    pub function: U32,
    /// Which of its module's words its counters stand for.
    pub first_word: U32,
    counter_words: U32,
    _calls: U32,
    /// This, `parent` and `site` are in bytes from the start of a slab.
    pub offset: U32,
    pub parent: U32,
    pub site: U32,
    pub kind: U32,
}

impl NodeRecord {
    /// Where its counters are in each slab.
    pub fn words(&self) -> Range<u64> {
        let first = u64::from(self.offset.get()) / 8 + 1;
        first..first + u64::from(self.counter_words.get())
    }
}
