//! Writes a function's counts on its IR.
//!
//! ```text
//! define @f() {                      define @f() inlinehint !prof !{"function_entry_count", 100} {
//!   br %c, %a, %b                      br %c, %a, %b, !prof !{"branch_weights", 90, 10}
//!   call %p()                          call %p(), !prof !{"VP", 0, 90, hash of g, 80}
//! ```
//!
//! Loops get their trip counts from the weights of their latches.

use std::collections::{BTreeMap, HashMap};

use pathprof_paths::StartKind;
use pathprof_profile::context::CallSite;
use pathprof_profile::flow::Flow;
use pathprof_profile::program::Program;

use super::counts::{Instance, calls_by_block};
use crate::llvm::{Block, CallTarget, Function, Thresholds};

/// LLVM promotes no more targets of one call than this.
const MOST_TARGETS: usize = 3;

pub fn annotate(instance: &Instance, program: &Program, thresholds: Thresholds) {
    let function = instance.function;
    let blocks: Vec<Block> = function.blocks().collect();
    let flow = instance.paths.flow(blocks.len());
    weigh_branches(&blocks, &flow);
    weigh_irreducible_loops(function, &blocks, &flow);
    let entries = entry_count(function, &blocks, &flow);
    function.set_entry_count(entries);
    function.keep_profile_name();
    let is_marked = function.has("hot") || function.has("cold") || function.has("noinline");
    if entries >= thresholds.hot && !is_marked {
        function.add_attributes(&["inlinehint"]);
    } else if flow.blocks.iter().all(|&count| count <= thresholds.cold) && !function.has("hot") {
        function.add_attributes(&["cold"]);
    }
    for (block, calls) in (0..).zip(calls_by_block(function)) {
        for (call, at) in (0..).zip(calls).filter(|(_, at)| at.named_callee().is_none()) {
            let total = flow.blocks[block as usize];
            let targets = targets(instance, program, CallSite { block, call }, total);
            if !targets.is_empty() {
                at.set_targets(total, &targets);
            }
        }
    }
}

fn weigh_branches(blocks: &[Block], flow: &Flow) {
    let index: HashMap<Block, u32> = blocks.iter().copied().zip(0..).collect();
    for (from, block) in (0..).zip(blocks) {
        let mut ways = HashMap::<_, u64>::new();
        block.successors().for_each(|to| *ways.entry(to).or_default() += 1);
        // A path does not tell apart the cases that lead to one block, so they share its count.
        let share = |to| flow.edge(from, index[&to]).div_ceil(ways[&to]);
        let counts: Vec<u64> = block.successors().map(share).collect();
        let largest = counts.iter().copied().max().unwrap_or(0);
        if counts.len() > 1 && largest > 0 {
            let scale = largest / u64::from(u32::MAX) + 1;
            block.set_branch_weights(&Vec::from_iter(counts.iter().map(|it| (it / scale) as u32)));
        }
    }
}

/// Branch weights alone do not tell LLVM how such a loop's turns are shared among its headers. The
/// targets of a computed goto become headers later, when the jump is copied into each.
fn weigh_irreducible_loops(function: Function, blocks: &[Block], flow: &Flow) {
    let analyses = function.analyze();
    for (&block, &count) in blocks.iter().zip(&flow.blocks) {
        if analyses.is_irreducible_header(block) || block.has_address_taken() {
            block.set_header_weight(count);
        }
    }
}

/// LLVM derives each block's count from this one and the weights. The true number of entries would
/// make them all wrong where paths were left by `longjmp` or an exception, or a loop is irreducible.
/// So this is the count that makes their sum right.
fn entry_count(function: Function, blocks: &[Block], flow: &Flow) -> u64 {
    let analyses = function.analyze();
    let for_each_entry: f64 = blocks.iter().map(|&block| analyses.frequency(block)).sum();
    let counted: f64 = flow.blocks.iter().map(|&count| count as f64).sum();
    let implied = counted / for_each_entry;
    match (implied / flow.entries as f64 - 1.0).abs() < 0.001 || counted == 0.0 {
        true => flow.entries,
        false => (implied.round() as u64).max(1),
    }
}

/// The most frequent targets of an indirect call that was made `total` times.
fn targets<'a>(
    instance: &Instance,
    program: &'a Program,
    site: CallSite,
    total: u64,
) -> Vec<CallTarget<'a>> {
    let mut calls = BTreeMap::<usize, f64>::new();
    for &callee in instance.callees.get(&site).into_iter().flatten() {
        let context = &program.contexts[callee];
        let function = &program.functions[context.function];
        let entries = context
            .paths
            .iter()
            .filter(|(path, _)| function.decode(**path).start == StartKind::Entry);
        *calls.entry(context.function).or_default() +=
            entries.map(|(_, it)| it.count as f64).sum::<f64>();
    }
    // Recursive calls are not counted, so they share what the others leave.
    let recursive =
        instance.contexts.iter().flat_map(|&id| program.contexts[id].recursive_calls.keys());
    let recursive: Vec<_> =
        recursive.filter(|call| call.0 == Some(site)).map(|call| call.1).collect();
    let counted: f64 = calls.values().sum();
    for &callee in &recursive {
        *calls.entry(callee).or_default() +=
            (total as f64 - counted).max(0.0) / recursive.len() as f64;
    }
    // A context's entries include the recursive calls that return to it.
    let scale = (total as f64 / counted).min(1.0);
    let mut calls: Vec<_> =
        calls.into_iter().map(|(callee, count)| (callee, (count * scale) as u64)).collect();
    calls.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    let mut left = total;
    let target = |(callee, count): (usize, u64)| {
        let (callee, count) = (&program.functions[callee], count.min(left));
        left -= count;
        let file = callee.is_local().then_some(&callee.build.name[..]);
        (count > 0).then(|| CallTarget::new(callee.symbol(), file, count))
    };
    calls.into_iter().take(MOST_TARGETS).filter_map(target).collect()
}
