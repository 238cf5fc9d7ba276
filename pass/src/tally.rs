//! Counts a loop's few paths in registers.
//!
//! An add to memory whose address changes from turn to turn must wait for the one before it, which
//! takes longer than a short turn does. A register has no such wait, and can be vectorised.

use std::collections::HashMap;

use crate::choice::Choice;
use crate::descriptor;
use crate::llvm::{Builder, Predicate, Type, Value};
use crate::marker::Marker;
use crate::promote::Shape;

/// Each path but the first takes a register, and some instructions on leaving.
const MOST_PATHS: usize = 3;

/// The words that one marker adds to: a choice, plus an offset.
pub struct Tally {
    chosen: Value,
    choice: Choice,
    offset: u64,
}

impl Tally {
    pub fn of(chosen: Value, offset: u64, shape: &Shape) -> Option<Self> {
        let module = shape.header().function().module();
        // The choice must be made afresh on each turn.
        let is_older = |value| shape.is_invariant(value) || shape.is_carried(value);
        let choice = Choice::of(chosen, module, &|value| (!is_older(value)).then_some(value))?;
        let constants = choice.constants();
        // An impossible constant still has 0 added to its word, so that word must be ours.
        let slab_words = descriptor::slab_words(module);
        let is_ours = |constant: &Value| {
            constant.as_integer().is_some_and(|at| (at as u64).wrapping_add(offset) < slab_words)
        };
        let is_few = constants.len() <= MOST_PATHS && constants.iter().all(is_ours);
        is_few.then_some(Self { chosen, choice, offset })
    }

    /// Counts the choice of each turn that takes the back edge. `kind` can hold their number.
    pub fn count(&self, shape: &Shape, kind: Type, after: &Builder, back_edges: Value) {
        let count = |constant, amount| {
            Marker::Count { word: after.plus(constant, self.offset), amount }.insert(after);
        };
        let constants = self.choice.constants();
        let mut rest = back_edges;
        for &constant in &constants[1..] {
            let amount = after.resize(self.total(shape, kind, after, constant), Type::Word);
            count(constant, amount);
            rest = after.subtract(rest, amount);
        }
        count(constants[0], rest);
    }

    /// How many of those turns chose `wanted`.
    fn total(&self, shape: &Shape, kind: Type, after: &Builder, wanted: Value) -> Value {
        let zero = after.module.integer(kind, 0);
        let before = Builder::phi(shape.header(), kind, &[(zero, shape.preheader)]);
        // Adding ahead of the exit test leaves the back edge empty, but takes in the last turn.
        let is_early = shape.is_ready_at_exit(self.chosen);
        let bottom = if is_early { shape.exiting } else { shape.latch }.terminator();
        let sum = Adder { before, wanted, kind }.add(&self.choice, &Builder::before(bottom));
        before.add_incoming(sum, shape.latch);
        if !is_early {
            return before;
        }
        let was_last = after.compare(Predicate::LLVMIntEQ, self.chosen, wanted);
        after.subtract(sum, after.resize(was_last, kind))
    }
}

/// Adds one to `before` wherever a choice falls on `wanted`.
struct Adder {
    before: Value,
    wanted: Value,
    kind: Type,
}

impl Adder {
    fn add(&self, choice: &Choice, builder: &Builder) -> Value {
        let step = |constant| builder.module.integer(self.kind, u64::from(constant == self.wanted));
        if !choice.constants().contains(&self.wanted) {
            return self.before;
        }
        match choice {
            Choice::Known(constant) => builder.add(self.before, step(*constant)),
            Choice::Select(condition, arms) => match &**arms {
                [Choice::Known(yes), Choice::Known(no)] => {
                    builder.add(self.before, builder.select(*condition, step(*yes), step(*no)))
                }
                [yes, no] => {
                    builder.select(*condition, self.add(yes, builder), self.add(no, builder))
                }
            },
            Choice::Phi(block, arms) => {
                // Several edges from one block must bring the same value.
                let mut sums = HashMap::new();
                let arriving = arms.iter().map(|(arm, from)| {
                    let add = || self.add(arm, &Builder::before(from.terminator()));
                    (*sums.entry(from).or_insert_with(add), *from)
                });
                Builder::phi(*block, self.kind, &arriving.collect::<Vec<_>>())
            }
        }
    }
}
