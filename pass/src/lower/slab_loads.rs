//! Decides where the slab's address is loaded. It is never kept across a call, because `fork` gives
//! the child another slab.

use rustc_hash::FxHashMap;

use crate::ir::effects::may_leave;
use crate::ir::{Marker, Preheaders};
use crate::llvm::{Function, Instruction};

/// Each marker that counts, in order, with the instruction that its slab is loaded before.
///
/// Inlining leaves runs of markers with no call between them, and those share one load.
pub fn place_slab_loads(of: Function, preheaders: &Preheaders) -> Vec<(Instruction, Instruction)> {
    let (mut loads, mut at_bottom) = (Vec::new(), FxHashMap::default());
    for block in of.blocks() {
        let mut current = block.single_predecessor().and_then(|from| at_bottom.get(&from).copied());
        for at in block.instructions() {
            if Marker::of(at).is_some_and(Marker::uses_slab) {
                let load = preheaders.of(at).or(current).unwrap_or(at);
                loads.push((at, *current.insert(load)));
            } else if may_leave(at) {
                current = None;
            }
        }
        at_bottom.extend(current.map(|load| (block, load)));
    }
    loads
}
