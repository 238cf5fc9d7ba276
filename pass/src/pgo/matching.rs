//! Finds each function's counts: those of the same symbol with the same graph.

use std::collections::HashMap;

use pathprof_profile::context::ContextId;
use pathprof_profile::names::is_rust;
use pathprof_profile::program::{self, Program};
use pathprof_profile::text::{counted, escape_bytes};

use super::counts::{Children, Instance, PathCounts};
use crate::llvm::{Function, Module};

pub struct Matches {
    /// In the module's order.
    pub functions: Vec<Instance>,
    /// The functions whose graph is not the profile's, and the paths that they ran there.
    changed: u64,
    changed_runs: f64,
    /// The functions that the profile lacks.
    unknown: u64,
}

impl Matches {
    pub fn new(module: Module, directory: &[u8], program: &Program) -> Self {
        let mut by_symbol = HashMap::<_, Vec<_>>::new();
        for (index, function) in program.functions.iter().enumerate() {
            if function.build.is_for_pgo {
                by_symbol.entry(function.symbol()).or_default().push(index);
            }
        }
        let mut contexts: Vec<Vec<ContextId>> = vec![Vec::new(); program.functions.len()];
        (0..).zip(&program.contexts[..]).for_each(|(id, it)| contexts[it.function].push(id));
        let children = Children::of(program);

        let mut matches = Self { functions: Vec::new(), changed: 0, changed_runs: 0.0, unknown: 0 };
        for function in module.functions().filter(|it| it.is_defined()) {
            let mut copies = by_symbol.get(function.name()).cloned().unwrap_or_default();
            // A Rust symbol is unique even if it is local, and its module's name is not stable.
            if function.is_local() && !is_rust(function.name()) {
                let likeness = |&it: &usize| likeness(&program.functions[it], module, directory);
                let best = copies.iter().map(likeness).max().unwrap_or(0);
                copies.retain(|copy| best > 0 && likeness(copy) == best);
            }
            let graph = graph_of(function);
            let (same, other): (Vec<_>, Vec<_>) =
                copies.into_iter().partition(|&it| has_graph(&program.functions[it], &graph));
            if same.is_empty() {
                *if other.is_empty() { &mut matches.unknown } else { &mut matches.changed } += 1;
                matches.changed_runs +=
                    other.iter().map(|&it| program.functions[it].runs() as f64).sum::<f64>();
                continue;
            }
            let mut paths = PathCounts::default();
            for copy in same.iter().map(|&it| &program.functions[it]) {
                paths.add(copy, &copy.paths);
            }
            let mut contexts: Vec<_> = same.iter().flat_map(|&it| &contexts[it]).copied().collect();
            contexts.sort_unstable();
            matches.functions.push(children.instance(program, function, paths, contexts));
        }
        matches
    }

    /// What to tell the user, if the profile is not of this code.
    pub fn shortfall(&self, module: Module, program: &Program, profile: &str) -> Option<String> {
        let source = escape_bytes(module.source_name());
        if !program.functions.iter().any(|function| function.build.is_for_pgo) {
            return Some(format!(
                "{source}: {profile} is not used, as no build with --pp-for=pgo made it"
            ));
        }
        let matched = self.functions.len() as u64;
        let all = counted(matched + self.changed + self.unknown, "function");
        if self.changed == 0 {
            // The linker drops functions that nothing uses, so a few that are unknown are no news.
            let is_foreign = matched == 0 && self.unknown > 0;
            return is_foreign.then(|| {
                format!("{source}: {profile} matches 0 of {all} (0%), as it has none of them")
            });
        }
        let kept: f64 = self.functions.iter().map(|instance| instance.paths.total()).sum();
        let share = if self.changed_runs == 0.0 { 1.0 } else { kept / (kept + self.changed_runs) };
        Some(format!(
            "{source}: {profile} matches {matched} of {all}, with {}% of its counts for this file; \
             {} changed, and will be optimised without it",
            (100.0 * share) as u32,
            self.changed
        ))
    }
}

/// How sure it is that a local function is this module's. Builds are often made in another folder.
fn likeness(function: &program::Function, module: Module, directory: &[u8]) -> usize {
    let (theirs, ours) = (&function.build.name[..], module.source_name());
    let parts = |name| <[u8]>::rsplit(name, |&byte| byte == b'/');
    let common = parts(theirs).zip(parts(ours)).take_while(|(a, b)| a == b).count();
    match theirs == ours {
        true => usize::MAX - usize::from(function.build.directory != directory),
        false => common,
    }
}

/// Each block's successors, by index.
fn graph_of(function: Function) -> Vec<Vec<u32>> {
    let index: HashMap<_, u32> = function.blocks().zip(0..).collect();
    function.blocks().map(|block| block.successors().map(|to| index[&to]).collect()).collect()
}

fn has_graph(function: &program::Function, graph: &[Vec<u32>]) -> bool {
    let blocks = &function.map().blocks;
    blocks.len() == graph.len()
        && blocks
            .iter()
            .zip(graph)
            .all(|(it, to)| it.terminator.successors().eq(to.iter().copied()))
}
