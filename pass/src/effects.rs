//! What an instruction can do, as far as counting cares.

use crate::llvm::{Opcode, Value};
use crate::marker;

/// Intrinsics that only inform the compiler.
const NO_CODE: [&str; 9] = [
    "llvm.assume",
    "llvm.dbg.",
    "llvm.donothing",
    "llvm.experimental.noalias.scope.decl",
    "llvm.fake.use",
    "llvm.invariant.",
    "llvm.lifetime.",
    "llvm.pseudoprobe",
    "llvm.sideeffect",
];

pub fn is_intrinsic(instruction: Value) -> bool {
    instruction.calls("llvm.")
}

pub fn makes_no_code(instruction: Value) -> bool {
    is_intrinsic(instruction) && NO_CODE.iter().any(|name| instruction.calls(name))
}

/// Whether it is arithmetic that gives the same result wherever it is moved.
pub fn is_pure(instruction: Value) -> bool {
    !instruction.is(Opcode::LLVMLoad) && instruction.is_speculatable()
}

/// Whether it can neither fail nor be seen to have run.
pub fn is_inert(instruction: Value) -> bool {
    use Opcode::{LLVMBr, LLVMPHI, LLVMRet};
    matches!(instruction.opcode(), Some(LLVMPHI | LLVMBr | LLVMRet))
        || makes_no_code(instruction)
        || instruction.is_speculatable()
}

/// Whether a count may be put off until after it: it cannot fail, and nothing else is meant to see
/// it run. LLVM's word that an address is valid is not enough, since a null `this` has it too.
pub fn can_be_waited_for(instruction: Value) -> bool {
    (is_inert(instruction) && !instruction.is(Opcode::LLVMLoad)) || instruction.is_stack_access()
}

/// Whether it runs other code, which might fork, switch threads or never come back.
pub fn may_leave(instruction: Value) -> bool {
    instruction.is_call()
        && !marker::is_marker(instruction)
        && (!is_intrinsic(instruction)
            || ["llvm.coro.", "llvm.eh.sjlj."].iter().any(|name| instruction.calls(name)))
}

pub fn returns_twice(instruction: Value) -> bool {
    instruction.call_has("returns_twice") || instruction.calls("llvm.eh.sjlj.setjmp")
}

pub fn can_be_copied(instruction: Value) -> bool {
    instruction.can_be_merged()
        && !returns_twice(instruction)
        && !instruction.call_has("noduplicate")
        && !instruction.call_has("convergent")
        // It may define a label, which only the optimiser's own caution has kept single.
        && !instruction.is_inline_assembly()
}

/// Drops the promises that a function which counts no longer keeps, from it and its callers.
pub fn admit_side_effects(function: Value) {
    for promise in ["memory", "speculatable"] {
        function.remove_attribute(promise);
        for call in function.users().filter(|user| user.callee() == Some(function)) {
            call.remove_call_attribute(promise);
        }
    }
}
