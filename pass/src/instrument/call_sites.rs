//! Numbers a function's calls for the calling context tree.

use std::ops::Range;

use pathprof_abi::context::{MAX_NODE_HALF, SLOT_BYTES};
use pathprof_profile::map::FunctionMap;
use rustc_hash::FxHashSet;

use crate::ir::effects::{is_listed_call, is_real_call};
use crate::ir::{Marker, Node, TailCall, marker};
use crate::llvm::{Builder, Call, Function, Instruction, Opcode, Terminator};

/// Puts a marker before each call that the map lists, so that a copy of the call keeps its number.
///
/// When sampling, `self_contained` is given, and any call of another function gets a poll on each side:
///
/// ```text
/// @f()   =>   at_call(0); call(2); @f(); at_call(3)
/// ```
pub fn mark(function: Function, self_contained: Option<&FxHashSet<Function>>) {
    let calls =
        function.instructions().filter(|&at| is_listed_call(at)).filter_map(|at| at.as_call());
    let calls: Vec<_> =
        calls.map(|call| (call, self_contained.and_then(|set| poll_after(call, set)))).collect();
    // A call may return to just before the next, so these polls go in first.
    for ((_, after), index) in calls.iter().zip(0u32..) {
        if let Some(after) = after {
            let builder = Builder::before(*after);
            Marker::AtCall { call: builder.word(u64::from(index) + 1) }.insert(&builder);
        }
    }
    for ((call, after), index) in calls.into_iter().zip(0..) {
        let builder = Builder::before(*call);
        if after.is_some() {
            Marker::AtCall { call: builder.word(0) }.insert(&builder);
        }
        if is_real_call(*call) {
            Marker::Call { index }.insert(&builder);
        }
    }
}

/// The instrumented functions whose time is all on paths, as they make no tail call.
pub fn self_contained(instrumented: &[Function]) -> FxHashSet<Function> {
    let qualifies =
        |function: &Function| function.blocks().all(|at| TailCall::ending(at).is_none());
    instrumented.iter().copied().filter(qualifies).collect()
}

/// Where a call returns to, if it may leave instrumented code and a poll there does no harm.
fn poll_after(call: Call, self_contained: &FxHashSet<Function>) -> Option<Instruction> {
    let is_tail_call = TailCall::ending(call.block()).is_some_and(|tail| tail.call == call);
    if is_tail_call || call.callee().as_function().is_some_and(|it| self_contained.contains(&it)) {
        return None;
    }
    let next = match call.block().terminator_kind() {
        _ if call.block().terminator() != *call => call.following().find(|&at| at != *call),
        Terminator::Invoke { normal, .. } if normal.single_predecessor().is_some() => {
            normal.instructions().find(|at| !at.is(Opcode::PHI))
        }
        _ => None,
    };
    next.filter(|next| !next.is(Opcode::UNREACHABLE))
}

/// `None` if the function is too large for a node. It then loses its call markers, and counts flat.
pub fn node(function: Function, index: u32, words: Range<u64>, map: &FunctionMap) -> Option<Node> {
    let calls = map.blocks.iter().map(|block| block.calls.len() as u64).sum::<u64>();
    if (calls * u64::from(SLOT_BYTES)).max(8 * (words.end - words.start)) < MAX_NODE_HALF.into() {
        return Some(Node { index, words, calls: calls as u32 });
    }
    for (call, marker) in marker::collect(function.instructions()) {
        if let Marker::Call { .. } = marker {
            call.erase();
        }
    }
    None
}
