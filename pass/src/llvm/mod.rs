//! Typed handles on the IR of the LLVM that loaded the plugin, and the only unsafe code in the pass.
//!
//! A handle is made only from a pointer that LLVM returned as that class, so its type proves what
//! LLVM's `cast<>` assumes. The module owns every handle's object. Two rules are left to the
//! caller, as they are in C++: a handle is not used after it is erased, nor kept between runs of
//! the pass. Loops and strings borrow from what they were asked of.

#[macro_use]
mod bind;

mod analyses;
mod block;
mod builder;
mod debug_info;
mod global;
mod handles;
mod instruction;
mod module;
mod opcode;
mod plugin;
mod profile;
mod ssa;
mod value;
mod version;

pub use analyses::{Analyses, Loop};
pub use builder::{AsmOperand, Assembly, Builder};
pub use handles::{
    Block, Call, Constant, DebugLocation, DebugScope, Function, Instruction, Module, Type, Value,
    Variable,
};
pub use llvm_sys::LLVMIntPredicate as Predicate;
pub use module::Storage;
pub use opcode::{Opcode, Terminator};
pub use plugin::{Hook, Passes, plugin_info};
pub use profile::{CallTarget, Thresholds};
pub use ssa::SsaUpdater;
pub use version::PluginInfo;
