//! Source positions.

use std::collections::HashMap;

use llvm_sys::core::{LLVMGetNamedMetadataNumOperands, LLVMGetNamedMetadataOperands};
use llvm_sys::debuginfo::*;
use llvm_sys::prelude::LLVMMetadataRef;

use super::value::llvm;
use super::{Module, Value, shim, slice};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DebugLocation(pub(super) LLVMMetadataRef);

/// A function, or a lexical block in one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DebugScope(pub(super) LLVMMetadataRef);

pub struct ScopeFacts<'a> {
    pub symbol: &'a [u8],
    pub directory: &'a [u8],
    pub file: &'a [u8],
    pub checksum: &'a [u8],
    pub function_line: u32,
}

fn view<'a>(bytes: shim::Bytes) -> &'a [u8] {
    llvm!(slice(bytes.data, bytes.length))
}

impl DebugLocation {
    fn wrap(raw: LLVMMetadataRef) -> Option<Self> {
        (!raw.is_null()).then_some(Self(raw))
    }

    pub fn line(self) -> u32 {
        llvm!(LLVMDILocationGetLine(self.0))
    }

    pub fn column(self) -> u32 {
        llvm!(LLVMDILocationGetColumn(self.0))
    }

    pub fn discriminator(self) -> u32 {
        llvm!(shim::pathprof_discriminator(self.0))
    }

    pub fn scope(self) -> DebugScope {
        DebugScope(llvm!(LLVMDILocationGetScope(self.0)))
    }

    pub fn inlined_at(self) -> Option<Self> {
        Self::wrap(llvm!(LLVMDILocationGetInlinedAt(self.0)))
    }
}

impl DebugScope {
    pub fn facts<'a>(self) -> ScopeFacts<'a> {
        let mut facts = shim::ScopeFacts::default();
        llvm!(shim::pathprof_scope_facts(self.0, &mut facts));
        ScopeFacts {
            symbol: view(facts.symbol),
            directory: view(facts.directory),
            file: view(facts.file),
            checksum: view(facts.checksum),
            function_line: facts.function_line,
        }
    }
}

impl Value {
    /// An instruction's position, even if its line is 0.
    pub fn any_location(self) -> Option<DebugLocation> {
        self.opcode().and_then(|_| DebugLocation::wrap(llvm!(LLVMInstructionGetDebugLoc(self.0))))
    }

    /// The position of an instruction that has a line.
    pub fn location(self) -> Option<DebugLocation> {
        self.any_location().filter(|location| location.line() != 0)
    }

    /// A function's scope.
    pub fn subprogram(self) -> Option<DebugScope> {
        Some(DebugScope(llvm!(LLVMGetSubprogram(self.0)))).filter(|scope| !scope.0.is_null())
    }
}

impl Module {
    /// Each function's number and checksum, under `-fpseudo-probe-for-profiling`.
    pub fn probe_checksums(self) -> HashMap<u64, u64> {
        let name = c"llvm.pseudo_probe_desc".as_ptr();
        let count = llvm!(LLVMGetNamedMetadataNumOperands(self.0, name));
        let mut nodes = vec![std::ptr::null_mut(); count as usize];
        llvm!(LLVMGetNamedMetadataOperands(self.0, name, nodes.as_mut_ptr()));
        let field = |node, index| Some(Value(node).operand(index).as_integer()? as u64);
        nodes.into_iter().filter_map(|node| field(node, 0).zip(field(node, 1))).collect()
    }

    /// The directory of the first compile unit, and whether it has debug info for profiling.
    pub fn compile_unit<'a>(self) -> (&'a [u8], bool) {
        let (mut directory, mut is_for_profiling) = (shim::Bytes::default(), false);
        llvm!(shim::pathprof_unit_facts(self.0, &mut directory, &mut is_for_profiling));
        (view(directory), is_for_profiling)
    }
}
