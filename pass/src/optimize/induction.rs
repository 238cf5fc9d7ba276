//! Reads a loop's trip count from the induction variable that its exit test compares.
//!
//! LLVM's own trip counts would do, but it computes them ahead of the loop, in enclosing loops
//! too, where they cost more than they save.

use super::simple_loop::SimpleLoop;
use crate::llvm::{Builder, Opcode, Predicate, Terminator, Value};

/// With a step up to this, a 64-bit variable cannot wrap all the way round in a lifetime.
const LARGEST_STEP: u64 = 1 << 12;

pub struct Induction {
    start: Value,
    /// The value with which the variable passed the exit test.
    last: Value,
    /// Whether that has had the last iteration's step added.
    is_stepped: bool,
    step: Step,
}

#[derive(Clone, Copy)]
enum Step {
    Constant(i64),
    /// Added without unsigned overflow.
    Variable(Value),
}

impl Induction {
    pub fn of(of: &SimpleLoop) -> Option<Self> {
        let Terminator::Branch { condition, if_true, .. } = of.exiting.terminator_kind() else {
            return None;
        };
        let test = condition.as_op(Opcode::ICMP)?;
        let (tested, bound) = match [0, 1].map(|index| test.operand(index)) {
            [tested, bound] | [bound, tested] if of.is_invariant(bound) => (tested, bound),
            _ => return None,
        };
        let stays_if_true = of.blocks.contains(&if_true);
        let leaves_at_bound = test.predicate()?
            == if stays_if_true { Predicate::LLVMIntNE } else { Predicate::LLVMIntEQ };
        let last = if leaves_at_bound { bound } else { tested };
        of.header.instructions().map_while(|at| Some(at.as_phi()?.value())).find_map(|phi| {
            let next = of.arriving(phi, of.latch);
            let step = (tested == phi || tested == next)
                .then(|| step(of, phi, next, leaves_at_bound))??;
            let start = of.arriving(phi, of.preheader);
            Some(Self { start, last, is_stepped: tested == next, step })
        })
    }

    /// A width that holds the number of back edges.
    pub fn trip_count_bits(&self) -> u32 {
        if self.start.integer_bits().is_some_and(|bits| bits <= 32) { 32 } else { 64 }
    }

    /// Inserts code, after the loop, that computes how many back edges it took.
    pub fn back_edges(&self, builder: &Builder) -> Value {
        // Frozen, or strength reduction would keep these sums up to date inside the loops.
        let opaque = |value| builder.as_integer(builder.freeze(value));
        let (mut from, mut to) = (opaque(self.start), opaque(self.last));
        if matches!(self.step, Step::Constant(..0)) {
            std::mem::swap(&mut from, &mut to);
        }
        let mut distance = builder.subtract(to, from);
        let step = match self.step {
            Step::Constant(step) => builder.word(step.unsigned_abs()),
            Step::Variable(step) => builder.resize(opaque(step), 64),
        };
        if self.is_stepped {
            // In the variable's own width, where a distance of 0 can stand for a whole round.
            let bits = distance.integer_bits().expect("a difference is an integer");
            distance = builder.subtract(distance, builder.resize(step, bits));
        }
        let distance = builder.resize(distance, 64);
        // With a step of 0 the loop can only have left at once.
        let is_still = builder.equal(step, builder.word(0));
        builder.divide(distance, builder.select(is_still, builder.word(1), step))
    }
}

/// What `next` adds to `phi`, if the total cannot wrap unnoticed.
fn step(of: &SimpleLoop, phi: Value, next: Value, leaves_at_bound: bool) -> Option<Step> {
    let is_small = |step: &i64| (1..=LARGEST_STEP).contains(&step.unsigned_abs());
    let next = next.as_instruction()?;
    if next.is(Opcode::GETELEMENTPTR) && next.operand(0) == phi {
        return next.constant_offset().filter(is_small).map(Step::Constant);
    }
    let step = match [0, 1].map(|index| next.is(Opcode::ADD).then(|| next.operand(index))) {
        [Some(same), Some(step)] | [Some(step), Some(same)] if same == phi => step,
        _ => return None,
    };
    let bits = phi.integer_bits().filter(|&bits| bits <= 64 && of.is_invariant(step))?;
    let (is_unsigned_safe, is_signed_safe) = next.no_wrap_flags();
    match step.as_integer().filter(is_small) {
        // Single steps meet the bound before they come all the way round.
        Some(step @ (-1 | 1)) if leaves_at_bound => Some(Step::Constant(step)),
        Some(step) if bits == 64 || is_unsigned_safe || is_signed_safe => {
            Some(Step::Constant(step))
        }
        _ => is_unsigned_safe.then_some(Step::Variable(step)),
    }
}
