//! Keeps the wide constants of a huge function's path register where they are used.
//!
//! ```text
//! %r = add %s, 11417410512576259   =>   %c = asm "load 11417410512576259"
//!                                       %r = add %s, %c
//! ```
//!
//! The code generator hoists and shares constants that need an instruction of their own. With
//! hundreds of them live across the function, allocating registers takes quadratic time.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::marker::is_marker;
use crate::llvm::{Builder, Function, Instruction, Opcode, Value};
use crate::target::Target;

/// Fewer than this do no harm, and are better left to the code generator.
const FEWEST: usize = 64;

pub fn pin_wide_constants(function: Function, target: &dyn Target) {
    let is_wide = |value: Value| value.as_integer().is_some_and(|it| i32::try_from(it).is_err());
    let mut pending: Vec<_> = function.instructions().filter(|&at| is_marker(at)).collect();
    let (mut seen, mut users) = (FxHashSet::default(), Vec::new());
    while let Some(at) = pending.pop() {
        let is_register = |it: &Instruction| matches!(it.opcode(), Opcode::PHI | Opcode::ADD);
        let operands = at.operands().filter_map(Value::as_instruction).filter(is_register);
        pending.extend(operands.filter(|&operand| seen.insert(operand)));
        // A marker's constant becomes part of an address, or a key that is loaded just there.
        if !is_marker(at) && at.operands().any(is_wide) {
            users.push(at);
        }
    }
    if users.len() < FEWEST {
        return;
    }
    for user in users {
        let edges = user.as_phi().into_iter().flat_map(|phi| phi.incoming());
        let mut sources = edges.map(|edge| edge.1.terminator()).collect::<Vec<_>>().into_iter();
        // Several edges from one block must bring the same value.
        let mut pinned = FxHashMap::default();
        user.map_operands(|operand| {
            let before = sources.next().unwrap_or(user);
            if !is_wide(operand) {
                return operand;
            }
            let pin = || target.load_constant(&Builder::before(before), operand);
            *pinned.entry((before, operand)).or_insert_with(pin)
        });
    }
}
