//! Inserts instructions. Those whose operands are constants are folded.

use llvm_sys::core::*;
use llvm_sys::prelude::LLVMBuilderRef;
use llvm_sys::{LLVMAttributeFunctionIndex, LLVMInlineAsmDialect, LLVMIntPredicate};

use super::bind::Convert;
use super::global::attribute_kind;
use super::handles::*;
use super::opcode::Opcode;

pub struct Builder {
    pub module: Module,
    /// The instruction that new ones go before.
    pub position: Instruction,
    raw: LLVMBuilderRef,
}

/// Inline assembly, which is neither moved nor removed.
pub struct Assembly {
    pub text: String,
    pub constraints: String,
    pub result: Option<Type>,
    /// Wherever it ends up, the compiler then keeps nothing below the stack pointer.
    pub calls: bool,
}

impl Assembly {
    pub fn new(text: impl Into<String>, constraints: impl Into<String>) -> Self {
        Self { text: text.into(), constraints: constraints.into(), result: None, calls: false }
    }

    pub fn giving(self, result: Type) -> Self {
        Self { result: Some(result), ..self }
    }
}

#[derive(Clone, Copy)]
pub enum AsmOperand {
    Value(Value),
    /// The word at this address, for a `*m` constraint.
    Memory(Value),
}

impl Instruction {
    bind! {
        fn detached_copy(self) -> Instruction = LLVMInstructionClone;
        fn set_volatile(self) = LLVMSetVolatile(true);
    }
    shim! {
        fn builder(self) -> LLVMBuilderRef = pathprof_builder_before;
        fn hide_from_sanitizers(self) = pathprof_hide_access_from_sanitizers;
        fn branch_rarely(self, condition: Value) -> Instruction = pathprof_insert_rare_branch;
    }
}

impl Drop for Builder {
    fn drop(&mut self) {
        self.dispose();
    }
}

impl Builder {
    bind! {
        pub fn add(&self, a: Value, b: Value) -> Value = LLVMBuildAdd(c"");
        pub fn subtract(&self, a: Value, b: Value) -> Value = LLVMBuildSub(c"");
        pub fn divide(&self, a: Value, b: Value) -> Value = LLVMBuildUDiv(c"");
        pub fn compare(&self, test: LLVMIntPredicate, a: Value, b: Value) -> Value
            = LLVMBuildICmp(c"");
        pub fn select(&self, condition: Value, yes: Value, no: Value) -> Value
            = LLVMBuildSelect(c"");
        pub fn extract(&self, pair: Value, index: u32) -> Value = LLVMBuildExtractValue(c"");
        fn build_freeze(&self, value: Value) -> Value = LLVMBuildFreeze(c"");
        fn ptr_to_int(&self, value: Value, to: TypeRef) -> Value = LLVMBuildPtrToInt(c"");
        fn int_cast(&self, value: Value, to: TypeRef) -> Value = LLVMBuildIntCast2(false, c"");
        fn alloca(&self, of: TypeRef) -> Value = LLVMBuildAlloca(c"");
        fn build_load(&self, of: TypeRef, address: Value) -> Instruction = LLVMBuildLoad2(c"");
        fn build_store(&self, value: Value, address: Value) -> Instruction = LLVMBuildStore;
        fn build_phi(&self, of: TypeRef) -> Phi = LLVMBuildPhi(c"");
        fn insert(&self, instruction: Instruction) = LLVMInsertIntoBuilder;
        fn move_ahead_of_debug_records(&self, at: Instruction)
            = LLVMPositionBuilderBeforeInstrAndDbgRecords;
        fn dispose(&self) = LLVMDisposeBuilder;
    }

    fn raw(&self) -> LLVMBuilderRef {
        self.raw
    }

    /// Builds just before an instruction, at its source position.
    pub fn before(position: Instruction) -> Self {
        Self { module: position.function().module(), position, raw: position.builder() }
    }

    /// Builds before all of a function's code. Its static allocas are gathered ahead of that, since
    /// they stay static only in the entry block, which may now be split.
    pub fn at_start(function: Function) -> Self {
        let entry = function.entry();
        let is_static =
            |at: &Instruction| at.is(Opcode::ALLOCA) && at.operand(0).as_integer().is_some();
        let start = entry.instructions().find(|at| !is_static(at)).expect("a block has an end");
        let strays: Vec<_> = start.following().filter(is_static).collect();
        strays.into_iter().for_each(|slot| slot.move_before(start));
        Self::before(start)
    }

    fn type_ref(&self, kind: Type) -> TypeRef {
        self.module.context().type_ref(kind)
    }

    pub fn word(&self, value: u64) -> Value {
        self.module.word(value).value()
    }

    /// Adds a constant to a word, wrapping.
    pub fn plus(&self, word: Value, amount: u64) -> Value {
        if amount == 0 { word } else { self.add(word, self.word(amount)) }
    }

    pub fn is_nonzero(&self, word: Value) -> Value {
        self.compare(LLVMIntPredicate::LLVMIntNE, word, self.word(0))
    }

    pub fn equal(&self, a: Value, b: Value) -> Value {
        self.compare(LLVMIntPredicate::LLVMIntEQ, a, b)
    }

    pub fn freeze(&self, value: Value) -> Value {
        if value.as_integer().is_some() { value } else { self.build_freeze(value) }
    }

    /// An integer as it is, or a pointer's address.
    pub fn as_integer(&self, value: Value) -> Value {
        let is_integer = value.integer_bits().is_some();
        if is_integer { value } else { self.ptr_to_int(value, self.type_ref(Type::WORD)) }
    }

    /// Truncates or zero-extends.
    pub fn resize(&self, value: Value, bits: u32) -> Value {
        self.int_cast(value, self.type_ref(Type::Int(bits)))
    }

    /// The address of item number `index` from `base`. It need not be in the same object.
    pub fn element(&self, kind: Type, base: Value, index: Value) -> Value {
        let (of, name) = (self.type_ref(kind).raw(), c"".as_ptr());
        // SAFETY: the pointer is to the one index that the count says.
        unsafe { LLVMBuildGEP2(self.raw, of, base.raw(), &mut index.raw(), 1, name) }.convert()
    }

    pub fn field(&self, base: Value, offset: usize) -> Value {
        self.element(Type::BYTE, base, self.word(offset as u64))
    }

    pub fn stack_slot(&self, kind: Type) -> Value {
        self.alloca(self.type_ref(kind))
    }

    pub fn load(&self, kind: Type, address: Value) -> Value {
        let load = self.build_load(self.type_ref(kind), address);
        load.hide_from_sanitizers();
        load.value()
    }

    pub fn load_volatile(&self, kind: Type, address: Value) -> Value {
        let load = self.load(kind, address);
        Instruction(load).set_volatile();
        load
    }

    pub fn store(&self, address: Value, value: Value) -> Instruction {
        let store = self.build_store(value, address);
        store.hide_from_sanitizers();
        store
    }

    pub fn store_volatile(&self, address: Value, value: Value) {
        self.store(address, value).set_volatile();
    }

    /// Calls a function that returns nothing and never unwinds.
    pub fn call(&self, callee: Value, arguments: &[Value]) {
        self.build_call(self.signature(None, arguments), callee, arguments);
    }

    fn signature(&self, result: Option<Type>, arguments: &[Value]) -> TypeRef {
        let types: Vec<_> = arguments.iter().map(|value| value.type_ref()).collect();
        self.module.context().signature(result, &types)
    }

    fn build_call(&self, signature: TypeRef, callee: Value, arguments: &[Value]) -> Call {
        let (first, count) = (arguments.as_ptr().cast_mut().cast(), arguments.len() as u32);
        let (signature, name) = (signature.raw(), c"".as_ptr());
        // SAFETY: a handle has the layout of its pointer, and the array is only read.
        let call: Call =
            unsafe { LLVMBuildCall2(self.raw, signature, callee.raw(), first, count, name) }
                .convert();
        let nounwind = self.module.context().attribute(attribute_kind("nounwind"), 0);
        call.add(LLVMAttributeFunctionIndex, nounwind);
        call
    }

    pub fn assembly(&self, code: Assembly, operands: &[AsmOperand]) -> Value {
        let Assembly { text, constraints, result, calls } = code;
        let values: Vec<_> =
            operands.iter().map(|&(AsmOperand::Value(v) | AsmOperand::Memory(v))| v).collect();
        let (context, signature) = (self.module.context(), self.signature(result, &values));
        let [(text, length), (list, size)] =
            [&text, &constraints].map(|each| (each.as_ptr().cast(), each.len()));
        let (of, dialect) = (signature.raw(), LLVMInlineAsmDialect::LLVMInlineAsmDialectATT);
        // SAFETY: each pointer and length are one string's.
        let code =
            unsafe { LLVMGetInlineAsm(of, text, length, list, size, 1, calls.into(), dialect, 0) };
        let call = self.build_call(signature, code.convert(), &values);
        call.hide_from_sanitizers();
        let word = context.type_attribute(attribute_kind("elementtype"), self.type_ref(Type::WORD));
        for (number, operand) in (1..).zip(operands) {
            if let AsmOperand::Memory(_) = operand {
                call.add(number, word);
            }
        }
        call.value()
    }

    /// Inserts a copy of an instruction that is not a phi, with each operand replaced.
    pub fn copy(&self, original: Instruction, replace: impl FnMut(Value) -> Value) -> Value {
        let mut operands = original.operands().map(replace).collect::<Vec<_>>().into_iter();
        let copy = original.detached_copy();
        copy.map_operands(|_| operands.next().expect("a copy has as many operands"));
        self.insert(copy);
        copy.value()
    }

    /// Puts a phi at the top of `block`, with one value for each edge.
    pub fn phi(block: Block, kind: Type, incoming: &[(Value, Block)]) -> Phi {
        let builder = Self::before(block.first());
        // Otherwise the phi would take over the debug records there, which the verifier forbids.
        builder.move_ahead_of_debug_records(block.first());
        let phi = builder.build_phi(builder.type_ref(kind));
        incoming.iter().for_each(|&(value, from)| phi.add_incoming(value, from));
        phi
    }

    /// Splits the block here, and returns a builder for code that runs only if `condition` holds,
    /// which should be rare.
    pub fn rarely(self, condition: Value) -> Self {
        Self::before(self.position.branch_rarely(condition))
    }
}
