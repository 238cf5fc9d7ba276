//! What an instruction can do, as far as counting cares.

use super::marker::is_marker;
use crate::llvm::{Function, Instruction, Opcode, Value};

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

pub fn is_intrinsic(at: Instruction) -> bool {
    at.calls("llvm.")
}

/// The C library's function that a memory intrinsic becomes, unless it is small enough to inline.
pub fn memory_function(at: Instruction) -> Option<&'static str> {
    const MOST_INLINED_BYTES: i64 = 128;
    let kinds = ["llvm.memcpy.p", "llvm.memmove.p", "llvm.memset.p"];
    let kind = kinds.into_iter().find(|kind| at.calls(kind))?;
    let is_large = at.operand(2).as_integer().is_none_or(|bytes| bytes > MOST_INLINED_BYTES);
    kind.split('.').nth(1).filter(|_| is_large)
}

/// Whether it is one of the calls that a map lists.
pub fn is_listed_call(at: Instruction) -> bool {
    is_real_call(at) || memory_function(at).is_some()
}

pub fn is_real_call(at: Instruction) -> bool {
    at.as_call().is_some() && !is_intrinsic(at) && !at.is_inline_assembly() && !is_marker(at)
}

pub fn makes_no_code(at: Instruction) -> bool {
    is_intrinsic(at) && NO_CODE.iter().any(|name| at.calls(name))
}

/// Whether it is arithmetic that gives the same result wherever it is moved.
pub fn is_pure(at: Instruction) -> bool {
    !at.is(Opcode::LOAD) && at.is_speculatable()
}

/// Whether it can neither fail nor be seen to have run.
pub fn is_inert(at: Instruction) -> bool {
    matches!(at.opcode(), Opcode::PHI | Opcode::RET)
        || at.is_branch()
        || makes_no_code(at)
        || at.is_speculatable()
}

/// Whether a count may be put off until after it: it cannot fail, and nothing else is meant to see
/// it run. LLVM's word that an address is valid is not enough, since a null `this` has it too.
pub fn count_can_sink_past(at: Instruction) -> bool {
    (is_inert(at) && !at.is(Opcode::LOAD)) || at.is_stack_access()
}

/// Whether it runs other code, which might fork, switch threads or never come back.
pub fn may_leave(at: Instruction) -> bool {
    at.as_call().is_some()
        && !is_marker(at)
        && (!is_intrinsic(at) || at.calls("llvm.coro.") || at.calls("llvm.eh.sjlj."))
}

pub fn returns_twice(at: Instruction) -> bool {
    at.calls_with("returns_twice") || at.calls("llvm.eh.sjlj.setjmp")
}

pub fn can_be_duplicated(at: Instruction) -> bool {
    at.can_pass_through_phi()
        && !returns_twice(at)
        && !at.calls_with("noduplicate")
        && !at.calls_with("convergent")
        // It may define a label, which only the optimiser's own caution has kept single.
        && !at.is_inline_assembly()
}

/// Whether the function's blocks may be duplicated to make it faster.
pub fn may_grow(function: Function) -> bool {
    !["optnone", "optsize", "presplitcoroutine"].iter().any(|name| function.has(name))
}

/// Drops the attributes that are no longer true of a function that counts, from it and its calls.
pub fn admit_side_effects(function: Function) {
    for attribute in ["memory", "speculatable"] {
        function.remove_attribute(attribute);
        let calls = function.users().filter_map(Value::as_call);
        for call in calls.filter(|call| call.callee() == function.value()) {
            call.remove_attribute(attribute);
        }
    }
}
