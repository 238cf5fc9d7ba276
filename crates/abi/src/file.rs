//! The layout of a profile file.
//!
//! ```text
//! Header | sealed part (what `merge` wrote; may be empty) | live records
//! ```
//!
//! Programs map the file and take no lock on it. A record is filled in first and then pushed onto
//! the front of a list with a compare-and-swap, so a killed writer leaves only unreachable bytes.
//! A link is an offset from the start of the file, and 0 ends a list. Links need not descend.
//! Every field is little-endian, and every record starts at a multiple of [`RECORD_ALIGN`].

use core::sync::atomic::AtomicU64;

pub const MAGIC: [u8; 8] = *b"\x89PATHPRF";
/// Each version only adds to the one before, so a program raises an older file's by storing this.
pub const VERSION: u32 = 2;

/// A cache line, so that two threads' counters never share one.
pub const RECORD_ALIGN: u64 = 64;
/// Of an image's slabs. A bias is then 64 modulo 256, which code can tell from 0 without a compare.
pub const SLAB_ALIGN: u64 = 256;
pub const MODULE_BUCKETS: usize = 120;
pub const HEADER_BYTES: u64 = size_of::<Header>() as u64;

/// The part of the header that never changes once the file exists.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Preamble {
    pub magic: [u8; 8],
    pub version: u32,
    /// CRC-32 of the sealed part.
    pub sealed_checksum: u32,
    pub sealed_bytes: u64,
    /// `!sealed_bytes`, so that damage cannot hide the sealed part.
    pub sealed_bytes_inverted: u64,
}

impl Preamble {
    /// What a program writes into an empty file. The rest of a new header is zero.
    pub const UNSEALED: Self = Self {
        magic: MAGIC,
        version: VERSION,
        sealed_checksum: 0,
        sealed_bytes: 0,
        sealed_bytes_inverted: !0,
    };
}

#[repr(C)]
pub struct Header {
    pub preamble: Preamble,
    /// Where the last live record ends, or 0 before the first. The file is at least this long.
    pub live_end: AtomicU64,
    /// Bits from [`loss`].
    pub losses: AtomicU64,
    /// A list of [`ImageRecord`]s.
    pub images: AtomicU64,
    /// A list of [`CountersRecord`]s, samples and trees of contexts, told apart by their tags.
    pub tagged: AtomicU64,
    /// Lists of [`ModuleRecord`]s, chosen by `build % MODULE_BUCKETS`.
    pub modules: [AtomicU64; MODULE_BUCKETS],
}

/// Reasons that counts are known to be missing.
pub mod loss {
    /// The file could not grow, so some thread's paths were not recorded.
    pub const NO_SPACE: u64 = 1;
    /// A forked child could not get counters of its own, and raced with its parent.
    pub const SHARED_COUNTERS: u64 = 2;
    /// The program closed the file's descriptor, and the file could not be opened again.
    pub const NO_ACCESS: u64 = 4;
    /// The program had no address space left in which to map the file.
    pub const NO_MEMORY: u64 = 8;
    /// The program found the file damaged as it ran.
    pub const DAMAGED: u64 = 16;
    /// The tree of calling contexts had no room left even for one node of some function.
    pub const NO_CONTEXTS: u64 = 32;
}

/// One build of an executable or library. `builds` build ids follow, then `name_bytes` of its path.
#[repr(C)]
pub struct ImageRecord {
    pub next: AtomicU64,
    /// [`image_checksum`] of what follows.
    pub checksum: u64,
    /// Nanoseconds since 1970.
    pub last_started: AtomicU64,
    pub builds: u32,
    pub name_bytes: u32,
}

/// FNV-1a over an image's build ids, then the bytes of its name.
pub fn image_checksum(builds: impl Iterator<Item = u64>, name: &[u8]) -> u64 {
    builds
        .chain(name.iter().map(|&byte| u64::from(byte)))
        .fold(0xcbf2_9ce4_8422_2325, |sum, item| (sum ^ item).wrapping_mul(0x100_0000_01b3))
}

/// One build of a module. `map_bytes` of its encoded path maps follow.
///
/// Processes that race may each add a record for the same build; the reader sums them.
#[repr(C)]
pub struct ModuleRecord {
    pub next: AtomicU64,
    /// XXH3-64 of the encoded maps, and so also their checksum.
    pub build: u64,
    pub map_bytes: u64,
    /// The number of the module's counter words.
    pub slab_words: u64,
    /// A list of [`SlabRecord`]s for this module alone. Only programs of version 1 add to it.
    pub slabs: AtomicU64,
}

/// The shape of an image's slabs. `modules` [`ModulePlace`]s follow.
///
/// Processes that race may each add one for the same image; the reader sums them.
#[repr(C)]
pub struct CountersRecord {
    pub next: AtomicU64,
    /// [`COUNTERS_TAG`].
    pub tag: u64,
    /// See [`counters_checksum`].
    pub checksum: u64,
    pub slab_words: u64,
    pub modules: u64,
    /// A link to `slab_words` words with no record, in which threads count that have no slab.
    pub shared_slab: u64,
    /// A list of [`SlabRecord`]s.
    pub slabs: AtomicU64,
    pub sweep: Sweep,
}

pub const COUNTERS_TAG: u64 = u64::from_le_bytes(*b"counters");

/// Where a module's counters start in each slab of its image.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ModulePlace {
    pub build: u64,
    pub first_word: u64,
}

/// How far programs have got in looking for free slabs. It means nothing to a reader.
#[repr(C)]
pub struct Sweep {
    /// A link to the next slab to look at, or 0 at the end of a lap.
    pub cursor: AtomicU64,
    /// How many slabs this lap has looked at, and how many of them were free.
    pub seen: AtomicU64,
    pub free: AtomicU64,
    /// How many slabs may be added without looking.
    pub credit: AtomicU64,
}

/// [`image_checksum`] over `slab_words`, then each place's build and first word.
pub fn counters_checksum(slab_words: u64, places: impl Iterator<Item = ModulePlace>) -> u64 {
    let items = places.flat_map(|place| [place.build, place.first_word]);
    image_checksum([slab_words].into_iter().chain(items), &[])
}

/// The counters that one thread at a time uses. `slab_words` words follow.
#[repr(C)]
pub struct SlabRecord {
    pub next: AtomicU64,
    /// The checksum or build of the record whose list it is in, so that a stray link is noticed.
    pub build: u64,
    /// Who counts here now, or last did. It means nothing to a reader.
    pub owner: AtomicU64,
    pub reserved: [u64; 5],
}

/// Holds the paths that did not fit in a slab's hash table. `slots` pairs of key and count follow.
///
/// A full one is replaced by a larger one that links to it, and keeps its counts.
#[repr(C)]
pub struct OverflowRecord {
    pub next: AtomicU64,
    /// A power of two.
    pub slots: u64,
    pub used: AtomicU64,
    /// [`OVERFLOW_TAG`], so that a stray link is noticed.
    pub tag: u64,
}

pub const OVERFLOW_TAG: u64 = u64::from_le_bytes(*b"overflow");

const _: () = assert!(HEADER_BYTES == 1024 && size_of::<SlabRecord>() == 64);
