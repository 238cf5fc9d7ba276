//! Whole program paths: what a trace says about the order of a run's paths.
//!
//! A *terminal* is the number of one distinct event in the trace's grammar. An event is a
//! function's entry, or the end of one of its paths.

pub mod activations;
pub mod excerpt;
pub mod subpaths;
pub mod summary;

use std::collections::HashMap;

use pathprof_paths::Path;
use pathprof_profile::map::FunctionMap;
use pathprof_profile::program::{Function, Program};
use pathprof_profile::trace::Trace;
use pathprof_sequitur::Selection;

/// A trace, joined to the program that the other analyses take.
pub struct Recording {
    pub trace: Trace,
    pub program: Program,
    /// For each terminal, an index into the program's functions.
    functions: Vec<usize>,
}

impl Recording {
    pub fn new(trace: Trace) -> Self {
        let program = Program::of(trace.profile(), true);
        let identity = |map: &FunctionMap| (map.key, map.numbering.possible_paths());
        let indices: HashMap<_, _> =
            program.functions.iter().map(|function| identity(function.map())).zip(0..).collect();
        let functions =
            trace.events.iter().map(|&event| indices[&identity(trace.function(event))]).collect();
        Self { trace, program, functions }
    }

    pub fn function_index(&self, terminal: u32) -> usize {
        self.functions[terminal as usize]
    }

    pub fn function(&self, terminal: u32) -> &Function {
        &self.program.functions[self.function_index(terminal)]
    }

    /// The path's number, or `None` for an entry.
    pub fn number(&self, terminal: u32) -> Option<u64> {
        self.trace.events[terminal as usize].path
    }

    /// `None` for an entry.
    pub fn path(&self, terminal: u32) -> Option<Path> {
        self.function(terminal).map().numbering.decode(self.number(terminal)?)
    }

    /// The events that are paths. Positions in the trace count entries too.
    fn paths(&self) -> Selection<'_> {
        Selection::new(&self.trace.grammar, |terminal| self.number(terminal).is_some())
    }
}
