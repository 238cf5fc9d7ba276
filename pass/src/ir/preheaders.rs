//! Where to load what a loop's markers need, so that it is loaded once.

use rustc_hash::FxHashMap;

use super::effects::may_leave;
use super::marker::is_marker;
use crate::llvm::{Analyses, Instruction};

/// For each marker in a loop without calls, the end of the outermost such loop's preheader.
#[derive(Default)]
pub struct Preheaders(FxHashMap<Instruction, Instruction>);

impl Preheaders {
    pub fn of_call_free_loops(analyses: &Analyses) -> Self {
        let mut ends = FxHashMap::default();
        for each in analyses.loops().filter(|each| !each.instructions().any(may_leave)) {
            let Some(preheader) = each.preheader() else { continue };
            for marker in each.instructions().filter(|&at| is_marker(at)) {
                ends.entry(marker).or_insert(preheader.terminator());
            }
        }
        Self(ends)
    }

    pub fn of(&self, marker: Instruction) -> Option<Instruction> {
        self.0.get(&marker).copied()
    }
}
