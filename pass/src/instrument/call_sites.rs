//! Numbers a function's calls for the calling context tree.

use std::ops::Range;

use pathprof_abi::context::{MAX_NODE_HALF, SLOT_BYTES};
use pathprof_profile::map::FunctionMap;

use crate::ir::effects::is_real_call;
use crate::ir::{Marker, Node, marker};
use crate::llvm::{Builder, Function};

/// Puts a marker before each call that the map lists, so that a copy of the call keeps its number.
pub fn mark(function: Function) {
    let calls: Vec<_> = function.instructions().filter(|&at| is_real_call(at)).collect();
    for (call, index) in calls.into_iter().zip(0..) {
        Marker::Call { index }.insert(&Builder::before(call));
    }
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
