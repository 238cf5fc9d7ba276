//! The profiled program as every analysis sees it: one entry for each function key.

use std::collections::BTreeMap;
use std::sync::Arc;

use pathprof_format::map::{FunctionMap, ModuleMap};
use pathprof_format::profile::Tally;

#[derive(Clone, Debug, Default)]
pub struct Program {
    /// Sorted by symbol, module and key. It includes the functions that never ran.
    pub functions: Vec<Function>,
    pub skipped: Vec<SkippedFunction>,
    pub incomplete: Vec<Incomplete>,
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
