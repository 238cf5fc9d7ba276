//! Basic blocks, and changes to the edges between them.

use llvm_sys::core::*;

use super::bind::Span;
use super::handles::{Block, Function, Instruction, Value};
use super::opcode::Opcode;

impl Block {
    bind! {
        pub fn function(self) -> Function = LLVMGetBasicBlockParent;
        pub fn as_value(self) -> Value = LLVMBasicBlockAsValue;
        pub(super) fn next(self) -> Option<Block> = LLVMGetNextBasicBlock;
        pub(super) fn first(self) -> Instruction = LLVMGetFirstInstruction;
    }
    shim! {
        /// Puts a new block on the edges to `to`. They must not be unwind edges or indirect jumps.
        pub fn split_edge(self, to: Block) -> Block = pathprof_split_edge;
        /// Leads every edge into this block through one new block, but for those from `kept`.
        pub fn gather_predecessors_but(self, kept: Block) -> Block = pathprof_gather_predecessors;
        /// Folds the instructions whose results are known.
        pub fn simplify(self) = pathprof_simplify;
        /// Drops `from` from this block's phis, before the edge from it is removed.
        pub fn forget_predecessor(self, from: Block) = pathprof_forget_predecessor;
        /// Removes a block that is only a jump with one predecessor.
        pub fn remove_if_empty(self) = pathprof_remove_if_empty;
        /// The block must end in an invoke whose callee uses nothing on the stack. Drops its unwind edge.
        pub fn turn_invoke_into_tail_call(self) = pathprof_invoke_to_tail_call;
        fn split_pad(self) = pathprof_split_landing_pad;
        fn bypass_from(self, predecessors: Span<Block>) = pathprof_bypass;
        fn copy_region(self, region: Span<Block>, entries: Span<Block>, copies: *mut Block)
            = pathprof_duplicate;
    }

    pub fn instructions(self) -> impl Iterator<Item = Instruction> {
        std::iter::successors(Some(self.first()), |at| at.next())
    }

    /// The first instruction that others may be put before.
    pub fn top(self) -> Instruction {
        let is_pinned = |at: &Instruction| matches!(at.opcode(), Opcode::PHI | Opcode::LANDINGPAD);
        self.instructions().find(|at| !is_pinned(at)).expect("a block has a terminator")
    }

    pub fn is_landing_pad(self) -> bool {
        self.top().previous().is_some_and(|at| at.is(Opcode::LANDINGPAD))
    }

    /// One for each edge.
    pub fn predecessors(self) -> impl Iterator<Item = Self> {
        self.as_value().users().filter_map(Value::as_instruction).map(Instruction::block)
    }

    /// The source of its only edge in.
    pub fn single_predecessor(self) -> Option<Self> {
        let mut sources = self.predecessors();
        sources.next().filter(|_| sources.next().is_none())
    }

    pub fn is_join(self) -> bool {
        self.predecessors().nth(1).is_some()
    }

    pub fn has_address_taken(self) -> bool {
        self.as_value().users().any(|user| user.as_instruction().is_none())
    }

    /// No block can be put on an edge of a computed goto or `asm goto`.
    pub fn has_unsplittable_edges(self) -> bool {
        matches!(self.terminator().opcode(), Opcode::INDIRECTBR | Opcode::CALLBR)
    }

    /// Puts a new block on every edge into this landing pad, which is then an ordinary block.
    pub fn split_landing_pad(self) {
        assert!(self.is_landing_pad());
        self.split_pad();
    }

    /// Moves all but the phis to a new block, to which `predecessors` then lead directly.
    pub fn bypass(self, predecessors: &[Self]) {
        self.bypass_from(Span::new(predecessors));
    }

    /// Copies a region that is entered only at its first block, for the edges from `entries`.
    /// Returns the copies in the same order.
    pub fn duplicate(region: &[Self], entries: &[Self]) -> Vec<Self> {
        let mut copies = region.to_vec();
        region[0].copy_region(Span::new(region), Span::new(entries), copies.as_mut_ptr());
        copies
    }
}
