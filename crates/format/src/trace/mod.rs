//! Trace files: every thread's events in order, as grammars. `docs/reference/trace-format.md` gives the bytes.

mod read;
mod write;

use std::collections::BTreeSet;

use pathprof_sequitur::Grammar;
use serde::{Deserialize, Serialize};

pub use self::write::Writer;
use pathprof_profile::counts::{Build, BuildId, Loss, Profile};
use pathprof_profile::map::FunctionMap;

pub const MAGIC: [u8; 8] = *b"\x89PATHWPP";
pub const VERSION: u32 = 1;

/// The first byte of each kind of section.
mod section {
    pub const GRAMMAR: u8 = b'G';
    pub const MAPS: u8 = b'M';
    pub const INDEX: u8 = b'I';
    pub const CHECKSUM: u8 = b'C';
    pub const HEADER_BYTES: usize = 9;
}

/// What a terminal of the grammar stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Event {
    /// An index into the file's modules, and one into that module's functions.
    pub module: u32,
    pub function: u32,
    /// `None` for the function's entry.
    pub path: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Thread {
    pub process_id: u32,
    pub thread_id: u32,
}

/// How the program that the recorder started came to an end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    Exit(u8),
    Signal(u8),
}

/// The stored form. Changing it changes the file format.
#[derive(Serialize, Deserialize)]
struct Index {
    events: Vec<Event>,
    /// In the order in which they began, each with the name that the grammars have for it.
    threads: Vec<(usize, Thread)>,
    ending: Ending,
    losses: u64,
}

/// A whole recording. Every terminal has an event, and every event's path decodes.
#[derive(Clone, Debug)]
pub struct Trace {
    /// All the file's grammars as one, with a sequence for each thread.
    pub grammar: Grammar,
    pub events: Vec<Event>,
    /// In the order in which they began.
    pub threads: Vec<Thread>,
    /// Each with the number of times that its paths occur.
    pub modules: Vec<(BuildId, Build)>,
    pub ending: Ending,
    pub losses: BTreeSet<Loss>,
    /// More than one if the recorder reached its memory limit.
    pub grammars: usize,
    pub file_bytes: u64,
    /// The part of the file that holds path maps.
    pub map_bytes: u64,
}

impl Trace {
    pub fn function(&self, event: Event) -> &FunctionMap {
        &self.modules[event.module as usize].1.map.functions[event.function as usize]
    }

    /// The counts, without the order.
    pub fn profile(&self) -> Profile {
        let mut profile = Profile { losses: self.losses.clone(), ..Profile::default() };
        self.modules.iter().for_each(|(id, build)| profile.add_build(*id, build.clone()));
        profile
    }
}
