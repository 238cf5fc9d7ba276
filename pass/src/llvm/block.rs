//! Basic blocks, and changes to the edges between them.

use llvm_sys::core::*;
use llvm_sys::prelude::LLVMBasicBlockRef;

use super::value::llvm;
use super::{Opcode, Value, shim};

#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Block(pub(super) LLVMBasicBlockRef);

impl Block {
    pub(super) fn wrap(raw: LLVMBasicBlockRef) -> Option<Self> {
        (!raw.is_null()).then_some(Self(raw))
    }

    fn as_value(self) -> Value {
        Value(llvm!(LLVMBasicBlockAsValue(self.0)))
    }

    pub fn name<'a>(self) -> &'a [u8] {
        self.as_value().name()
    }

    pub fn function(self) -> Value {
        Value(llvm!(LLVMGetBasicBlockParent(self.0)))
    }

    pub fn instructions(self) -> impl Iterator<Item = Value> {
        std::iter::successors(Value::wrap(llvm!(LLVMGetFirstInstruction(self.0))), |at| at.next())
    }

    pub fn terminator(self) -> Value {
        Value(llvm!(LLVMGetBasicBlockTerminator(self.0)))
    }

    /// The first instruction that others may be put before.
    pub fn top(self) -> Value {
        let is_pinned = |at: &Value| at.is(Opcode::LLVMPHI) || at.is(Opcode::LLVMLandingPad);
        self.instructions().find(|at| !is_pinned(at)).expect("a block has a terminator")
    }

    pub fn is_landing_pad(self) -> bool {
        self.top().previous().is_some_and(|at| at.is(Opcode::LLVMLandingPad))
    }

    /// One for each edge.
    pub fn predecessors(self) -> impl Iterator<Item = Self> {
        self.as_value().users().filter(|user| user.opcode().is_some()).map(Value::block)
    }

    pub fn has_address_taken(self) -> bool {
        self.as_value().users().any(|user| user.opcode().is_none())
    }

    /// Puts a new block on the edges to `to`. They must not be unwind edges or indirect jumps.
    pub fn split_edge(self, to: Self) -> Self {
        llvm!(shim::pathprof_split_edge(self, to))
    }

    /// Puts a new block on every edge into this landing pad, which is then an ordinary block.
    pub fn split_landing_pad(self) {
        assert!(self.is_landing_pad());
        llvm!(shim::pathprof_split_landing_pad(self));
    }

    /// Moves all but the phis to a new block, to which `predecessors` then lead directly.
    pub fn bypass(self, predecessors: &[Self]) {
        llvm!(shim::pathprof_bypass(self, predecessors.as_ptr(), predecessors.len()));
    }

    /// Leads every edge into this block through one new block, but for those from `kept`.
    pub fn gather_predecessors_but(self, kept: Self) -> Self {
        llvm!(shim::pathprof_gather_predecessors(self, kept))
    }

    /// Folds the instructions whose results are known.
    pub fn simplify(self) {
        llvm!(shim::pathprof_simplify(self));
    }

    /// Drops `from` from this block's phis, before the edge from it is removed.
    pub fn forget_predecessor(self, from: Self) {
        llvm!(shim::pathprof_forget_predecessor(self, from));
    }

    /// Removes a block that is only a jump with one predecessor.
    pub fn remove_if_empty(self) {
        llvm!(shim::pathprof_remove_if_empty(self));
    }

    /// Copies a region that is entered only at its first block, for the edges from `entries`.
    /// Returns the copies in the same order.
    pub fn duplicate(region: &[Self], entries: &[Self]) -> Vec<Self> {
        let mut copies = region.to_vec();
        let (from, into) = (entries.as_ptr(), copies.as_mut_ptr());
        llvm!(shim::pathprof_duplicate(region.as_ptr(), region.len(), from, entries.len(), into));
        copies
    }
}
