//! Tells kinds of instruction apart.

use llvm_sys::LLVMOpcode;
use llvm_sys::core::*;

use super::handles::{Block, Constant, Instruction, Switch, Value};
use super::version::BRANCH_OPCODES;

/// A number and not an enum, because a newer LLVM has opcodes that this list lacks.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Opcode(u32);

macro_rules! opcodes {
    ($($name:ident = $c:ident),*) => {
        impl Opcode { $(pub const $name: Self = Self(LLVMOpcode::$c as u32);)* }
    };
}

opcodes! {
    ADD = LLVMAdd, MUL = LLVMMul, AND = LLVMAnd, OR = LLVMOr, XOR = LLVMXor, ICMP = LLVMICmp,
    TRUNC = LLVMTrunc, BITCAST = LLVMBitCast, PTRTOINT = LLVMPtrToInt, INTTOPTR = LLVMIntToPtr,
    EXTRACTVALUE = LLVMExtractValue, INSERTVALUE = LLVMInsertValue, SELECT = LLVMSelect,
    ALLOCA = LLVMAlloca, LOAD = LLVMLoad, STORE = LLVMStore, GETELEMENTPTR = LLVMGetElementPtr,
    PHI = LLVMPHI, CALL = LLVMCall, INVOKE = LLVMInvoke, CALLBR = LLVMCallBr, RET = LLVMRet,
    SWITCH = LLVMSwitch, INDIRECTBR = LLVMIndirectBr, RESUME = LLVMResume,
    UNREACHABLE = LLVMUnreachable, LANDINGPAD = LLVMLandingPad, CATCHSWITCH = LLVMCatchSwitch,
    CLEANUPPAD = LLVMCleanupPad
}

/// How control leaves a block.
#[derive(Clone, Copy)]
pub enum Terminator {
    Return(Option<Value>),
    Jump(Block),
    Branch { condition: Value, if_true: Block, if_false: Block },
    Switch(Switch),
    Invoke { normal: Block, unwind: Block },
    Indirect,
    Resume,
    Unreachable,
    Other,
}

impl Instruction {
    shim! { pub fn opcode(self) -> Opcode = LLVMGetInstructionOpcode; }

    /// Whether it is a `br`, with or without a condition.
    pub fn is_branch(self) -> bool {
        BRANCH_OPCODES.contains(&self.opcode().0)
    }
}

impl Block {
    bind! { pub fn terminator(self) -> Instruction = LLVMGetBasicBlockTerminator; }

    pub fn terminator_kind(self) -> Terminator {
        let (end, mut targets) = (self.terminator(), self.successors());
        match (end.opcode(), targets.next(), targets.next()) {
            (_, Some(to), None) if end.is_branch() => Terminator::Jump(to),
            (_, Some(if_true), Some(if_false)) if end.is_branch() => {
                Terminator::Branch { condition: end.operand(0), if_true, if_false }
            }
            (Opcode::RET, ..) => Terminator::Return(end.operands().next()),
            (Opcode::SWITCH, ..) => Terminator::Switch(Switch(end)),
            (Opcode::INVOKE, Some(normal), Some(unwind)) => Terminator::Invoke { normal, unwind },
            (Opcode::INDIRECTBR | Opcode::CALLBR, ..) => Terminator::Indirect,
            (Opcode::RESUME, ..) => Terminator::Resume,
            (Opcode::UNREACHABLE, ..) => Terminator::Unreachable,
            _ => Terminator::Other,
        }
    }

    /// In the terminator's order, with repeats.
    pub fn successors(self) -> impl Iterator<Item = Self> {
        let end = self.terminator();
        (0..end.successor_count()).map(move |index| end.successor(index))
    }
}

/// These are private because the instruction must be a terminator, and the index in range.
impl Instruction {
    bind! {
        fn successor_count(self) -> u32 = LLVMGetNumSuccessors;
        fn successor(self, index: u32) -> Block = LLVMGetSuccessor;
    }
    shim! { fn case_value(self, successor: u32) -> Constant = pathprof_case_value; }
}

impl Switch {
    pub fn default(self) -> Block {
        self.successor(0)
    }

    /// Each value is cut to 64 bits, and sign-extended.
    pub fn cases(self) -> impl Iterator<Item = (i64, Block)> {
        (1..self.successor_count())
            .map(move |at| (self.case_value(at).low_bits(), self.successor(at)))
    }
}
