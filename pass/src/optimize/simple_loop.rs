//! The loops that counts can be taken out of.

use crate::ir::effects::may_leave;
use crate::llvm::{Analyses, Block, Loop, Value};

/// A call-free loop with one way in, one back edge and one exit, and no cycle within an iteration.
pub struct SimpleLoop<'a> {
    analyses: &'a Analyses,
    pub blocks: &'a [Block],
    pub preheader: Block,
    pub header: Block,
    pub latch: Block,
    pub exiting: Block,
    pub exit: Block,
}

impl<'a> SimpleLoop<'a> {
    pub fn of(inner: Loop<'a>, analyses: &'a Analyses) -> Option<Self> {
        let (exiting, exit) = inner.only_exit().filter(|_| !inner.instructions().any(may_leave))?;
        let (preheader, header, latch) = (inner.preheader()?, inner.header(), inner.latch()?);
        let it = Self { analyses, blocks: inner.blocks(), preheader, header, latch, exiting, exit };
        (analyses.dominates(exiting, latch) && !analyses.is_irreducible(inner)).then_some(it)
    }

    /// The block that computes a value, if that is in the loop.
    fn block_of(&self, value: Value) -> Option<Block> {
        value.as_instruction().map(|at| at.block()).filter(|block| self.blocks.contains(block))
    }

    pub fn is_invariant(&self, value: Value) -> bool {
        self.block_of(value).is_none()
    }

    /// Whether it is a phi that brings a value from the iteration before.
    pub fn is_carried(&self, value: Value) -> bool {
        value.as_phi().is_some_and(|phi| phi.block() == self.header)
    }

    /// What a value is on arriving at the header from the preheader or the latch.
    pub fn arriving(&self, value: Value, from: Block) -> Value {
        value.on_edge(from, self.header)
    }

    /// Whether the last iteration gets as far as this value.
    pub fn is_ready_at_exit(&self, value: Value) -> bool {
        self.block_of(value).is_none_or(|block| self.analyses.dominates(block, self.exiting))
    }
}
