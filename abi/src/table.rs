//! The hash table, inside a slab, of a function with too many paths for an array.
//!
//! ```text
//! link to the newest OverflowRecord | keys[slots] | counts[slots]
//! ```
//!
//! A key is the path number plus one, and 0 marks a free slot. A key never moves once it is
//! written, because a signal may arrive between comparing a key and adding to its count.

/// How many slots, from the one that a key hashes to, may hold that key.
pub const PROBES: u64 = 4;

/// The length of the key array and of the count array. The spare slots save wrapping around.
pub const fn slots(bits: u8) -> u64 {
    (1 << bits) + PROBES - 1
}

/// The words that a whole table takes.
pub const fn words(bits: u8) -> u64 {
    1 + 2 * slots(bits)
}
