//! The live records that version 2 adds to those of version 1.

use zerocopy::little_endian::U64;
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
