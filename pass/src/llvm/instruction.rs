//! Instructions, phis and calls.

use llvm_sys::core::*;
use llvm_sys::{LLVMAttributeFunctionIndex, LLVMIntPredicate, LLVMTailCallKind};

use super::global::attribute_kind;
use super::handles::*;
use super::opcode::Opcode;

impl Instruction {
    bind! {
        pub fn block(self) -> Block = LLVMGetInstructionParent;
        pub fn next(self) -> Option<Instruction> = LLVMGetNextInstruction;
        pub fn previous(self) -> Option<Instruction> = LLVMGetPreviousInstruction;
    }
    shim! {
        /// Whether it is a load or store, neither volatile nor atomic, within a stack slot.
        pub fn is_stack_access(self) -> bool = pathprof_is_stack_access;
        /// Whether running it has no effect and cannot fail.
        pub fn is_speculatable(self) -> bool = pathprof_is_speculatable;
        pub fn move_before(self, other: Instruction) = pathprof_move_before;
    }

    // These are private because each has a condition, which its callers below check.
    bind! {
        fn operand_count(self) -> i32 = LLVMGetNumOperands;
        fn operand_in_range(self, index: u32) -> Value = LLVMGetOperand;
        fn set_operand(self, index: u32, value: Value) = LLVMSetOperand;
        fn icmp_predicate(self) -> LLVMIntPredicate = LLVMGetICmpPredicate;
        fn has_nuw(self) -> bool = LLVMGetNUW;
        fn has_nsw(self) -> bool = LLVMGetNSW;
        fn is_disjoint(self) -> bool = LLVMGetIsDisjoint;
        fn erase_unused(self) = LLVMInstructionEraseFromParent;
    }
    shim! {
        fn gep_offset(self, offset: &mut i64) -> bool = pathprof_constant_offset;
        fn fold(self, variable: Value, known: Constant) -> Option<Constant> = pathprof_fold;
    }

    pub fn function(self) -> Function {
        self.block().function()
    }

    /// The rest of its block.
    pub fn following(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.next(), |at| at.next())
    }

    pub fn operands(self) -> impl Iterator<Item = Value> {
        (0..self.operand_count() as u32).map(move |index| self.operand_in_range(index))
    }

    pub fn operand(self, index: u32) -> Value {
        assert!(index < self.operand_count() as u32);
        self.operand_in_range(index)
    }

    pub fn map_operands(self, mut change: impl FnMut(Value) -> Value) {
        for (index, old) in (0..).zip(self.operands()) {
            let new = change(old);
            if new != old {
                self.set_operand(index, new);
            }
        }
    }

    pub fn replace_operand(self, old: Value, new: Value) {
        self.map_operands(|operand| if operand == old { new } else { operand });
    }

    pub fn erase(self) {
        assert!(self.users().next().is_none());
        self.erase_unused();
    }

    /// What it tests, if it is an `icmp`.
    pub fn predicate(self) -> Option<LLVMIntPredicate> {
        self.is(Opcode::ICMP).then(|| self.icmp_predicate())
    }

    /// Whether it is an `add` that is free of unsigned overflow, and of signed.
    pub fn no_wrap_flags(self) -> (bool, bool) {
        if self.is(Opcode::ADD) { (self.has_nuw(), self.has_nsw()) } else { (false, false) }
    }

    /// An `add`, or the `or disjoint` that the optimiser makes of one.
    pub fn is_addition(self) -> bool {
        self.is(Opcode::ADD) || (self.is(Opcode::OR) && self.is_disjoint())
    }

    /// The bytes that it adds, if it is a `getelementptr` and they are a constant.
    pub fn constant_offset(self) -> Option<i64> {
        let mut offset = 0;
        (self.is(Opcode::GETELEMENTPTR) && self.gep_offset(&mut offset)).then_some(offset)
    }

    /// The integer that it gives if `variable`, its only operand that is not one, is `known`.
    pub fn fold_with(self, variable: Value, known: Constant) -> Option<Constant> {
        assert!(self.operands().all(|each| each == variable || each.as_integer().is_some()));
        self.fold(variable, known)
    }

    /// Whether it calls a function whose name starts so.
    pub fn calls(self, prefix: &str) -> bool {
        let callee = self.as_call().and_then(Call::named_callee);
        callee.is_some_and(|callee| callee.name().starts_with(prefix.as_bytes()))
    }

    /// Whether it is a call that has the attribute, or whose callee has.
    pub fn calls_with(self, attribute: &str) -> bool {
        self.as_call().is_some_and(|call| {
            call.attribute(LLVMAttributeFunctionIndex, attribute_kind(attribute)).is_some()
                || call.callee().as_function().is_some_and(|callee| callee.has(attribute))
        })
    }

    pub fn is_inline_assembly(self) -> bool {
        self.as_call().is_some_and(|call| call.callee().as_inline_assembly().is_some())
    }
}

impl Phi {
    bind! {
        fn count(self) -> u32 = LLVMCountIncoming;
        fn value_in_range(self, index: u32) -> Value = LLVMGetIncomingValue;
        fn block_in_range(self, index: u32) -> Block = LLVMGetIncomingBlock;
    }

    pub fn incoming(self) -> impl Iterator<Item = (Value, Block)> {
        (0..self.count()).map(move |at| (self.value_in_range(at), self.block_in_range(at)))
    }

    pub fn add_incoming(self, value: Value, from: Block) {
        // SAFETY: each pointer is to the one item that the count says.
        unsafe { LLVMAddIncoming(self.raw(), &mut value.raw(), &mut from.raw(), 1) }
    }
}

impl Call {
    bind! {
        /// A function, an alias, inline assembly or a pointer.
        pub fn callee(self) -> Value = LLVMGetCalledValue;
        fn attribute(self, at: u32, kind: u32) -> Option<Attribute> = LLVMGetCallSiteEnumAttribute;
        fn remove(self, at: u32, kind: u32) = LLVMRemoveCallSiteEnumAttribute;
        pub(super) fn add(self, at: u32, attribute: Attribute) = LLVMAddCallSiteAttribute;
        fn signature(self) -> TypeRef = LLVMGetCalledFunctionType;
        fn tail_kind_of_plain_call(self) -> LLVMTailCallKind = LLVMGetTailCallKind;
    }

    /// What a direct call calls.
    pub fn named_callee(self) -> Option<Global> {
        self.callee().as_global()
    }

    pub fn has_type_of(self, function: Function) -> bool {
        self.signature() == function.signature()
    }

    fn has_tail_kind(self, kind: LLVMTailCallKind) -> bool {
        self.is(Opcode::CALL) && self.tail_kind_of_plain_call() == kind
    }

    pub fn is_marked_tail(self) -> bool {
        self.has_tail_kind(LLVMTailCallKind::LLVMTailCallKindTail) || self.is_must_tail()
    }

    pub fn is_must_tail(self) -> bool {
        self.has_tail_kind(LLVMTailCallKind::LLVMTailCallKindMustTail)
    }

    pub fn remove_attribute(self, attribute: &str) {
        self.remove(LLVMAttributeFunctionIndex, attribute_kind(attribute));
    }
}
