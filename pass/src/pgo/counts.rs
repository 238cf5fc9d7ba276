//! What the profile says of one function in the IR.

use std::collections::BTreeMap;

use pathprof_paths::Path;
use pathprof_profile::context::{CallSite, ContextId};
use pathprof_profile::counts::Tally;
use pathprof_profile::flow::Flow;
use pathprof_profile::program::{self, Program};

use crate::ir::effects::is_intrinsic;
use crate::llvm::{Call, Function};

/// Counts by the blocks of each path, since copies of a function may number them differently.
#[derive(Clone, Default)]
pub struct PathCounts(pub BTreeMap<Path, u64>);

impl PathCounts {
    pub fn add(&mut self, function: &program::Function, paths: &BTreeMap<u64, Tally>) {
        for (&number, tally) in paths {
            let sum = self.0.entry(function.decode(number)).or_default();
            *sum = sum.saturating_add(tally.count);
        }
    }

    pub fn in_contexts(program: &Program, contexts: &[ContextId]) -> Self {
        let mut counts = Self::default();
        for context in contexts.iter().map(|&id| &program.contexts[id]) {
            counts.add(&program.functions[context.function], &context.paths);
        }
        counts
    }

    pub fn subtract(&mut self, part: &Self) {
        for (path, &count) in &part.0 {
            self.0.entry(path.clone()).and_modify(|left| *left = left.saturating_sub(count));
        }
    }

    pub fn total(&self) -> f64 {
        self.0.values().map(|&count| count as f64).sum()
    }

    pub fn flow(&self, blocks: usize) -> Flow {
        Flow::of_paths(blocks, self.0.iter().map(|(path, &count)| (path, count)))
    }
}

/// A function that matches the profile, or a clone of one, with the counts that are its own.
pub struct Instance {
    pub function: Function,
    pub paths: PathCounts,
    /// In ascending order.
    pub contexts: Vec<ContextId>,
    /// The contexts that those call, by site. Only for blocks that still have the same calls.
    pub callees: BTreeMap<CallSite, Vec<ContextId>>,
}

/// Each block's calls, as a map lists them.
pub fn calls_by_block(function: Function) -> Vec<Vec<Call>> {
    let calls = |block: crate::llvm::Block| {
        let real = block.instructions().filter(|&at| !is_intrinsic(at) && !at.is_inline_assembly());
        real.filter_map(|at| at.as_call()).collect()
    };
    function.blocks().map(calls).collect()
}

/// The children of each context.
pub struct Children(Vec<Vec<ContextId>>);

impl Children {
    pub fn of(program: &Program) -> Self {
        let mut children = vec![Vec::new(); program.contexts.len()];
        for (id, context) in program.contexts.iter().enumerate() {
            context.parent.into_iter().for_each(|parent| children[parent].push(id));
        }
        Self(children)
    }

    pub fn instance(
        &self,
        program: &Program,
        function: Function,
        paths: PathCounts,
        contexts: Vec<ContextId>,
    ) -> Instance {
        let calls = calls_by_block(function);
        let mut callees = BTreeMap::<_, Vec<_>>::new();
        for &caller in &contexts {
            let blocks = &program.functions[program.contexts[caller].function].map().blocks;
            for &callee in &self.0[caller] {
                let is_unchanged = |site: &CallSite| {
                    blocks[site.block as usize].calls.len() == calls[site.block as usize].len()
                };
                if let Some(site) = program.contexts[callee].site.filter(is_unchanged) {
                    callees.entry(site).or_default().push(callee);
                }
            }
        }
        Instance { function, paths, contexts, callees }
    }
}
