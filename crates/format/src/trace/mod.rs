//! Trace files: every thread's events in order, as grammars. `docs/reference/trace-format.md` gives the bytes.

mod read;
mod write;

use pathprof_profile::trace as model;
use serde::{Deserialize, Serialize};

pub use self::read::decode;
pub use self::write::Writer;
use crate::v1::frozen::{Stores, frozen};

pub const MAGIC: [u8; 8] = *b"\x89PATHWPP";
pub const VERSION: u32 = 2;

/// The first byte of each kind of section.
mod section {
    pub const GRAMMAR: u8 = b'G';
    pub const MAPS: u8 = b'M';
    pub const INDEX: u8 = b'I';
    pub const CHECKSUM: u8 = b'C';
    pub const HEADER_BYTES: usize = 9;
}

frozen! { model:
    struct TraceEvent { module: u32, function: u32, path: Option<u64> }
    struct Thread { process_id: u32, thread_id: u32 }
}

frozen! { model: enum Ending { Exit(status: u8), Signal(signal: u8) } }

/// The stored form. Changing it changes the file format.
#[derive(Serialize, Deserialize)]
struct Index {
    events: Vec<TraceEvent>,
    /// In the order in which they began, each with the name that the grammars have for it.
    threads: Vec<(usize, Thread)>,
    ending: Ending,
    losses: u64,
}
