//! A trace file, joined to the model that the other commands use.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io::ErrorKind;

use anyhow::{Context, Result, anyhow};
use pathprof_format::{Error, Reader};
use pathprof_paths::Path;
use pathprof_profile::map::FunctionMap;
use pathprof_profile::trace::Trace;
use pathprof_sequitur::Selection;
use serde::Serialize;

use crate::progress;
use pathprof_profile::program::{Function, Program};
use pathprof_profile::short_name::short_name;
use pathprof_profile::{text, words};

pub const DEFAULT_FILE: &str = "pathprof.wpp";

pub struct Recording {
    pub trace: Trace,
    pub program: Program,
    /// For each terminal, an index into the program's functions.
    functions: Vec<usize>,
}

/// An event's function and, unless it is an entry, its path: the part of the schema that the
/// `wpp` commands share.
#[derive(Serialize)]
pub struct PathJson<'a> {
    key: String,
    symbol: Cow<'a, str>,
    name: &'a str,
    #[serde(flatten)]
    path: Option<PathFields>,
}

#[derive(Serialize)]
struct PathFields {
    id: String,
    start: &'static str,
    end: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    blocks: Option<Vec<u32>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_block: Option<u32>,
}

impl Recording {
    pub fn load(file: &std::path::Path) -> Result<Self> {
        let _spinner = progress::spinner("Reading");
        let trace = Reader::default().read_trace(file).map_err(|error| match error {
            Error::Io(error) if error.kind() == ErrorKind::NotFound => {
                anyhow!("no such file; `pathprof wpp record -- PROGRAM` makes a trace")
            }
            error => error.into(),
        });
        Ok(Self::new(trace.with_context(|| text::escape_path(file))?))
    }

    pub fn new(trace: Trace) -> Self {
        let program = Program::of(trace.profile(), true);
        let identity = |map: &FunctionMap| (map.key, map.numbering.possible_paths());
        let places: HashMap<_, _> =
            program.functions.iter().map(|function| identity(function.map())).zip(0..).collect();
        let functions =
            trace.events.iter().map(|&it| places[&identity(trace.function(it))]).collect();
        Self { trace, program, functions }
    }

    pub fn function_index(&self, terminal: u32) -> usize {
        self.functions[terminal as usize]
    }

    pub fn function(&self, terminal: u32) -> &Function {
        &self.program.functions[self.function_index(terminal)]
    }

    /// `None` for an entry.
    pub fn number(&self, terminal: u32) -> Option<u64> {
        self.trace.events[terminal as usize].path
    }

    /// `None` for an entry.
    pub fn path(&self, terminal: u32) -> Option<Path> {
        self.function(terminal).map().numbering.decode(self.number(terminal)?)
    }

    /// `score#7`, or `enter score`.
    pub fn label(&self, terminal: u32) -> String {
        let name = short_name(&self.function(terminal).name);
        match self.number(terminal) {
            Some(number) => format!("{name}#{number}"),
            None => format!("enter {name}"),
        }
    }

    pub fn json(&self, terminal: u32, with_blocks: bool) -> PathJson<'_> {
        let function = self.function(terminal);
        let path =
            self.number(terminal).zip(self.path(terminal)).map(|(number, path)| PathFields {
                id: number.to_string(),
                start: words::start(path.start),
                end: words::end(path.end),
                blocks: with_blocks.then_some(path.blocks),
                next_block: path.next_block.filter(|_| with_blocks),
            });
        let symbol = text::from_bytes(function.symbol());
        PathJson { key: function.key(), symbol, name: &function.name, path }
    }

    /// For counting paths where positions count entries too.
    pub fn paths(&self) -> Selection<'_> {
        Selection::new(&self.trace.grammar, |terminal| self.number(terminal).is_some())
    }
}
