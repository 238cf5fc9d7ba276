//! Inserts instructions, through inkwell.

use inkwell::IntPredicate;
use inkwell::basic_block::BasicBlock;
use inkwell::context::ContextRef;
use inkwell::types::BasicTypeEnum;
use inkwell::values::{
    AsValueRef, BasicMetadataValueEnum, BasicValueEnum, FunctionValue, InstructionValue, IntValue,
    PointerValue,
};
use llvm_sys::core::*;
use llvm_sys::debuginfo::LLVMDIBuilderCreateDebugLocation;

use super::value::llvm;
use super::{Block, Module, Opcode, Predicate, Type, Value, shim};

/// inkwell's handles borrow from a context, and the host's outlives the pass.
type Host = ContextRef<'static>;

pub struct Builder {
    pub module: Module,
    context: Host,
    inner: inkwell::builder::Builder<'static>,
    before: Value,
}

#[derive(Clone, Copy)]
pub enum AsmOperand {
    Value(Value),
    /// The word at this address, for a `*m` constraint.
    Memory(Value),
}

fn int(value: Value) -> IntValue<'static> {
    llvm!(IntValue::new(value.0))
}

fn pointer(value: Value) -> PointerValue<'static> {
    llvm!(PointerValue::new(value.0))
}

fn basic(value: Value) -> BasicValueEnum<'static> {
    llvm!(BasicValueEnum::new(value.0))
}

fn built(result: Result<impl AsValueRef, inkwell::builder::BuilderError>) -> Value {
    Value(result.expect("the builder has a position and well-typed operands").as_value_ref())
}

impl Builder {
    /// Builds just before an instruction, at its source position.
    pub fn before(instruction: Value) -> Self {
        let function = instruction.block().function();
        let module = function.module();
        let context = llvm!(Host::new(module.context()));
        let inner = context.create_builder();
        inner.position_before(&llvm!(InstructionValue::new(instruction.0)));
        // The verifier wants a position on each call in a function with debug info.
        if let (None, Some(scope)) = (instruction.any_location(), function.subprogram()) {
            let (context, outermost) = (module.context(), std::ptr::null_mut());
            let nowhere =
                llvm!(LLVMDIBuilderCreateDebugLocation(context, 0, 0, scope.0, outermost));
            llvm!(LLVMSetCurrentDebugLocation2(inner.as_mut_ptr(), nowhere));
        }
        Self { module, context, inner, before: instruction }
    }

    /// Builds before all of a function's code. Its fixed stack slots are gathered ahead of that,
    /// since they stay fixed only in the entry block, which may now be split.
    pub fn at_start(function: Value) -> Self {
        let entry = function.blocks().next().expect("a function has an entry");
        let is_slot =
            |at: &Value| at.is(Opcode::LLVMAlloca) && at.operand(0).as_integer().is_some();
        let start = entry.instructions().find(|at| !is_slot(at)).expect("a block has a terminator");
        let strays: Vec<_> = entry.instructions().skip_while(is_slot).filter(is_slot).collect();
        strays.into_iter().for_each(|slot| slot.move_before(start));
        Self::before(start)
    }

    /// The instruction that new ones go before.
    pub fn position(&self) -> Value {
        self.before
    }

    fn type_of(&self, kind: Type) -> BasicTypeEnum<'static> {
        llvm!(BasicTypeEnum::new(self.module.type_of(kind)))
    }

    pub fn word(&self, value: u64) -> Value {
        self.module.word(value)
    }

    pub fn add(&self, a: Value, b: Value) -> Value {
        built(self.inner.build_int_add(int(a), int(b), ""))
    }

    /// Adds a constant to a word, wrapping.
    pub fn plus(&self, word: Value, amount: u64) -> Value {
        if amount == 0 { word } else { self.add(word, self.word(amount)) }
    }

    pub fn subtract(&self, a: Value, b: Value) -> Value {
        built(self.inner.build_int_sub(int(a), int(b), ""))
    }

    pub fn divide(&self, a: Value, b: Value) -> Value {
        built(self.inner.build_int_unsigned_div(int(a), int(b), ""))
    }

    pub fn freeze(&self, value: Value) -> Value {
        let is_constant = value.as_integer().is_some();
        let frozen = || llvm!(LLVMBuildFreeze(self.inner.as_mut_ptr(), value.0, c"".as_ptr()));
        if is_constant { value } else { Value(frozen()) }
    }

    /// An integer as it is, or a pointer's address.
    pub fn as_integer(&self, value: Value) -> Value {
        let address = || self.inner.build_ptr_to_int(pointer(value), self.context.i64_type(), "");
        if value.integer_bits().is_some() { value } else { built(address()) }
    }

    /// Truncates or zero-extends.
    pub fn resize(&self, value: Value, to: Type) -> Value {
        let to = self.type_of(to).into_int_type();
        built(self.inner.build_int_cast_sign_flag(int(value), to, false, ""))
    }

    /// The same, to the width of another integer.
    pub fn resize_like(&self, value: Value, other: Value) -> Value {
        built(self.inner.build_int_cast_sign_flag(int(value), int(other).get_type(), false, ""))
    }

    pub fn compare(&self, predicate: Predicate, a: Value, b: Value) -> Value {
        built(self.inner.build_int_compare(IntPredicate::from(predicate), int(a), int(b), ""))
    }

    pub fn select(&self, condition: Value, yes: Value, no: Value) -> Value {
        built(self.inner.build_select(int(condition), basic(yes), basic(no), ""))
    }

    /// The address of item number `index` from `base`. It need not be in the same object.
    pub fn element(&self, kind: Type, base: Value, index: Value) -> Value {
        built(llvm!(self.inner.build_gep(self.type_of(kind), pointer(base), &[int(index)], "")))
    }

    pub fn field(&self, base: Value, offset: usize) -> Value {
        self.element(Type::Byte, base, self.word(offset as u64))
    }

    pub fn stack_slot(&self, kind: Type) -> Value {
        built(self.inner.build_alloca(self.type_of(kind), ""))
    }

    pub fn stack_bytes(&self, count: u32) -> Value {
        // An array would make the stack protector guard the function.
        let integer = llvm!(LLVMIntTypeInContext(self.module.context(), 8 * count));
        Value(llvm!(LLVMBuildAlloca(self.inner.as_mut_ptr(), integer, c"".as_ptr())))
    }

    pub fn load(&self, kind: Type, address: Value) -> Value {
        self.own_access(built(self.inner.build_load(self.type_of(kind), pointer(address), "")))
    }

    /// Loads the word at an address in another address space.
    pub fn load_from_space(&self, space: u16, address: Value) -> Value {
        let kind = self.context.ptr_type(space.into());
        self.load(Type::Word, built(self.inner.build_int_to_ptr(int(address), kind, "")))
    }

    pub fn load_volatile(&self, kind: Type, address: Value) -> Value {
        let load = self.load(kind, address);
        llvm!(LLVMSetVolatile(load.0, 1));
        load
    }

    pub fn store_volatile(&self, address: Value, value: Value) {
        let store = self.own_access(built(self.inner.build_store(pointer(address), basic(value))));
        llvm!(LLVMSetVolatile(store.0, 1));
    }

    /// Keeps sanitizers from checking the pass's own accesses.
    fn own_access(&self, instruction: Value) -> Value {
        let kind = self.context.get_kind_id("nosanitize");
        let empty = self.context.metadata_node(&[]);
        llvm!(LLVMSetMetadata(instruction.0, kind, empty.as_value_ref()));
        instruction
    }

    pub fn call(&self, function: Value, arguments: &[Value]) -> Value {
        let function = llvm!(FunctionValue::new(function.0)).expect("the callee is a function");
        let arguments: Vec<_> = arguments.iter().map(|&each| basic(each).into()).collect();
        built(self.inner.build_call(function, &arguments, ""))
    }

    /// Inline assembly in AT&T syntax. If its first constraint is a register to write, it gives a
    /// pointer.
    pub fn assembly(&self, text: &str, constraints: &str, operands: &[AsmOperand]) -> Value {
        self.inline_assembly(text, constraints, operands, false)
    }

    /// The same, for code that writes below the stack pointer. Wherever it ends up, the compiler
    /// keeps nothing in the red zone.
    pub fn calling_assembly(&self, text: &str, constraints: &str, operands: &[AsmOperand]) {
        self.inline_assembly(text, constraints, operands, true);
    }

    fn inline_assembly(
        &self,
        text: &str,
        constraints: &str,
        operands: &[AsmOperand],
        calls: bool,
    ) -> Value {
        let values =
            operands.iter().map(|&(AsmOperand::Value(v) | AsmOperand::Memory(v))| basic(v));
        let types: Vec<_> = values.clone().map(|value| value.get_type().into()).collect();
        let signature = if constraints.starts_with("=r") || constraints.starts_with("=&") {
            self.context.ptr_type(Default::default()).fn_type(&types, false)
        } else {
            self.context.void_type().fn_type(&types, false)
        };
        let (text, constraints) = (text.into(), constraints.into());
        let code =
            self.context.create_inline_asm(signature, text, constraints, true, calls, None, false);
        let arguments: Vec<BasicMetadataValueEnum> = values.map(Into::into).collect();
        let call = built(self.inner.build_indirect_call(signature, code, &arguments, ""));
        self.own_access(call).add_call_attribute("nounwind");
        let kind = inkwell::attributes::Attribute::get_named_enum_kind_id("elementtype");
        let word = self.context.i64_type().into();
        for (number, operand) in (1..).zip(operands) {
            if let AsmOperand::Memory(_) = operand {
                let attribute = self.context.create_type_attribute(kind, word);
                llvm!(LLVMAddCallSiteAttribute(call.0, number, attribute.as_mut_ptr()));
            }
        }
        call
    }

    /// Inserts a copy of an instruction that is not a phi, with each operand replaced.
    pub fn copy(&self, instruction: Value, mut replace: impl FnMut(Value) -> Value) -> Value {
        let operands: Vec<_> = instruction.operands().map(&mut replace).collect();
        let copy = llvm!(LLVMInstructionClone(instruction.0));
        for (index, operand) in (0..).zip(operands) {
            llvm!(LLVMSetOperand(copy, index, operand.0));
        }
        llvm!(LLVMInsertIntoBuilder(self.inner.as_mut_ptr(), copy));
        Value(copy)
    }

    /// Puts a phi at the top of `block`, with one value for each edge.
    pub fn phi(block: Block, kind: Type, incoming: &[(Value, Block)]) -> Value {
        let builder = Self::before(block.instructions().next().expect("a block has a terminator"));
        // Otherwise the phi would take over the debug records there, which the verifier forbids.
        let (inner, first) = (builder.inner.as_mut_ptr(), builder.before.0);
        llvm!(LLVMPositionBuilderBeforeInstrAndDbgRecords(inner, first));
        let phi = builder.inner.build_phi(builder.type_of(kind), "").expect("it has a position");
        for &(value, from) in incoming {
            let from = llvm!(BasicBlock::new(from.0)).expect("a block is not null");
            phi.add_incoming(&[(&basic(value), from)]);
        }
        Value(phi.as_value_ref())
    }

    /// Splits the block here, and returns a builder for code that runs only if `condition` holds,
    /// which should be rare.
    pub fn rarely(self, condition: Value) -> Self {
        let then = llvm!(shim::pathprof_insert_rare_branch(condition.0, self.before.0));
        Self::before(Value(then))
    }
}
