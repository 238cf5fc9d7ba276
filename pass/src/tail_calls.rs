//! Finds tail calls. A count after one would keep its frame, so the path is counted before it.

use std::collections::{HashMap, HashSet};

use crate::effects::{is_pure, makes_no_code};
use crate::later_paths;
use crate::llvm::{Block, Builder, Opcode, Value};
use crate::marker::{Marker, is_marker};

/// How many blocks that markers have kept from merging may lie between a call and the return.
const LONGEST_EPILOGUE: usize = 8;

struct TailCall {
    call: Value,
    /// The call's block, and each block from there to the return.
    route: Vec<Block>,
}

/// The tail call that ends `block`, in code with no markers yet.
pub fn ending(block: Block) -> Option<Value> {
    let is_free = |at| makes_no_code(at) || only_repackages(at);
    let found = find(block, 1, &is_free)?;
    found.returns_result(false).then_some(found.call)
}

fn only_repackages(instruction: Value) -> bool {
    use Opcode::*;
    matches!(
        instruction.opcode(),
        Some(
            LLVMBitCast
                | LLVMTrunc
                | LLVMPtrToInt
                | LLVMIntToPtr
                | LLVMExtractValue
                | LLVMInsertValue
        )
    )
}

fn find(block: Block, most_jumps: usize, is_free: &dyn Fn(Value) -> bool) -> Option<TailCall> {
    let mut backwards = std::iter::successors(block.terminator().previous(), |at| at.previous());
    let call = backwards.find(|&at| !is_free(at))?;
    if !call.is_marked_tail() || call.is_inline_assembly() {
        return None;
    }
    let mut route = vec![block];
    let mut terminator = block.terminator();
    while !terminator.is(Opcode::LLVMRet) {
        let is_jump = terminator.is(Opcode::LLVMBr) && terminator.successors().count() == 1;
        let next = terminator.successors().next().filter(|_| is_jump)?;
        terminator = next.terminator();
        let does_nothing = |at: Value| at == terminator || at.is(Opcode::LLVMPHI) || is_free(at);
        if route.len() > most_jumps || !next.instructions().all(does_nothing) {
            return None;
        }
        route.push(next);
    }
    Some(TailCall { call, route })
}

impl TailCall {
    fn returns_result(&self, may_accumulate: bool) -> bool {
        let returned = self.route[self.route.len() - 1].terminator().operands().next();
        returned.is_none_or(|value| self.is_result(value, may_accumulate, 0))
    }

    /// What a phi between the call and the return is, when the call has been made.
    fn on_route(&self, value: Value) -> Value {
        self.route.windows(2).rev().fold(value, |value, edge| value.on_edge(edge[0], edge[1]))
    }

    fn is_result(&self, value: Value, may_accumulate: bool, depth: u32) -> bool {
        use Opcode::{LLVMAdd, LLVMAnd, LLVMMul, LLVMOr, LLVMXor};
        let value = self.on_route(value);
        let is_associative =
            matches!(value.opcode(), Some(LLVMAdd | LLVMMul | LLVMAnd | LLVMOr | LLVMXor));
        let passes_on = only_repackages(value) || (may_accumulate && is_associative);
        value == self.call
            || (depth == 0 && value.is_undefined())
            // These return their first argument.
            || (self.call.calls("llvm.mem") && value == self.call.operand(0))
            || (passes_on
                && depth < 4
                && value.operands().any(|each| self.is_result(each, may_accumulate, depth + 1)))
    }

    /// Gives the call's block its own copy of everything up to the return.
    fn inline_epilogue(&self) {
        let [block, first, ..] = self.route[..] else { return };
        let jump = block.terminator();
        let builder = Builder::before(jump);
        let mut copies = HashMap::new();
        let copy_of = |copies: &HashMap<Value, Value>, value| *copies.get(&value).unwrap_or(&value);
        for edge in self.route.windows(2) {
            for original in edge[1].instructions().filter(|at| !at.is(Opcode::LLVMBr)) {
                let copy = if original.is(Opcode::LLVMPHI) {
                    copy_of(&copies, original.on_edge(edge[0], edge[1]))
                } else {
                    builder.copy(original, |operand| copy_of(&copies, operand))
                };
                copies.insert(original, copy);
            }
        }
        first.forget_predecessor(block);
        jump.erase();
    }

    fn move_markers_ahead(&self) {
        let mut needs_result = HashSet::from([self.call]);
        let after: Vec<_> = std::iter::successors(self.call.next(), |at| at.next()).collect();
        for instruction in after {
            let is_movable = is_marker(instruction) || is_pure(instruction);
            if is_movable && !instruction.operands().any(|each| needs_result.contains(&each)) {
                instruction.move_before(self.call);
            } else {
                needs_result.insert(instruction);
            }
        }
    }
}

/// Moves markers ahead of the calls that have turned out to be tail calls since they were put in.
///
/// While the optimiser can still turn recursion into a loop, `return n * f(n - 1)` counts as one.
pub fn count_first(function: Value, can_become_loop: bool) {
    // LLVM would add the total to the result of a `musttail` call too, and then fail to compile it.
    let may_accumulate = can_become_loop && !function.instructions().any(Value::is_must_tail);
    let is_free = |at| makes_no_code(at) || is_marker(at) || is_pure(at);
    for block in function.blocks().collect::<Vec<_>>() {
        let Some(found) = find(block, LONGEST_EPILOGUE, &is_free) else { continue };
        let rest_of_block = std::iter::successors(found.call.next(), |at| at.next());
        let later_blocks = found.route[1..].iter().flat_map(|block| block.instructions());
        let is_recursive = found.call.callee() == Some(function);
        let markers: Vec<_> = rest_of_block.chain(later_blocks).filter_map(Marker::of).collect();
        if !markers.is_empty()
            && found.returns_result(may_accumulate && is_recursive)
            && !later_paths::any(function.module(), &markers, &|value| found.on_route(value))
        {
            found.inline_epilogue();
            found.move_markers_ahead();
        }
    }
}
