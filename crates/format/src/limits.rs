//! Sizes past which a file is refused. Each is far above what real programs need.

/// The encoded maps of one module.
pub const MAP_BYTES: u64 = 256 << 20;

/// The sealed part of a file, or a whole profile that comes through a pipe.
pub const HELD_BYTES: u64 = 1 << 30;

/// The numbers and text in one module's maps or one sealed part, each number at its full width.
pub const DECODED_BYTES: usize = 1 << 30;

/// One thread's counters for one module, in 64-bit words.
pub const SLAB_WORDS: u64 = 1 << 32;

/// The paths that one counter stands for.
pub const PATHS_PER_WORD: usize = 64;

/// Calls inlined one within another.
pub const INLINE_DEPTH: u32 = 4096;

/// The path of an executable or library.
pub const IMAGE_NAME_BYTES: u64 = 1 << 16;

/// The modules in one executable or library.
pub const IMAGE_BUILDS: u64 = 1 << 24;

/// A file from LLVM 2.9 to 3.3.
pub const LEGACY_BYTES: u64 = 256 << 20;

/// A file of causal experiments.
pub const COZ_BYTES: u64 = 256 << 20;
