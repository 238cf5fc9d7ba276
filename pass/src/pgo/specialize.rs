//! Gives a hot call its own copy of a small callee that takes other paths there than elsewhere.
//!
//! ```text
//! f: call @g      g: 50% left              f: call @g.1    g.1: 100% left
//! h: call @g                               h: call @g      g:   100% right
//! ```
//!
//! The inliner scales a callee's weights but cannot change their ratios. With a clone, which it then
//! inlines, each inlined copy has the weights of its own context. The clone has the same code, and
//! only direct calls go to it, so no address changes.

use std::collections::{HashMap, VecDeque};

use pathprof_profile::context::{CallSite, ContextId};
use pathprof_profile::program::Program;

use super::counts::{Children, Instance, PathCounts, calls_by_block};
use crate::llvm::{Function, Thresholds};

/// In instructions. A hot call to anything smaller is inlined whether or not it is cloned.
const LARGEST_CALLEE: usize = 400;
/// The share of a callee's runs that must take other paths in a context than overall.
const LEAST_DIFFERENCE: f64 = 0.1;

/// `instances` gains the clones, and each original keeps the counts that no clone took.
pub fn clone_for_contexts(
    instances: &mut Vec<Instance>,
    program: &Program,
    thresholds: Thresholds,
) {
    let size = |function: Function| function.instructions().count();
    let originals: HashMap<Function, usize> =
        instances.iter().map(|it| it.function).zip(0..).collect();
    let overall: Vec<PathCounts> = instances.iter().map(|it| it.paths.clone()).collect();
    let mut budget = 2000 + instances.iter().map(|it| size(it.function)).sum::<usize>() / 4;
    let children = Children::of(program);
    // The contexts that clones have taken from each one's original.
    let mut is_taken = vec![false; program.contexts.len()];
    // Calls are redirected last, so that every clone is made from unchanged code.
    let mut redirections = Vec::new();

    // Callers come before their callees, since a parent's id is lower than its children's.
    let mut order: Vec<usize> = (0..instances.len()).collect();
    order.sort_by_key(|&index| instances[index].contexts.iter().min().copied());
    let mut pending = VecDeque::from(order);
    while let Some(caller) = pending.pop_front() {
        let calls = calls_by_block(instances[caller].function);
        for (CallSite { block, call }, mut contexts) in instances[caller].callees.clone() {
            let call = calls[block as usize][call as usize];
            let callee = call.callee().as_function().filter(|&callee| call.has_type_of(callee));
            let Some(&original) = callee.and_then(|callee| originals.get(&callee)) else {
                continue;
            };
            let callee = instances[original].function;
            let is_ours = |id: &ContextId| {
                let parent = program.contexts[*id].parent.expect("a callee has a caller");
                !is_taken[*id]
                    && (caller >= overall.len() || !is_taken[parent])
                    && instances[original].contexts.binary_search(id).is_ok()
            };
            contexts.retain(is_ours);
            contexts.sort_unstable();
            let paths = PathCounts::in_contexts(program, &contexts);
            let is_recursive = instances[original]
                .contexts
                .iter()
                .any(|&id| !program.contexts[id].recursive_calls.is_empty());
            let is_worth_it = paths.flow(callee.blocks().count()).entries >= thresholds.hot
                && difference(&paths, &overall[original]) >= LEAST_DIFFERENCE
                && size(callee) <= LARGEST_CALLEE.min(budget);
            if !is_worth_it || is_recursive || callee.has("noinline") || !callee.can_be_cloned() {
                continue;
            }
            budget -= size(callee);
            instances[original].paths.subtract(&paths);
            contexts.iter().for_each(|&id| is_taken[id] = true);
            let clone = callee.local_clone();
            redirections.push((call, clone));
            pending.push_front(instances.len());
            instances.push(children.instance(program, clone, paths, contexts));
        }
    }
    for (call, clone) in redirections {
        call.set_callee(clone);
    }
    for original in &mut instances[..overall.len()] {
        original.contexts.retain(|&id| !is_taken[id]);
        let (paths, contexts) =
            (std::mem::take(&mut original.paths), std::mem::take(&mut original.contexts));
        *original = children.instance(program, original.function, paths, contexts);
    }
}

/// The total variation distance between two distributions of paths, from 0 to 1.
fn difference(part: &PathCounts, whole: &PathCounts) -> f64 {
    let (part_total, whole_total) = (part.total(), whole.total());
    let excess = |(path, &count): (_, &u64)| {
        let overall = whole.0.get(path).map_or(0.0, |&count| count as f64 / whole_total);
        (count as f64 / part_total - overall).max(0.0)
    };
    part.0.iter().map(excess).sum()
}
