//! LLVM's dominators, loops and frequencies. They describe the function as it was when they were
//! made, so ask everything before changing its edges.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ptr::NonNull;

use super::bind::Span;
use super::handles::{Block, Function, Instruction};

#[repr(transparent)]
pub struct Analyses(NonNull<c_void>);

/// A natural loop.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Loop<'a>(NonNull<c_void>, PhantomData<&'a Analyses>);

impl Function {
    shim! { pub fn analyze(self) -> Analyses = pathprof_analyze; }
}

impl Analyses {
    shim! {
        /// How often the block is expected to run for each call.
        pub fn frequency(&self, block: Block) -> f64 = pathprof_block_frequency;
        pub fn is_irreducible_header(&self, block: Block) -> bool = pathprof_is_irreducible_header;
        pub fn probability(&self, from: Block, successor: u32) -> f64 = pathprof_edge_probability;
        pub fn dominates(&self, first: Block, second: Block) -> bool = pathprof_dominates;
        /// Whether it holds a cycle with several ways in. LLVM sees no loop in one, so even a block
        /// of an innermost loop may run many times an iteration.
        pub fn is_irreducible(&self, of: Loop) -> bool = pathprof_loop_is_irreducible;
        fn preorder(&self) -> Span<'_, Loop<'_>> = pathprof_loops;
        /// The innermost loop that holds a block.
        pub fn loop_of(&self, block: Block) -> Option<Loop<'_>> = pathprof_loop_of;
        fn simplify(&self) = pathprof_simplify_loops;
        fn free(&self) = pathprof_drop_analyses;
    }

    fn raw(&self) -> *mut c_void {
        self.0.as_ptr()
    }

    /// Gives loops preheaders, single latches and exits of their own, where it can.
    pub fn with_simplified_loops(self) -> Self {
        self.simplify();
        self
    }

    /// Outer loops come before their inner ones.
    pub fn loops(&self) -> impl Iterator<Item = Loop<'_>> {
        self.preorder().get().iter().copied()
    }
}

impl Drop for Analyses {
    fn drop(&mut self) {
        self.free();
    }
}

impl<'a> Loop<'a> {
    shim! {
        pub fn is_innermost(self) -> bool = pathprof_loop_is_innermost;
        pub fn preheader(self) -> Option<Block> = pathprof_loop_preheader;
        /// The source of the back edge, if there is only one.
        pub fn latch(self) -> Option<Block> = pathprof_loop_latch;
        fn exiting_block(self) -> Option<Block> = pathprof_loop_exiting_block;
        fn exit_block(self) -> Option<Block> = pathprof_loop_exit_block;
        fn block_span(self) -> Span<'static, Block> = pathprof_loop_blocks;
        fn has_option(self, name: Span<u8>) -> bool = pathprof_loop_has_attribute;
    }

    fn raw(self) -> *mut c_void {
        self.0.as_ptr()
    }

    /// The header comes first.
    pub fn blocks(self) -> &'a [Block] {
        self.block_span().get()
    }

    pub fn header(self) -> Block {
        self.blocks()[0]
    }

    pub fn instructions(self) -> impl Iterator<Item = Instruction> {
        self.blocks().iter().flat_map(|block| block.instructions())
    }

    pub fn has_attribute(self, name: &str) -> bool {
        self.has_option(Span::new(name.as_bytes()))
    }

    /// The only edge that leaves the loop, if its target is reached in no other way.
    pub fn only_exit(self) -> Option<(Block, Block)> {
        self.exiting_block().zip(self.exit_block())
    }
}
