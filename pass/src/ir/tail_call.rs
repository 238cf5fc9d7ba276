//! Finds tail calls. A count after one would keep its frame, so the path is counted before it.

use std::collections::HashMap;

use super::effects::{is_pure, makes_no_code};
use super::marker::is_marker;
use crate::llvm::{Block, Builder, Call, Instruction, Opcode, Terminator, Value};

/// How many blocks that markers have kept from merging may lie between a call and the return.
const LONGEST_EPILOGUE: usize = 8;

pub struct TailCall {
    pub call: Call,
    /// The call's block, and each block from there to the return.
    pub route: Vec<Block>,
    returned: Option<Value>,
}

impl TailCall {
    /// The tail call that ends `block`, with no marker after it.
    pub fn ending(block: Block) -> Option<Self> {
        let found = Self::find(block, 1, &|at| makes_no_code(at) || only_repackages(at))?;
        found.returns_result(false).then_some(found)
    }

    /// The call that may be one once markers, and the arithmetic for them, have been moved.
    pub fn past_markers(block: Block) -> Option<Self> {
        Self::find(block, LONGEST_EPILOGUE, &is_movable)
    }

    /// A call marked `tail`, with only jumps and free instructions between it and a return.
    fn find(
        block: Block,
        most_jumps: usize,
        is_free: &dyn Fn(Instruction) -> bool,
    ) -> Option<Self> {
        let mut above = std::iter::successors(block.terminator().previous(), |at| at.previous());
        let call = above.find(|&at| !is_free(at))?.as_call();
        // The verifier lets nothing come between `deoptimize` and its return.
        let is_tail =
            |call: &Call| call.is_marked_tail() || call.calls("llvm.experimental.deoptimize");
        let call = call.filter(|call| is_tail(call) && !call.is_inline_assembly())?;
        Self::reaching_return(call, vec![block], most_jumps, is_free)
    }

    /// An invoke that would be a tail call but for markers, on its way to the return and
    /// in a landing pad that only lets the exception go on.
    pub fn invoke(block: Block) -> Option<Self> {
        let Terminator::Invoke { normal, unwind } = block.terminator_kind() else { return None };
        let jump = |from: &Block| match from.terminator_kind() {
            Terminator::Jump(next) => Some(next),
            _ => None,
        };
        let pad: Vec<_> =
            std::iter::successors(Some(unwind), jump).take(LONGEST_EPILOGUE).collect();
        let is_cleanup =
            |at: Instruction| at.is(Opcode::LANDINGPAD) && at.operands().next().is_none();
        let only_resumes = pad.last()?.terminator().is(Opcode::RESUME)
            && pad.iter().all(|&block| is_idle(block, &|at| is_movable(at) || is_cleanup(at)));
        let call = block
            .terminator()
            .as_call()
            .filter(|_| only_resumes && is_idle(normal, &is_movable))?;
        Self::reaching_return(call, vec![block, normal], LONGEST_EPILOGUE, &is_movable)
    }

    fn reaching_return(
        call: Call,
        mut route: Vec<Block>,
        most_jumps: usize,
        is_free: &dyn Fn(Instruction) -> bool,
    ) -> Option<Self> {
        loop {
            let next = match route[route.len() - 1].terminator_kind() {
                Terminator::Return(returned) => return Some(Self { call, route, returned }),
                Terminator::Jump(next) if route.len() <= most_jumps => next,
                _ => return None,
            };
            route.push(is_idle(next, is_free).then_some(next)?);
        }
    }

    /// With `may_accumulate`, the result may first go through an associative operation.
    pub fn returns_result(&self, may_accumulate: bool) -> bool {
        self.returned.is_none_or(|value| self.is_result(value, may_accumulate, 0))
    }

    /// What a phi between the call and the return is, when the call has been made.
    pub fn on_route(&self, value: Value) -> Value {
        self.route.windows(2).rev().fold(value, |value, edge| value.on_edge(edge[0], edge[1]))
    }

    /// Gives the call's block its own copy of everything up to the return.
    pub fn duplicate_epilogue(&self) {
        let [block, first, ..] = self.route[..] else { return };
        let jump = block.terminator();
        let builder = Builder::before(jump);
        let mut copies = HashMap::new();
        let copy_of = |copies: &HashMap<Value, Value>, value| *copies.get(&value).unwrap_or(&value);
        for edge in self.route.windows(2) {
            for original in edge[1].instructions().filter(|at| !at.is_branch()) {
                let copy = if original.is(Opcode::PHI) {
                    copy_of(&copies, original.on_edge(edge[0], edge[1]))
                } else {
                    builder.copy(original, |operand| copy_of(&copies, operand))
                };
                copies.insert(original.value(), copy);
            }
        }
        first.forget_predecessor(block);
        jump.erase();
    }

    fn is_result(&self, value: Value, may_accumulate: bool, depth: u32) -> bool {
        const ASSOCIATIVE: [Opcode; 5] =
            [Opcode::ADD, Opcode::MUL, Opcode::AND, Opcode::OR, Opcode::XOR];
        let value = self.on_route(value);
        let passes_result_on = |at: Instruction| {
            (only_repackages(at) || (may_accumulate && ASSOCIATIVE.contains(&at.opcode())))
                && at.operands().any(|each| self.is_result(each, may_accumulate, depth + 1))
        };
        value == self.call.value()
            || (depth == 0 && value.is_undefined())
            // Constant propagation has replaced the result of a recursion.
            || (depth == 0 && may_accumulate && value.as_integer().is_some())
            // These return their first argument.
            || (self.call.calls("llvm.mem") && value == self.call.operand(0))
            || (depth < 4 && value.as_instruction().is_some_and(passes_result_on))
    }
}

fn is_movable(at: Instruction) -> bool {
    makes_no_code(at) || is_marker(at) || is_pure(at)
}

fn is_idle(block: Block, is_free: &dyn Fn(Instruction) -> bool) -> bool {
    block.instructions().all(|at| at == block.terminator() || is_free(at) || at.is(Opcode::PHI))
}

fn only_repackages(at: Instruction) -> bool {
    let casts = [Opcode::BITCAST, Opcode::TRUNC, Opcode::PTRTOINT, Opcode::INTTOPTR];
    casts.contains(&at.opcode())
        || matches!(at.opcode(), Opcode::EXTRACTVALUE | Opcode::INSERTVALUE)
}
