//! Moves markers above the calls that have become tail calls since the markers were put in.
//!
//! ```text
//! %x = tail call @f()          count(3)
//! count(3)                =>   %x = tail call @f()
//! ret %x                       ret %x
//! ```
//!
//! A marker after the call would keep the caller's frame. The path is decided before the call, so
//! it is counted there, as it would have been had the tail call been in the source.

use std::collections::HashSet;

use super::later_paths::starts_path_after_call;
use super::sink_counts::Stage;
use crate::ir::effects::is_pure;
use crate::ir::marker::{Marker, is_marker};
use crate::ir::{TailCall, Unit};
use crate::llvm::{Call, Function, Opcode};

/// How many functions are searched for a cycle of tail calls.
const LONGEST_CYCLE: usize = 32;

/// While the optimiser can still turn recursion into a loop, `return n * f(n - 1)` counts as one.
pub fn hoist_markers_above_tail_calls(function: Function, unit: &Unit, stage: Stage) {
    // LLVM would add the total to the result of a `musttail` call too, and then fail to compile it.
    let may_accumulate = stage != Stage::Finished
        && !function.instructions().filter_map(|at| at.as_call()).any(Call::is_must_tail);
    remove_idle_landing_pads(function);
    for block in function.blocks().collect::<Vec<_>>() {
        let Some(tail) = TailCall::past_markers(block) else { continue };
        let later_blocks = tail.route[1..].iter().flat_map(|block| block.instructions());
        let markers: Vec<_> =
            tail.call.following().chain(later_blocks).filter_map(Marker::of).collect();
        if !markers.is_empty()
            && tail.returns_result(may_accumulate && tail.call.callee() == function.value())
            && (!starts_path_after_call(&tail, &markers, unit) || may_recur(tail.call))
        {
            tail.duplicate_epilogue();
            hoist(tail.call);
        }
    }
}

/// An empty destructor leaves a landing pad that holds only markers, where the plain build has a
/// tail call. In a cycle, the counts of an exception passing through are given up for that call.
fn remove_idle_landing_pads(function: Function) {
    let invokes = function.blocks().filter_map(TailCall::invoke);
    let recurring: Vec<_> =
        invokes.filter(|tail| tail.returns_result(false) && may_recur(tail.call)).collect();
    // A callee may use any stack slot of its caller's.
    if !recurring.is_empty() && !function.instructions().any(|at| at.is(Opcode::ALLOCA)) {
        recurring.iter().for_each(|tail| tail.route[0].turn_invoke_into_tail_call());
    }
}

/// Whether tail calls can be seen to lead from this one back to its function, or to a dispatch
/// through a pointer of that function's type. A frame for each round could overflow the stack,
/// which is worse than counting what follows the call before it.
fn may_recur(call: Call) -> bool {
    let (caller, mut seen, mut pending) = (call.function(), Vec::new(), vec![call]);
    while let Some(call) = pending.pop() {
        match call.callee().as_function() {
            Some(callee) if callee == caller => return true,
            Some(callee) if seen.len() < LONGEST_CYCLE && !seen.contains(&callee) => {
                seen.push(callee);
                let tails = callee
                    .blocks()
                    .filter_map(|at| TailCall::past_markers(at).or_else(|| TailCall::invoke(at)));
                pending.extend(tails.map(|tail| tail.call));
            }
            None if call.named_callee().is_none() && call.has_type_of(caller) => return true,
            _ => {}
        }
    }
    false
}

fn hoist(call: Call) {
    let mut needs_result = HashSet::from([call.value()]);
    for at in call.following().collect::<Vec<_>>() {
        if (is_marker(at) || is_pure(at)) && !at.operands().any(|it| needs_result.contains(&it)) {
            at.move_before(*call);
        } else {
            needs_result.insert(at.value());
        }
    }
}
