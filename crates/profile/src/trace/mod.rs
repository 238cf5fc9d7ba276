//! A whole program path: every thread's function entries and paths in order, as a grammar.

mod contexts;
mod sites;

use std::collections::BTreeSet;

use pathprof_sequitur::Grammar;

use crate::counts::{Build, BuildId, Loss, Profile};
use crate::map::FunctionMap;

/// What a terminal of the grammar stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TraceEvent {
    /// An index into the file's modules, and one into that module's functions.
    pub module: u32,
    pub function: u32,
    /// `None` for the function's entry.
    pub path: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Thread {
    pub process_id: u32,
    pub thread_id: u32,
}

/// How the program that the recorder started came to an end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Exit(u8),
    Signal(u8),
}

/// A whole recording. Every terminal has an event, and every event's path decodes.
#[derive(Clone, Debug)]
pub struct Trace {
    /// All the file's grammars as one, with a sequence for each thread.
    pub grammar: Grammar,
    pub events: Vec<TraceEvent>,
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
    pub fn function(&self, event: TraceEvent) -> &FunctionMap {
        self.modules[event.module as usize].1.map.function(event.function)
    }

    /// The counts, without the order.
    pub fn profile(&self) -> Profile {
        let mut profile = Profile { losses: self.losses.clone(), ..Profile::default() };
        self.modules.iter().for_each(|(id, build)| profile.add_build(*id, build.clone()));
        profile
    }
}
