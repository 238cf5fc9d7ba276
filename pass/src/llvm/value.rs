//! What any value can be asked, and the way down to its subclass.

use llvm_sys::LLVMTypeKind;
use llvm_sys::core::*;

use super::bind::Span;
use super::handles::*;
use super::opcode::Opcode;

impl Value {
    bind! {
        pub fn as_instruction(self) -> Option<Instruction> = LLVMIsAInstruction;
        pub fn as_phi(self) -> Option<Phi> = LLVMIsAPHINode;
        pub fn as_function(self) -> Option<Function> = LLVMIsAFunction;
        pub fn as_constant_int(self) -> Option<Constant> = LLVMIsAConstantInt;
        pub(super) fn as_global(self) -> Option<Global> = LLVMIsAGlobalValue;
        pub(super) fn as_inline_assembly(self) -> Option<Value> = LLVMIsAInlineAsm;
        pub fn is_undefined(self) -> bool = LLVMIsUndef;
        pub fn replace_uses_with(self, other: Value) = LLVMReplaceAllUsesWith;
        pub(super) fn type_ref(self) -> TypeRef = LLVMTypeOf;
        fn first_use(self) -> Option<Use> = LLVMGetFirstUse;
    }
    shim! {
        fn name_span(&self) -> Span<'_, u8> = pathprof_name;
        pub(super) fn low_bits(self) -> i64 = pathprof_low_bits;
        fn implication(self, holds: bool, other: Value, implied: &mut bool) -> bool
            = pathprof_implies;
    }

    /// Lets any subclass be passed as a value.
    pub fn value(self) -> Self {
        self
    }

    pub fn name(&self) -> &[u8] {
        self.name_span().get()
    }

    /// The instruction, if it is one with this opcode.
    pub fn as_op(self, opcode: Opcode) -> Option<Instruction> {
        self.as_instruction().filter(|each| each.opcode() == opcode)
    }

    pub fn is(self, opcode: Opcode) -> bool {
        self.as_op(opcode).is_some()
    }

    pub fn as_call(self) -> Option<Call> {
        let is_call = |at: &Instruction| {
            matches!(at.opcode(), Opcode::CALL | Opcode::INVOKE | Opcode::CALLBR)
        };
        self.as_instruction().filter(is_call).map(Call)
    }

    /// The low 64 bits of an integer constant, sign-extended.
    pub fn as_integer(self) -> Option<i64> {
        self.as_constant_int().map(|constant| constant.low_bits())
    }

    fn has_type(self, kind: LLVMTypeKind) -> bool {
        self.type_ref().kind() == kind as u32
    }

    /// The width of a value of integer type.
    pub fn integer_bits(self) -> Option<u32> {
        self.has_type(LLVMTypeKind::LLVMIntegerTypeKind).then(|| self.type_ref().bits())
    }

    pub fn is_vector(self) -> bool {
        self.has_type(LLVMTypeKind::LLVMVectorTypeKind)
    }

    /// Tokens and matrix tiles cannot.
    pub fn can_pass_through_phi(self) -> bool {
        !self.has_type(LLVMTypeKind::LLVMTokenTypeKind)
            && !self.has_type(LLVMTypeKind::LLVMX86_AMXTypeKind)
    }

    /// One for each use.
    pub fn users(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.first_use(), |each| each.next()).map(Use::user)
    }

    /// What this value is on arriving in `block` from `from`, which differs only for its phis.
    pub fn on_edge(self, from: Block, block: Block) -> Self {
        let phi = self.as_phi().filter(|phi| phi.block() == block);
        let taken = phi.and_then(|phi| phi.incoming().find(|each| each.1 == from));
        taken.map_or(self, |each| each.0)
    }

    /// What another condition must be, if this one is as `holds` says.
    pub fn implies(self, holds: bool, other: Self) -> Option<bool> {
        let mut implied = false;
        self.implication(holds, other, &mut implied).then_some(implied)
    }
}

impl Use {
    bind! {
        fn next(self) -> Option<Use> = LLVMGetNextUse;
        fn user(self) -> Value = LLVMGetUser;
    }
}

impl TypeRef {
    // A number, as an opcode is, because a newer LLVM has more kinds.
    shim! { fn kind(self) -> u32 = LLVMGetTypeKind; }
    bind! {
        fn bits(self) -> u32 = LLVMGetIntTypeWidth;
        pub(super) fn context(self) -> Context = LLVMGetTypeContext;
    }
}
