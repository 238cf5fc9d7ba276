//! The header and the fixed part of each live record, as programs of version 1 write them.

use zerocopy::little_endian::{U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes};

pub const HEADER_BYTES: u64 = size_of::<Header>() as u64;
pub const RECORD_ALIGN: u64 = 64;
pub const OVERFLOW_TAG: [u8; 8] = *b"overflow";
pub const SAMPLE_TAG: [u8; 8] = *b"sampling";
/// The state of a [`SampleSlot`] that is complete. Lower ones are free or being filled.
pub const SLOT_READY: u32 = 2;

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Header {
    pub magic: [u8; 8],
    pub version: U32,
    pub sealed_checksum: U32,
    pub sealed_bytes: U64,
    pub sealed_bytes_inverted: U64,
    pub live_end: U64,
    pub losses: U64,
    pub images: U64,
    pub tagged: U64,
    pub modules: [U64; 120],
}

/// A record in a list.
#[derive(FromBytes)]
#[repr(C)]
pub struct Linked<R> {
    pub next: U64,
    pub record: R,
}

#[derive(FromBytes)]
#[repr(C)]
pub struct ImageRecord {
    pub checksum: U64,
    pub last_started: U64,
    pub builds: U32,
    pub name_bytes: U32,
}

#[derive(FromBytes)]
#[repr(C)]
pub struct ModuleRecord {
    pub build: U64,
    pub map_bytes: U64,
    pub slab_words: U64,
    pub slabs: U64,
}

#[derive(FromBytes)]
#[repr(C)]
pub struct SlabRecord {
    pub build: U64,
    _owner_and_reserved: [U64; 6],
}

#[derive(FromBytes)]
#[repr(C)]
pub struct OverflowRecord {
    pub slots: U64,
    _used: U64,
    pub tag: [u8; 8],
}

/// It follows a link and [`SAMPLE_TAG`].
#[derive(FromBytes)]
#[repr(C)]
pub struct SampleRecord {
    pub event: [u8; 32],
    pub period: U64,
    pub taken: U64,
    pub slots: [SampleSlot; 254],
}

#[derive(FromBytes)]
#[repr(C)]
pub struct SampleSlot {
    pub state: U32,
    pub function: U32,
    pub build: U64,
    pub path: U64,
    pub samples: U64,
}
