//! Tells which functions' code differs between two builds, and how calls out of them changed.

use std::collections::{BTreeMap, BTreeSet};

use pathprof_profile::names::demangle;
use pathprof_profile::program::{Function, Program};

use super::{Both, Copies};
use crate::calls::{CallGraph, CallTree, Callee};
use crate::select::FunctionFilter;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edit {
    Added,
    Removed,
    Changed,
}

/// A function that is not instrumented, and how often each profile called it.
pub struct OutsideCalls {
    pub name: String,
    pub calls: Both<u128>,
}

pub(super) fn of(copies: &Copies) -> Option<Edit> {
    if copies.iter().any(Vec::is_empty) {
        return Some(if copies[0].is_empty() { Edit::Added } else { Edit::Removed });
    }
    let [old, new] =
        copies.each_ref().map(|side| BTreeSet::from_iter(side.iter().map(|it| code(it))));
    // A generic function that has only gained or lost an instance was not edited.
    (!old.is_subset(&new) && !new.is_subset(&old)).then_some(Edit::Changed)
}

/// What the map knows of a function's code. It stays the same when the function only moves, in its
/// file or with its folder, and when comments or blank lines are added to it.
fn code(function: &Function) -> impl Ord + use<> {
    let module = &*function.module;
    let blocks = function.map().blocks.iter().map(|block| {
        let columns = Vec::from_iter(block.locations.iter().map(|&at| module[at].column));
        let callees = block.calls.iter().map(|call| call.callee.map(|it| demangle(&module[it])));
        (block.instructions, columns, Vec::from_iter(callees), block.terminator.targets())
    });
    Vec::from_iter(blocks)
}

/// Those that the matching functions call more or less often than they did, the largest change first.
pub(super) fn outside_calls(
    programs: Both<&Program>,
    filter: &FunctionFilter,
) -> Vec<OutsideCalls> {
    let mut calls = BTreeMap::<String, Both<u128>>::new();
    for (side, program) in programs.into_iter().enumerate() {
        let tree = CallTree::of(program);
        for edge in CallGraph::of(&tree).edges {
            if let Callee::Uninstrumented(symbol) = edge.callee
                && filter.matches(&program.functions[edge.caller])
            {
                calls.entry(demangle(symbol)).or_default()[side] += u128::from(edge.calls);
            }
        }
    }
    calls.retain(|_, [old, new]| old != new);
    let mut changed =
        Vec::from_iter(calls.into_iter().map(|(name, calls)| OutsideCalls { name, calls }));
    changed.sort_by_key(|it| std::cmp::Reverse(it.calls[0].abs_diff(it.calls[1])));
    changed
}
