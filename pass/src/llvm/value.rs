//! Instructions, constants, functions and globals.

use std::ffi::CStr;

use llvm_sys::core::*;
use llvm_sys::prelude::LLVMValueRef;
use llvm_sys::{LLVMAttributeFunctionIndex, LLVMLinkage, LLVMTailCallKind, LLVMTypeKind};

use super::{Block, Module, Opcode, Predicate, shim, slice};

#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value(pub(super) LLVMValueRef);

/// Wraps a call into LLVM that is safe for any handle of the right kind.
macro_rules! llvm {
    ($call:expr) => {
        // SAFETY: see the description of the `llvm` module.
        unsafe { $call }
    };
}
pub(super) use llvm;

fn attribute_kind(name: &str) -> u32 {
    llvm!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()))
}

/// Any value.
impl Value {
    pub(super) fn wrap(raw: LLVMValueRef) -> Option<Self> {
        (!raw.is_null()).then_some(Self(raw))
    }

    /// Valid until the value is renamed.
    pub fn name<'a>(self) -> &'a [u8] {
        let mut length = 0;
        llvm!(slice(LLVMGetValueName2(self.0, &mut length).cast(), length))
    }

    pub fn rename(self, name: &str) {
        llvm!(LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()));
    }

    pub fn opcode(self) -> Option<Opcode> {
        Self::wrap(llvm!(LLVMIsAInstruction(self.0)))
            .map(|_| llvm!(LLVMGetInstructionOpcode(self.0)))
    }

    pub fn is(self, opcode: Opcode) -> bool {
        self.opcode() == Some(opcode)
    }

    /// The low 64 bits of an integer constant, sign-extended.
    pub fn as_integer(self) -> Option<i64> {
        Self::wrap(llvm!(LLVMIsAConstantInt(self.0)))?;
        let word = llvm!(LLVMInt64TypeInContext(LLVMGetTypeContext(LLVMTypeOf(self.0))));
        let is_wide = llvm!(LLVMGetIntTypeWidth(LLVMTypeOf(self.0))) > 64;
        let narrow = if is_wide { llvm!(LLVMConstTrunc(self.0, word)) } else { self.0 };
        Some(llvm!(LLVMConstIntGetSExtValue(narrow)))
    }

    pub fn is_undefined(self) -> bool {
        llvm!(LLVMIsUndef(self.0)) != 0
    }

    pub fn is_function(self) -> bool {
        !llvm!(LLVMIsAFunction(self.0)).is_null()
    }

    fn type_kind(self) -> LLVMTypeKind {
        llvm!(LLVMGetTypeKind(LLVMTypeOf(self.0)))
    }

    /// The width of a value of integer type.
    pub fn integer_bits(self) -> Option<u32> {
        let is_integer = self.type_kind() == LLVMTypeKind::LLVMIntegerTypeKind;
        is_integer.then(|| llvm!(LLVMGetIntTypeWidth(LLVMTypeOf(self.0))))
    }

    pub fn is_vector(self) -> bool {
        self.type_kind() == LLVMTypeKind::LLVMVectorTypeKind
    }

    /// Tokens and matrix tiles cannot pass through a phi.
    pub fn can_be_merged(self) -> bool {
        !matches!(
            self.type_kind(),
            LLVMTypeKind::LLVMTokenTypeKind | LLVMTypeKind::LLVMX86_AMXTypeKind
        )
    }

    /// One for each use.
    pub fn users(self) -> impl Iterator<Item = Self> {
        let present = |raw: llvm_sys::prelude::LLVMUseRef| (!raw.is_null()).then_some(raw);
        let first = present(llvm!(LLVMGetFirstUse(self.0)));
        std::iter::successors(first, move |&each| present(llvm!(LLVMGetNextUse(each))))
            .map(|each| Self(llvm!(LLVMGetUser(each))))
    }
}

/// Instructions.
impl Value {
    pub fn block(self) -> Block {
        Block(llvm!(LLVMGetInstructionParent(self.0)))
    }

    pub fn next(self) -> Option<Self> {
        Self::wrap(llvm!(LLVMGetNextInstruction(self.0)))
    }

    pub fn previous(self) -> Option<Self> {
        Self::wrap(llvm!(LLVMGetPreviousInstruction(self.0)))
    }

    pub fn operands(self) -> impl DoubleEndedIterator<Item = Self> {
        (0..llvm!(LLVMGetNumOperands(self.0)) as u32).map(move |index| self.operand(index))
    }

    pub fn operand(self, index: u32) -> Self {
        assert!(index < llvm!(LLVMGetNumOperands(self.0)) as u32);
        Self(llvm!(LLVMGetOperand(self.0, index)))
    }

    /// The targets of a terminator, with repeats.
    pub fn successors(self) -> impl Iterator<Item = Block> {
        let count = llvm!(LLVMGetNumSuccessors(self.0));
        (0..count).map(move |index| Block(llvm!(LLVMGetSuccessor(self.0, index))))
    }

    /// The value that leads a switch to its successor number `successor`, from 1.
    pub fn case_value(self, successor: u32) -> Self {
        Self(llvm!(shim::pathprof_case_value(self.0, successor)))
    }

    /// What a phi takes from each predecessor.
    pub fn incoming(self) -> impl Iterator<Item = (Self, Block)> {
        (0..llvm!(LLVMCountIncoming(self.0))).map(move |index| {
            llvm!((
                Self(LLVMGetIncomingValue(self.0, index)),
                Block(LLVMGetIncomingBlock(self.0, index))
            ))
        })
    }

    /// What this value is on arriving in `block` from `from`, which differs only for its phis.
    pub fn on_edge(self, from: Block, block: Block) -> Self {
        let is_local_phi = self.is(Opcode::LLVMPHI) && self.block() == block;
        let taken = is_local_phi.then(|| self.incoming().find(|each| each.1 == from)).flatten();
        taken.map_or(self, |each| each.0)
    }

    /// What an `icmp` tests.
    pub fn predicate(self) -> Predicate {
        llvm!(LLVMGetICmpPredicate(self.0))
    }

    /// Whether an `add` is free of unsigned overflow, and of signed.
    pub fn overflow_flags(self) -> (bool, bool) {
        llvm!((LLVMGetNUW(self.0) != 0, LLVMGetNSW(self.0) != 0))
    }

    /// An `add`, or the `or` of values with no bit in common that the optimiser makes of one.
    pub fn is_addition(self) -> bool {
        self.is(Opcode::LLVMAdd)
            || (self.is(Opcode::LLVMOr) && llvm!(LLVMGetIsDisjoint(self.0)) != 0)
    }

    /// What another condition must be, if this one is as `holds` says.
    pub fn implies(self, holds: bool, other: Self) -> Option<bool> {
        let mut implied = false;
        llvm!(shim::pathprof_implies(self.0, holds, other.0, &mut implied)).then_some(implied)
    }

    /// Whether it is a load or store, neither volatile nor atomic, within a stack slot.
    pub fn is_stack_access(self) -> bool {
        llvm!(shim::pathprof_is_stack_access(self.0))
    }

    /// The bytes that a `getelementptr` adds, if that is a constant.
    pub fn constant_offset(self) -> Option<i64> {
        let mut offset = 0;
        llvm!(shim::pathprof_constant_offset(self.0, &mut offset)).then_some(offset)
    }

    /// Whether running it has no effect and cannot fail.
    pub fn is_speculatable(self) -> bool {
        llvm!(shim::pathprof_is_speculatable(self.0))
    }

    /// The integer that it gives if `variable`, its only operand that is not one, is `known`.
    pub fn fold_with(self, variable: Self, known: Self) -> Option<Self> {
        assert!(self.operands().all(|each| each == variable || each.as_integer().is_some()));
        Self::wrap(llvm!(shim::pathprof_fold(self.0, variable.0, known.0)))
    }

    pub fn add_incoming(self, mut value: Self, mut from: Block) {
        assert!(self.is(Opcode::LLVMPHI));
        llvm!(LLVMAddIncoming(self.0, &mut value.0, &mut from.0, 1));
    }

    pub fn replace_operand(self, old: Self, new: Self) {
        for (index, _) in (0..).zip(self.operands()).filter(|each| each.1 == old) {
            llvm!(LLVMSetOperand(self.0, index, new.0));
        }
    }

    /// Gives its users another value.
    pub fn replace_with(self, other: Self) {
        llvm!(LLVMReplaceAllUsesWith(self.0, other.0));
    }

    pub fn move_before(self, other: Self) {
        llvm!(shim::pathprof_move_before(self.0, other.0));
    }

    pub fn erase(self) {
        assert!(self.users().next().is_none());
        llvm!(LLVMInstructionEraseFromParent(self.0));
    }
}

/// Calls and invokes.
impl Value {
    pub fn is_call(self) -> bool {
        matches!(self.opcode(), Some(Opcode::LLVMCall | Opcode::LLVMInvoke | Opcode::LLVMCallBr))
    }

    /// What this calls, if it is a call: a function, an alias, inline assembly or a pointer.
    pub fn callee(self) -> Option<Self> {
        self.is_call().then(|| Self(llvm!(LLVMGetCalledValue(self.0))))
    }

    /// The symbol that this calls, if it is a direct call.
    pub fn callee_name<'a>(self) -> Option<&'a [u8]> {
        self.callee()
            .filter(|callee| !llvm!(LLVMIsAGlobalValue(callee.0)).is_null())
            .map(Self::name)
    }

    /// Whether this calls a function whose name starts so.
    pub fn calls(self, prefix: &str) -> bool {
        self.callee_name().is_some_and(|name| name.starts_with(prefix.as_bytes()))
    }

    pub fn is_inline_assembly(self) -> bool {
        self.callee().is_some_and(|callee| !llvm!(LLVMIsAInlineAsm(callee.0)).is_null())
    }

    pub fn is_marked_tail(self) -> bool {
        use LLVMTailCallKind::{LLVMTailCallKindMustTail, LLVMTailCallKindTail};
        self.is(Opcode::LLVMCall)
            && matches!(
                llvm!(LLVMGetTailCallKind(self.0)),
                LLVMTailCallKindTail | LLVMTailCallKindMustTail
            )
    }

    pub fn is_must_tail(self) -> bool {
        self.is(Opcode::LLVMCall)
            && llvm!(LLVMGetTailCallKind(self.0)) == LLVMTailCallKind::LLVMTailCallKindMustTail
    }

    /// Whether this is a call that has the attribute, or whose callee has.
    pub fn call_has(self, attribute: &str) -> bool {
        self.callee().is_some_and(|callee| {
            let (index, kind) = (LLVMAttributeFunctionIndex, attribute_kind(attribute));
            !llvm!(LLVMGetCallSiteEnumAttribute(self.0, index, kind)).is_null()
                || (callee.is_function() && callee.has(attribute))
        })
    }

    pub(super) fn add_call_attribute(self, attribute: &str) {
        let context = llvm!(LLVMGetTypeContext(LLVMTypeOf(self.0)));
        let attribute = llvm!(LLVMCreateEnumAttribute(context, attribute_kind(attribute), 0));
        llvm!(LLVMAddCallSiteAttribute(self.0, LLVMAttributeFunctionIndex, attribute));
    }

    pub fn remove_call_attribute(self, attribute: &str) {
        let kind = attribute_kind(attribute);
        llvm!(LLVMRemoveCallSiteEnumAttribute(self.0, LLVMAttributeFunctionIndex, kind));
    }
}

/// Functions.
impl Value {
    pub fn module(self) -> Module {
        Module(llvm!(LLVMGetGlobalParent(self.0)))
    }

    pub fn blocks(self) -> impl Iterator<Item = Block> {
        let first = Block::wrap(llvm!(LLVMGetFirstBasicBlock(self.0)));
        std::iter::successors(first, |block| Block::wrap(llvm!(LLVMGetNextBasicBlock(block.0))))
    }

    pub fn instructions(self) -> impl Iterator<Item = Self> {
        self.blocks().flat_map(Block::instructions)
    }

    pub fn is_defined(self) -> bool {
        self.blocks().next().is_some()
    }

    /// Whether only this module can name it.
    pub fn is_local(self) -> bool {
        use LLVMLinkage::{LLVMInternalLinkage, LLVMPrivateLinkage};
        matches!(llvm!(LLVMGetLinkage(self.0)), LLVMInternalLinkage | LLVMPrivateLinkage)
    }

    /// Whether other modules may hold copies of it, as of an inline function.
    pub fn may_have_copies(self) -> bool {
        !self.is_local() && llvm!(LLVMGetLinkage(self.0)) != LLVMLinkage::LLVMExternalLinkage
    }

    pub fn has(self, attribute: &str) -> bool {
        let kind = attribute_kind(attribute);
        !llvm!(LLVMGetEnumAttributeAtIndex(self.0, LLVMAttributeFunctionIndex, kind)).is_null()
    }

    pub fn add_attribute(self, attribute: &str, value: u64) {
        let context = self.module().context();
        let attribute = llvm!(LLVMCreateEnumAttribute(context, attribute_kind(attribute), value));
        llvm!(LLVMAddAttributeAtIndex(self.0, LLVMAttributeFunctionIndex, attribute));
    }

    pub fn remove_attribute(self, attribute: &str) {
        let kind = attribute_kind(attribute);
        llvm!(LLVMRemoveEnumAttributeAtIndex(self.0, LLVMAttributeFunctionIndex, kind));
    }

    pub fn has_tag(self, tag: &CStr) -> bool {
        self.tag(tag).is_some()
    }

    /// The value of a string attribute.
    pub fn tag<'a>(self, tag: &CStr) -> Option<&'a [u8]> {
        let (index, mut length) = (LLVMAttributeFunctionIndex, tag.count_bytes() as u32);
        let found = llvm!(LLVMGetStringAttributeAtIndex(self.0, index, tag.as_ptr(), length));
        (!found.is_null()).then(|| {
            let value = llvm!(LLVMGetStringAttributeValue(found, &mut length));
            llvm!(slice(value.cast(), length as usize))
        })
    }

    /// Adds a string attribute.
    pub fn add_tag(self, tag: &CStr, value: &CStr) {
        llvm!(LLVMAddTargetDependentFunctionAttr(self.0, tag.as_ptr(), value.as_ptr()));
    }

    pub fn erase_function(self) {
        assert!(self.users().next().is_none());
        llvm!(LLVMDeleteFunction(self.0));
    }
}
