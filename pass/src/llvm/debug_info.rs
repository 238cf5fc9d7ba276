//! Source positions.

use std::collections::HashMap;

use llvm_sys::debuginfo::*;

use super::bind::Span;
use super::handles::{DebugLocation, DebugScope, Function, Instruction, Module};

/// As in `shim/debug_info.h`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ScopeFacts<'a> {
    pub symbol: Span<'a, u8>,
    pub directory: Span<'a, u8>,
    pub file: Span<'a, u8>,
    pub checksum: Span<'a, u8>,
    pub function_line: u32,
}

/// The same for a module's first compile unit. It is empty without debug info.
#[repr(C)]
pub struct UnitFacts<'a> {
    pub directory: Span<'a, u8>,
    pub exists: bool,
    pub is_for_profiling: bool,
}

impl DebugLocation {
    bind! {
        pub fn line(self) -> u32 = LLVMDILocationGetLine;
        pub fn column(self) -> u32 = LLVMDILocationGetColumn;
        pub fn scope(self) -> DebugScope = LLVMDILocationGetScope;
        pub fn inlined_at(self) -> Option<DebugLocation> = LLVMDILocationGetInlinedAt;
    }
    shim! { pub fn discriminator(self) -> u32 = pathprof_discriminator; }

    /// This location, then each call that it was inlined into.
    pub fn inline_stack(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |at| at.inlined_at())
    }
}

impl DebugScope {
    shim! { pub fn facts(&self) -> ScopeFacts<'_> = pathprof_scope_facts; }
}

impl Instruction {
    bind! {
        /// Its position, even if the line is 0.
        pub fn any_location(self) -> Option<DebugLocation> = LLVMInstructionGetDebugLoc;
    }

    /// Its position, if that has a line.
    pub fn location(self) -> Option<DebugLocation> {
        self.any_location().filter(|location| location.line() != 0)
    }
}

impl Function {
    bind! { pub fn subprogram(self) -> Option<DebugScope> = LLVMGetSubprogram; }
}

impl Module {
    shim! {
        pub fn compile_unit(&self) -> UnitFacts<'_> = pathprof_unit_facts;
        fn probe(self, index: u32, guid: &mut u64, checksum: &mut u64) -> bool = pathprof_probe;
    }

    /// Each function's GUID and checksum, under `-fpseudo-probe-for-profiling`.
    pub fn probe_checksums(self) -> HashMap<u64, u64> {
        let (mut guid, mut checksum) = (0, 0);
        let read = |index| self.probe(index, &mut guid, &mut checksum).then_some((guid, checksum));
        (0..).map_while(read).collect()
    }
}
