//! Resolves the selects in a marker's word that the branch into its block has already decided.
//!
//! ```text
//!       %w = select %a, 4, 5                      %w = select %a, 4, 5
//!       br (%a and %b), %body, %exit     =>       br (%a and %b), %body, %exit
//! body: count(%w)                           body: count(4)
//! ```
//!
//! The block has no other way in, so the condition holds there. This is what `while (a && b)`
//! becomes, and afterwards only the way out of the loop still needs the select.

use crate::ir::effects::is_pure;
use crate::ir::marker::is_marker;
use crate::llvm::{Block, Builder, Function, Opcode, Terminator, Value};

const DEEPEST: u32 = 4;

/// A condition, and whether it holds.
type Fact = (Value, bool);

pub fn fold_selects(function: Function) {
    for block in function.blocks() {
        let Some(fact) = fact_on_entry(block) else { continue };
        for call in block.instructions().filter(|&at| is_marker(at)) {
            let word = call.operand(0);
            if let Some(folded) = folded(word, fact, &Builder::before(call), DEEPEST) {
                call.replace_operand(word, folded);
            }
        }
    }
}

fn fact_on_entry(block: Block) -> Option<Fact> {
    match block.single_predecessor()?.terminator_kind() {
        Terminator::Branch { condition, if_true, .. } => Some((condition, if_true == block)),
        _ => None,
    }
}

/// `None` if the fact changes nothing.
fn folded(value: Value, fact: Fact, builder: &Builder, depth: u32) -> Option<Value> {
    let value = value.as_instruction().filter(|&at| depth > 0 && is_pure(at))?;
    let fold = |operand| folded(operand, fact, builder, depth - 1);
    if value.is(Opcode::SELECT) {
        let holds = fact.0.implies(fact.1, value.operand(0))?;
        let arm = value.operand(if holds { 1 } else { 2 });
        return Some(fold(arm).unwrap_or(arm));
    }
    let (old, new) = value.operands().find_map(|operand| Some((operand, fold(operand)?)))?;
    Some(builder.copy(value, |operand| if operand == old { new } else { operand }))
}
