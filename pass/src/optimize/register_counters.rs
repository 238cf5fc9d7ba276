//! Counts a loop's few paths in registers.
//!
//! ```text
//! loop: count(select %c, 4, 5)   =>   loop: %fives = phi [0, %pre], [%sum, %loop]
//!                                           %sum = add %fives, (select %c, 0, 1)
//!                                     exit: count(5, %sum)
//!                                           count(4, %trips - %sum)
//! ```
//!
//! Each iteration counts exactly one of the words, so the first gets what the others leave. An add
//! to memory whose address varies must wait for the one before it, which takes longer than a short
//! iteration does. A register has no such wait, and can be vectorised.

use std::collections::HashMap;

use super::choice::Choice;
use super::simple_loop::SimpleLoop;
use crate::ir::{Marker, Unit};
use crate::llvm::{Builder, Constant, Type, Value};

/// Each path but the first takes a register, and some instructions on leaving.
const MOST_PATHS: usize = 3;

/// The words that one marker adds to: a choice, plus an offset.
pub struct RegisterCounters {
    chosen: Value,
    choice: Choice,
    offset: u64,
}

impl RegisterCounters {
    pub fn of(chosen: Value, offset: u64, of: &SimpleLoop, unit: &Unit) -> Option<Self> {
        let module = of.header.function().module();
        // The choice must be made afresh on each iteration.
        let is_older = |value| of.is_invariant(value) || of.is_carried(value);
        let choice = Choice::of(chosen, module, &|value| (!is_older(value)).then_some(value))?;
        let constants = choice.constants();
        // An impossible constant still has 0 added to its word, so that word must be ours.
        let words = unit.words_of(of.header.function());
        let is_ours = |constant: &Constant| {
            constant
                .as_integer()
                .is_some_and(|at| words.contains(&(at as u64).wrapping_add(offset)))
        };
        let is_few = constants.len() <= MOST_PATHS && constants.iter().all(is_ours);
        is_few.then_some(Self { chosen, choice, offset })
    }

    /// Counts the choice of each iteration that takes the back edge. `bits` can hold their number.
    pub fn count(&self, of: &SimpleLoop, bits: u32, after: &Builder, back_edges: Value) {
        let count = |constant: Constant, amount| {
            Marker::Count { word: after.plus(constant.value(), self.offset), amount }.insert(after);
        };
        let constants = self.choice.constants();
        let mut rest = back_edges;
        for &constant in &constants[1..] {
            let amount = after.resize(self.total(of, bits, after, constant), 64);
            count(constant, amount);
            rest = after.subtract(rest, amount);
        }
        count(constants[0], rest);
    }

    /// How many of those iterations chose `wanted`.
    fn total(&self, of: &SimpleLoop, bits: u32, after: &Builder, wanted: Constant) -> Value {
        let zero = after.module.integer(bits, 0).value();
        let before = Builder::phi(of.header, Type::Int(bits), &[(zero, of.preheader)]);
        // Adding ahead of the exit test leaves the back edge empty, but takes in the last iteration.
        let is_early = of.is_ready_at_exit(self.chosen);
        let bottom = if is_early { of.exiting } else { of.latch }.terminator();
        let sum = Adder { before: before.value(), wanted, bits }
            .add(&self.choice, &Builder::before(bottom));
        before.add_incoming(sum, of.latch);
        if !is_early {
            return before.value();
        }
        let was_last = after.equal(self.chosen, wanted.value());
        after.subtract(sum, after.resize(was_last, bits))
    }
}

/// Adds one to `before` wherever a choice falls on `wanted`.
struct Adder {
    before: Value,
    wanted: Constant,
    bits: u32,
}

impl Adder {
    fn add(&self, choice: &Choice, builder: &Builder) -> Value {
        let step = |constant| {
            builder.module.integer(self.bits, u64::from(constant == self.wanted)).value()
        };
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
                Builder::phi(*block, Type::Int(self.bits), &arriving.collect::<Vec<_>>()).value()
            }
        }
    }
}
