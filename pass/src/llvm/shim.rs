//! The functions in `shim/`.

use std::ffi::{c_char, c_void};

use llvm_sys::prelude::{LLVMBasicBlockRef, LLVMMetadataRef, LLVMModuleRef, LLVMValueRef};

use super::{Block, Loop};

pub type AnalysesRef = *mut c_void;
pub type LoopRef = *mut c_void;

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Bytes {
    pub data: *const u8,
    pub length: usize,
}

#[repr(C)]
#[derive(Default)]
pub struct ScopeFacts {
    pub symbol: Bytes,
    pub directory: Bytes,
    pub file: Bytes,
    pub checksum: Bytes,
    pub function_line: u32,
}

unsafe extern "C" {
    pub fn pathprof_register(pass_builder: *mut c_void);
    pub fn pathprof_report_error(module: LLVMModuleRef, message: *const c_char);

    pub fn pathprof_scope_facts(scope: LLVMMetadataRef, facts: &mut ScopeFacts);
    pub fn pathprof_discriminator(location: LLVMMetadataRef) -> u32;
    pub fn pathprof_unit_facts(module: LLVMModuleRef, directory: &mut Bytes, profiling: &mut bool);

    pub fn pathprof_analyze(function: LLVMValueRef) -> AnalysesRef;
    pub fn pathprof_drop_analyses(analyses: AnalysesRef);
    pub fn pathprof_block_frequency(analyses: AnalysesRef, block: Block) -> f64;
    pub fn pathprof_edge_probability(analyses: AnalysesRef, from: Block, successor: u32) -> f64;
    pub fn pathprof_dominates(analyses: AnalysesRef, first: Block, second: Block) -> bool;
    pub fn pathprof_loops(analyses: AnalysesRef, count: &mut usize) -> *const Loop;
    pub fn pathprof_loop_of(analyses: AnalysesRef, block: Block) -> LoopRef;
    pub fn pathprof_loop_parent(inner: Loop) -> LoopRef;
    pub fn pathprof_loop_blocks(of: Loop, count: &mut usize) -> *const Block;
    pub fn pathprof_loop_is_innermost(of: Loop) -> bool;
    pub fn pathprof_loop_is_irreducible(analyses: AnalysesRef, of: Loop) -> bool;
    pub fn pathprof_loop_has_attribute(of: Loop, name: *const c_char) -> bool;
    pub fn pathprof_loop_preheader(of: Loop) -> LLVMBasicBlockRef;
    pub fn pathprof_loop_latch(of: Loop) -> LLVMBasicBlockRef;
    pub fn pathprof_loop_exiting_block(of: Loop) -> LLVMBasicBlockRef;
    pub fn pathprof_loop_exit_block(of: Loop) -> LLVMBasicBlockRef;
    pub fn pathprof_simplify_loops(analyses: AnalysesRef);

    pub fn pathprof_split_edge(from: Block, to: Block) -> Block;
    pub fn pathprof_split_landing_pad(pad: Block);
    pub fn pathprof_bypass(head: Block, predecessors: *const Block, count: usize);
    pub fn pathprof_gather_predecessors(block: Block, kept: Block) -> Block;
    pub fn pathprof_simplify(block: Block);
    pub fn pathprof_duplicate(
        region: *const Block,
        count: usize,
        entries: *const Block,
        entry_count: usize,
        copies: *mut Block,
    );
    pub fn pathprof_insert_rare_branch(
        condition: LLVMValueRef,
        before: LLVMValueRef,
    ) -> LLVMValueRef;
    pub fn pathprof_fold(
        at: LLVMValueRef,
        variable: LLVMValueRef,
        known: LLVMValueRef,
    ) -> LLVMValueRef;
    pub fn pathprof_move_before(moved: LLVMValueRef, before: LLVMValueRef);
    pub fn pathprof_case_value(switch: LLVMValueRef, successor: u32) -> LLVMValueRef;
    pub fn pathprof_forget_predecessor(block: Block, from: Block);
    pub fn pathprof_remove_if_empty(block: Block);
    pub fn pathprof_constant_offset(address: LLVMValueRef, offset: &mut i64) -> bool;
    pub fn pathprof_implies(
        known: LLVMValueRef,
        holds: bool,
        other: LLVMValueRef,
        implied: &mut bool,
    ) -> bool;
    pub fn pathprof_is_stack_access(instruction: LLVMValueRef) -> bool;
    pub fn pathprof_erase_if_unused(global: LLVMValueRef);
    pub fn pathprof_keep(global: LLVMValueRef);
    pub fn pathprof_set_dso_local(global: LLVMValueRef);
    pub fn pathprof_hide_from_sanitizers(global: LLVMValueRef);
    pub fn pathprof_is_speculatable(instruction: LLVMValueRef) -> bool;
}
