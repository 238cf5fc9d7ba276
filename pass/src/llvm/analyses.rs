//! LLVM's loops and frequencies. They describe the function as it was when they were
//! made, so ask everything before changing its edges.

use std::ffi::CStr;

use super::value::llvm;
use super::{Block, Value, shim, slice};

pub struct Analyses(shim::AnalysesRef);

/// A natural loop. It lives as long as the [`Analyses`] that found it.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Loop(shim::LoopRef);

impl Analyses {
    pub fn new(function: Value) -> Self {
        Self(llvm!(shim::pathprof_analyze(function.0)))
    }

    /// Gives loops preheaders, single latches and exits of their own, where it can.
    pub fn simplify_loops(&mut self) {
        llvm!(shim::pathprof_simplify_loops(self.0));
    }

    /// How often the block is expected to run for each call.
    pub fn frequency(&self, block: Block) -> f64 {
        llvm!(shim::pathprof_block_frequency(self.0, block))
    }

    pub fn probability(&self, from: Block, successor: u32) -> f64 {
        llvm!(shim::pathprof_edge_probability(self.0, from, successor))
    }

    pub fn dominates(&self, first: Block, second: Block) -> bool {
        llvm!(shim::pathprof_dominates(self.0, first, second))
    }

    /// Outer loops come before their inner ones.
    pub fn loops(&self) -> Vec<Loop> {
        let mut count = 0;
        llvm!(slice(shim::pathprof_loops(self.0, &mut count), count)).to_vec()
    }

    /// Whether it holds a cycle with several ways in. LLVM sees no loop in one, so even a block of
    /// an innermost loop may run many times a turn.
    pub fn is_irreducible(&self, of: Loop) -> bool {
        llvm!(shim::pathprof_loop_is_irreducible(self.0, of))
    }

    /// The loops that hold a block, innermost first.
    pub fn loops_around(&self, block: Block) -> impl Iterator<Item = Loop> + use<> {
        let wrap = |raw: shim::LoopRef| (!raw.is_null()).then_some(Loop(raw));
        let innermost = wrap(llvm!(shim::pathprof_loop_of(self.0, block)));
        std::iter::successors(innermost, move |&inner| {
            wrap(llvm!(shim::pathprof_loop_parent(inner)))
        })
    }
}

impl Drop for Analyses {
    fn drop(&mut self) {
        llvm!(shim::pathprof_drop_analyses(self.0));
    }
}

impl Loop {
    /// The header comes first.
    pub fn blocks(self) -> Vec<Block> {
        let mut count = 0;
        llvm!(slice(shim::pathprof_loop_blocks(self, &mut count), count)).to_vec()
    }

    pub fn header(self) -> Block {
        let mut count = 0;
        llvm!(slice(shim::pathprof_loop_blocks(self, &mut count), count))[0]
    }

    pub fn instructions(self) -> impl Iterator<Item = Value> {
        self.blocks().into_iter().flat_map(Block::instructions)
    }

    pub fn is_innermost(self) -> bool {
        llvm!(shim::pathprof_loop_is_innermost(self))
    }

    pub fn has_attribute(self, name: &CStr) -> bool {
        llvm!(shim::pathprof_loop_has_attribute(self, name.as_ptr()))
    }

    pub fn preheader(self) -> Option<Block> {
        Block::wrap(llvm!(shim::pathprof_loop_preheader(self)))
    }

    /// The source of the back edge, if there is only one.
    pub fn latch(self) -> Option<Block> {
        Block::wrap(llvm!(shim::pathprof_loop_latch(self)))
    }

    /// The only edge that leaves the loop, if its target is reached in no other way.
    pub fn only_exit(self) -> Option<(Block, Block)> {
        let from = Block::wrap(llvm!(shim::pathprof_loop_exiting_block(self)))?;
        Some((from, Block::wrap(llvm!(shim::pathprof_loop_exit_block(self)))?))
    }
}
