//! Decides where the slab's address is loaded. It is never kept across a call, because `fork` gives
//! the child another slab.

use rustc_hash::FxHashMap;

use crate::effects::may_leave;
use crate::llvm::{Analyses, Block, Value};
use crate::marker::{self, Marker};

/// For each marker in a loop without calls, the end of the outermost such loop's preheader.
pub fn call_free_preheaders(analyses: &Analyses) -> FxHashMap<Value, Value> {
    let mut preheaders = FxHashMap::default();
    for each in analyses.loops().into_iter().filter(|each| !each.instructions().any(may_leave)) {
        if let Some(preheader) = each.preheader() {
            for call in each.instructions().filter(|&at| marker::is_marker(at)) {
                preheaders.entry(call).or_insert(preheader.terminator());
            }
        }
    }
    preheaders
}

/// Each marker that counts, in order, with the instruction that its slab is loaded before.
///
/// Inlining leaves runs of markers with no call between them, and those share one load.
pub fn anchors(function: Value, preheaders: &FxHashMap<Value, Value>) -> Vec<(Value, Value)> {
    let mut anchored = Vec::new();
    let mut at_bottom: FxHashMap<Block, Value> = FxHashMap::default();
    for block in function.blocks() {
        let mut sources = block.predecessors();
        let only_source = sources.next().filter(|_| sources.next().is_none());
        let mut current = only_source.and_then(|from| at_bottom.get(&from).copied());
        for at in block.instructions() {
            if matches!(Marker::of(at), Some(Marker::Count { .. } | Marker::Hash { .. })) {
                let anchor = preheaders.get(&at).copied().or(current).unwrap_or(at);
                anchored.push((at, *current.insert(anchor)));
            } else if may_leave(at) {
                current = None;
            }
        }
        at_bottom.extend(current.map(|anchor| (block, anchor)));
    }
    anchored
}
