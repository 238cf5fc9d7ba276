//! The profiled program as every analysis sees it: one entry for each function key.

use std::collections::BTreeMap;
use std::sync::Arc;

use pathprof_paths::Path;

use crate::context::ContextTree;
use crate::counts::{SampleTotals, SampledEvent, Tally};
use crate::index::{FunctionEntry, LazyMap, ModuleIndex};
use crate::map::FunctionMap;

#[derive(Clone, Debug, Default)]
pub struct Program {
    /// Sorted by symbol, module and key. It includes the functions that never ran.
    pub functions: Vec<Function>,
    /// Empty without calling contexts. It names a function by its index in `functions`.
    pub contexts: ContextTree<usize>,
    pub skipped: Vec<SkippedFunction>,
    pub incomplete: Vec<Incomplete>,
    pub sampling: BTreeMap<SampledEvent, SampleTotals>,
}

impl Program {
    pub fn runs(&self) -> u128 {
        self.functions.iter().map(Function::runs).sum()
    }

    pub fn cost(&self) -> u128 {
        self.functions.iter().map(Function::cost).fold(0, u128::saturating_add)
    }

    /// Whether any of it was built to be sampled.
    pub fn can_be_sampled(&self) -> bool {
        self.functions.iter().any(|function| function.build.mode.samples())
    }
}

#[derive(Clone, Debug)]
pub struct Function {
    /// Demangled.
    pub name: String,
    /// One of the modules that hold this function.
    pub build: Arc<ModuleIndex>,
    /// Its place in `build`.
    pub index: usize,
    /// The tables that its ids refer to. Using this, [`Self::map`] or [`Self::decode`] keeps its part
    /// of the module in memory, so code that visits every function should do without them.
    pub module: LazyMap,
    /// By path number, summed over every copy of the function. Every number decodes.
    pub paths: BTreeMap<u64, Tally>,
    /// Path numbers in order, each with its instructions.
    pub(crate) known_instructions: Box<[(u64, u64)]>,
}

impl Function {
    /// With nothing counted.
    pub fn new(build: &Arc<ModuleIndex>, index: usize) -> Self {
        Self {
            name: crate::names::demangle(&build.functions[index].symbol),
            build: Arc::clone(build),
            index,
            module: LazyMap { index: Arc::clone(build), part: build.locate(index as u32).0 },
            paths: BTreeMap::new(),
            known_instructions: Box::default(),
        }
    }

    fn entry(&self) -> &FunctionEntry {
        &self.build.functions[self.index]
    }

    pub fn key_number(&self) -> u64 {
        self.entry().key
    }

    pub fn is_local(&self) -> bool {
        self.entry().is_local
    }

    pub fn possible_paths(&self) -> u64 {
        self.entry().possible_paths
    }

    /// Its map in `part`, which is its part of the module.
    pub fn map_in<'a>(&self, part: &'a crate::map::ModuleMap) -> &'a FunctionMap {
        &part.functions[self.index - self.build.parts[self.module.part].functions.start as usize]
    }

    pub fn map(&self) -> &FunctionMap {
        self.map_in(&self.module)
    }

    pub fn symbol(&self) -> &[u8] {
        &self.entry().symbol
    }

    /// The key as every output writes it.
    pub fn key(&self) -> String {
        format!("{:016x}", self.key_number())
    }

    /// The source file's name and the line of the declaration, if there is debug info.
    pub fn declared_at(&self) -> Option<(&[u8], u32)> {
        let scope = &self.module[self.map().scope?];
        Some((&self.module[scope.file].name, scope.function_line))
    }

    /// Whether `-g` would give it lines. Some functions that the compiler makes never have any.
    pub fn needs_debug_info(&self) -> bool {
        !self.build.has_debug_info
    }

    /// The sum of its paths' counts.
    pub fn runs(&self) -> u128 {
        self.paths.values().map(|tally| u128::from(tally.count)).sum()
    }

    /// IR instructions in one run of a path, without those of the functions that it calls.
    pub fn instructions(&self, path: &Path) -> u64 {
        self.map().instructions(path)
    }

    /// [`Self::instructions`] by the path's number.
    pub fn instructions_of(&self, number: u64) -> u64 {
        match self.known_instructions.binary_search_by_key(&number, |known| known.0) {
            Ok(at) => self.known_instructions[at].1,
            Err(_) => self.instructions(&self.decode(number)),
        }
    }

    /// The sum of its paths' costs. A path's cost is its count times its instructions.
    pub fn cost(&self) -> u128 {
        self.paths.iter().fold(0, |sum: u128, (&number, tally)| {
            sum.saturating_add(u128::from(tally.count) * u128::from(self.instructions_of(number)))
        })
    }

    /// Each path that ran, in the order of their numbers.
    pub fn decoded_paths(&self) -> impl Iterator<Item = (u64, Path, &Tally)> {
        self.paths.iter().map(|(&number, tally)| (number, self.decode(number), tally))
    }

    /// The path of one of the numbers in [`Self::paths`].
    pub fn decode(&self, number: u64) -> Path {
        self.map().numbering.decode(number).expect("the reader checks each number")
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SkippedFunction {
    pub symbol: String,
    pub reason: String,
}

/// The [`Incomplete::reason`] when builds that were replaced are left out.
pub const OLDER_BUILD: &str = "older-build";

/// Something known to be missing from the counts.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Incomplete {
    pub reason: &'static str,
    pub message: String,
}
