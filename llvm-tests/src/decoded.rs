//! What `pathprof decode --format json` prints.
//!
//! These types are written from the documented schema and not shared with the command, so that a
//! change to the schema fails a test.

use std::collections::BTreeMap;

use serde::Deserialize;

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Decoded {
    pub schema: u32,
    pub functions: Vec<Function>,
    pub skipped: Vec<Skipped>,
    pub incomplete: Vec<Incomplete>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Function {
    pub key: String,
    pub symbol: String,
    pub name: String,
    pub module: String,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub at: String,
    pub mode: String,
    pub possible_paths: String,
    pub blocks: Vec<Block>,
    pub paths: Vec<Path>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Block {
    pub name: String,
    pub instructions: u32,
    pub locations: Vec<Location>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Location {
    pub file: String,
    pub line: u32,
    pub column: u32,
    #[serde(default)]
    pub inlined_at: Vec<Location>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Path {
    pub id: String,
    pub count: u64,
    pub start: Start,
    pub end: End,
    pub blocks: Vec<u32>,
    /// Where a back edge or cut leads.
    pub next_block: Option<u32>,
    #[serde(default)]
    pub samples: BTreeMap<String, u64>,
    /// With `--contexts`.
    #[serde(default)]
    pub contexts: Vec<Context>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Context {
    /// The callers' symbols, outermost first.
    pub stack: Vec<String>,
    pub count: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Start {
    Entry,
    Loop,
    Cut,
    Resume,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum End {
    Return,
    BackEdge,
    Cut,
    NoReturn,
    Unwind,
    Suspend,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Skipped {
    pub symbol: String,
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Incomplete {
    pub reason: String,
    pub message: String,
}

impl Decoded {
    /// Those with this symbol or demangled name. A C++ name may leave out its parameters.
    pub fn functions_named<'a>(&'a self, name: &str) -> Vec<&'a Function> {
        let matches = |function: &&Function| {
            let rest = function.name.strip_prefix(name);
            function.symbol == name
                || rest.is_some_and(|rest| rest.is_empty() || is_parameters(rest))
        };
        self.functions.iter().filter(matches).collect()
    }

    /// Panics unless exactly one function has this name.
    #[track_caller]
    pub fn function(&self, name: &str) -> &Function {
        match self.functions_named(name)[..] {
            [function] => function,
            ref found => {
                let names: Vec<_> = self.functions.iter().map(|function| &function.name).collect();
                panic!("{} functions are named {name}, among {names:?}", found.len())
            }
        }
    }
}

fn is_parameters(text: &str) -> bool {
    text.starts_with('(') && (text.ends_with(')') || text.ends_with(") const"))
}

impl Function {
    /// The sum of its paths' counts.
    pub fn total(&self) -> u64 {
        self.paths.iter().map(|path| path.count).sum()
    }

    /// Each path's count, largest first.
    pub fn counts(&self) -> Vec<u64> {
        let mut counts: Vec<_> = self.paths.iter().map(|path| path.count).collect();
        counts.sort_unstable_by(|a, b| b.cmp(a));
        counts
    }

    /// How many of its counted paths began at its entry.
    pub fn calls(&self) -> u64 {
        self.paths.iter().filter(|path| path.start == Start::Entry).map(|path| path.count).sum()
    }
}
