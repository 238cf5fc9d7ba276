//! The profiled program as every analysis sees it: one entry for each function key.

use std::collections::BTreeMap;
use std::sync::Arc;

use pathprof_paths::Path;

use crate::counts::{SampleTotals, SampledEvent, Tally};
use crate::map::{FunctionMap, ModuleMap};

#[derive(Clone, Debug, Default)]
pub struct Program {
    /// Sorted by symbol, module and key. It includes the functions that never ran.
    pub functions: Vec<Function>,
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
        self.functions.iter().any(|function| function.module.mode.samples())
    }
}

#[derive(Clone, Debug)]
pub struct Function {
    /// Demangled.
    pub name: String,
    /// One of the modules that hold this function. Its ids are indices into this module.
    pub module: Arc<ModuleMap>,
    pub index: usize,
    /// By path number, summed over every copy of the function. Every number decodes.
    pub paths: BTreeMap<u64, Tally>,
}

impl Function {
    pub fn map(&self) -> &FunctionMap {
        &self.module.functions[self.index]
    }

    pub fn symbol(&self) -> &[u8] {
        &self.module[self.map().symbol]
    }

    /// The key as every output writes it.
    pub fn key(&self) -> String {
        format!("{:016x}", self.map().key)
    }

    /// The source file's name and the line of the declaration, if there is debug info.
    pub fn declared_at(&self) -> Option<(&[u8], u32)> {
        let scope = &self.module[self.map().scope?];
        Some((&self.module[scope.file].name, scope.function_line))
    }

    /// Whether `-g` would give it lines. Some functions that the compiler makes never have any.
    pub fn needs_debug_info(&self) -> bool {
        self.module.scopes.is_empty()
    }

    /// The sum of its paths' counts.
    pub fn runs(&self) -> u128 {
        self.paths.values().map(|tally| u128::from(tally.count)).sum()
    }

    /// IR instructions in one run of a path, without those of the functions that it calls.
    pub fn instructions(&self, path: &Path) -> u64 {
        let blocks = &self.map().blocks;
        path.blocks.iter().map(|&block| u64::from(blocks[block as usize].instructions)).sum()
    }

    /// The sum of its paths' costs. A path's cost is its count times its instructions.
    pub fn cost(&self) -> u128 {
        self.decoded_paths().fold(0, |sum: u128, (_, path, tally)| {
            sum.saturating_add(u128::from(tally.count) * u128::from(self.instructions(&path)))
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

/// Something known to be missing from the counts.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Incomplete {
    pub reason: &'static str,
    pub message: String,
}
