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

/// 2^32 over the golden ratio, which spreads the arithmetic progressions that path numbers form.
pub const MULTIPLIER: i32 = 0x9e37_79b9_u32 as i32;

/// The slot that a key hashes to. Hashing only the low half saves two instructions. Keys that it
/// cannot tell apart are rare, and merely take the slower way.
pub const fn home(key: u64, bits: u8) -> u64 {
    ((key as u32).wrapping_mul(MULTIPLIER as u32) as u64) << bits >> 32
}

/// The length of the key array and of the count array. The spare slots save wrapping around.
pub const fn slots(bits: u8) -> u64 {
    (1 << bits) + PROBES - 1
}

/// The words that a whole table takes.
pub const fn words(bits: u8) -> u64 {
    1 + 2 * slots(bits)
}
