//! Version 2 of the maps and the sealed part: columns of small numbers, compressed with DEFLATE.
//!
//! `docs/reference/file-format.md` gives the bytes. Each file here holds a writer and its reader,
//! and the order of their statements is the format.

mod blocks;
mod columns;
mod contexts;
pub(crate) mod map;
mod numbering;
mod part;
pub(crate) mod records;
pub(crate) mod sealed;
pub mod tallies;

/// The columns of a part.
mod kinds {
    super::columns::columns! {
        COUNT NAME_KIND SYMBOL TEXT DIGEST SCOPE_NAME SCOPE_FILE SCOPE_LINE
        INSTANCE INSTANCE_SCOPE INSTANCE_CALL LINE COLUMN DISCRIMINATOR
        FUNCTION BLOCKS BLOCK_KIND BLOCK_NAME LOCATIONS LOCATION INSTRUCTIONS
        CALLS CALL_KIND CALLEE CALL_LOCATION SELECT PROBE
        TERMINATOR DECISION JUMP TARGET CASE CASE_TARGET
        NODE INPUTS INPUT END END_KIND
    }
}

/// The first byte of a map or a sealed part. None of version 1 starts with it.
pub(crate) const TAG: u8 = 0xff;

/// Why some bytes cannot be decoded. It reads on from a colon.
type Decoded<T> = Result<T, &'static str>;
