//! What is known of some functions from when they are instrumented until they are lowered.

use std::ops::Range;

use pathprof_format::layout::SlabLayout;
use pathprof_profile::map::ModuleMap;
use pathprof_toolchain::Processor;
use rustc_hash::FxHashMap;

use super::marker;
use crate::llvm::{Function, Module};

/// Functions that share a map and a run of counters, which the runtime knows as a module.
///
/// Most modules are one unit. But each unoptimised inline function is a unit of its own, so that the
/// linker can keep one copy of its map, as it does of its code. Optimised ones are far fewer, and
/// their maps are up to five times smaller when they are compressed together.
pub struct Unit {
    /// It can still gain counters. Lowering encodes it.
    pub map: ModuleMap,
    /// The counters that instrumenting gave out, which are those that name a single path.
    pub layout: SlabLayout,
    pub processor: Processor,
    pub inline_function: Option<Function>,
    /// For each function that is counted in its calling contexts.
    pub nodes: FxHashMap<Function, Node>,
}

/// The shape of a function's nodes in the calling context tree.
pub struct Node {
    /// The function's, in the map.
    pub index: u32,
    pub words: Range<u64>,
    pub calls: u32,
}

impl Unit {
    /// The words that a function may touch, even if only to add 0.
    pub fn words_of(&self, function: Function) -> Range<u64> {
        self.nodes.get(&function).map_or(0..self.map.slab_words, |node| node.words.clone())
    }

    /// The module's other functions come last, so they have all the markers that are left.
    pub fn functions_with_markers(&self, module: Module) -> Vec<Function> {
        let mut functions =
            self.inline_function.map_or_else(|| module.functions().collect(), |only| vec![only]);
        functions.retain(|&function| marker::any_in(function));
        functions
    }
}
