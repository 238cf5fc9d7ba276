//! Resolves the selects in a marker's word that the branch into its block has already decided.
//!
//! `while (a && b)` becomes one branch on both, and a select on `a` for the path register. The turn
//! that goes round knows that `a` held, so only the way out still needs the select.

use crate::effects::is_pure;
use crate::llvm::{Block, Builder, Opcode, Value};
use crate::marker::is_marker;

const DEEPEST: u32 = 4;

/// A condition, and whether it holds.
type Fact = (Value, bool);

pub fn run(function: Value) {
    for block in function.blocks() {
        let Some(fact) = fact_on_entry(block) else { continue };
        for call in block.instructions().filter(|&at| is_marker(at)) {
            let word = call.operand(0);
            if let Some(refined) = refined(word, fact, &Builder::before(call), DEEPEST) {
                call.replace_operand(word, refined);
            }
        }
    }
}

fn fact_on_entry(block: Block) -> Option<Fact> {
    let mut sources = block.predecessors();
    let branch = sources.next().filter(|_| sources.next().is_none())?.terminator();
    let is_decision = branch.is(Opcode::LLVMBr) && branch.successors().count() == 2;
    is_decision.then(|| (branch.operand(0), branch.successors().next() == Some(block)))
}

/// `None` if the fact changes nothing.
fn refined(value: Value, fact: Fact, builder: &Builder, depth: u32) -> Option<Value> {
    if depth == 0 || value.opcode().is_none() || !is_pure(value) {
        return None;
    }
    let refine = |operand| refined(operand, fact, builder, depth - 1);
    if value.is(Opcode::LLVMSelect) {
        let holds = fact.0.implies(fact.1, value.operand(0))?;
        let arm = value.operand(if holds { 1 } else { 2 });
        return Some(refine(arm).unwrap_or(arm));
    }
    let (old, new) = value.operands().find_map(|operand| Some((operand, refine(operand)?)))?;
    Some(builder.copy(value, |operand| if operand == old { new } else { operand }))
}
