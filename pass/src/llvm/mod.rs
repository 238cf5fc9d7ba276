//! A safe face on the host's LLVM, and the only unsafe code in the pass.
//!
//! Every handle here is a pointer into the module that the pass is running on. Handles are made
//! only from what LLVM returns, are kept no longer than one run of the pass, and are not used
//! after their instruction is erased. Each `unsafe` block relies on that, and on the kind of value
//! that its method names.
//!
//! IR is read through llvm-sys, because inkwell panics on token and metadata values.

mod analyses;
mod block;
mod builder;
mod debug_info;
mod module;
mod plugin;
mod shim;
mod value;

pub use analyses::{Analyses, Loop};
pub use block::Block;
pub use builder::{AsmOperand, Builder};
pub use debug_info::{DebugLocation, DebugScope};
pub use llvm_sys::{LLVMIntPredicate as Predicate, LLVMOpcode as Opcode};
pub use module::{Module, Storage, Type};
pub use plugin::Hook;
pub use value::Value;

/// # Safety
/// `data` must be null, or point to `length` items that outlive the run of the pass.
unsafe fn slice<'a, T>(data: *const T, length: usize) -> &'a [T] {
    // SAFETY: the caller's promise.
    if data.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(data, length) } }
}
