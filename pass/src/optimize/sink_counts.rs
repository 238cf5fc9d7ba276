//! Takes a count that happens on every iteration out of its loop, and adds the trip count once.
//!
//! ```text
//! loop: %i = phi [0, %pre], [%next, %loop]        loop: %i = phi [0, %pre], [%next, %loop]
//!       count(7)                                        %next = add %i, 1
//!       %next = add %i, 1                     =>        br (%next != %n), %loop, %exit
//!       br (%next != %n), %loop, %exit            exit: count(7, %n)
//! ```
//!
//! The marker's block dominates the latch, so it runs once for each back edge, and once more if it
//! dominates the exit too. A process that dies in such a loop loses that run of it. So the loop must
//! make no calls, and must step an induction variable towards a bound.

use super::induction::Induction;
use super::register_counters::RegisterCounters;
use super::simple_loop::SimpleLoop;
use crate::ir::Unit;
use crate::ir::effects::{is_pure, makes_no_code};
use crate::ir::marker::{self, Marker, split_offset};
use crate::llvm::{Analyses, Block, Builder, Opcode, Value};

/// In a longer loop, one more instruction costs less than a short run of the loop would lose.
const MOST_INSTRUCTIONS: usize = 60;
/// A longer loop hides the wait for memory that [`RegisterCounters`] save.
const MOST_INSTRUCTIONS_FOR_REGISTERS: usize = 30;
const DEEPEST_EXPRESSION: u32 = 4;

/// How far the optimiser has got.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// It has yet to peel loops, or to turn them into calls such as `memset`.
    Simplifying,
    BeforeVectorizer,
    Finished,
}

/// Returns the latches of the loops that it changed, which may now be empty.
pub fn sink_counts(analyses: &Analyses, unit: &Unit, stage: Stage) -> Vec<Block> {
    let mut latches = Vec::new();
    for inner in analyses.loops().filter(|each| each.is_innermost()) {
        let Some(of) = SimpleLoop::of(inner, analyses) else { continue };
        let size = inner.instructions().filter(|&at| !makes_no_code(at)).count();
        // Until the optimiser has finished it always pays, because a count would hinder it. The
        // remainder of an unrolled loop has only a few iterations.
        let pays = stage != Stage::Finished
            || (size <= MOST_INSTRUCTIONS && !inner.has_attribute("llvm.loop.unroll.disable"));
        let Some(induction) = Induction::of(&of).filter(|_| pays) else { continue };
        let may_use_registers =
            stage != Stage::Simplifying && size <= MOST_INSTRUCTIONS_FOR_REGISTERS;
        let sinker = Sinker { after: Builder::before(of.exit.top()), of, may_use_registers, unit };
        if sinker.sink(analyses, &induction) {
            latches.push(sinker.of.latch);
        }
    }
    latches
}

/// How the word that a marker adds to varies from one iteration to the next.
enum Words {
    Constant,
    /// It is the same on every iteration after the first.
    Settling,
    /// Each iteration chooses it.
    Chosen(RegisterCounters),
    /// Each chooses the next one's, as when the optimiser has moved the marker to the header.
    Carried(RegisterCounters),
}

struct Sinker<'a> {
    of: SimpleLoop<'a>,
    /// At the top of the exit block.
    after: Builder,
    may_use_registers: bool,
    unit: &'a Unit,
}

impl Sinker<'_> {
    fn sink(&self, analyses: &Analyses, induction: &Induction) -> bool {
        let Self { of, after, .. } = self;
        let mut back_edges = None;
        let mut settled = Vec::new();
        for (call, marker) in marker::collect(of.blocks.iter().flat_map(|at| at.instructions())) {
            let runs_every_time = analyses.dominates(call.block(), of.latch);
            let Some(word) = marker.incremented_word().filter(|_| runs_every_time) else {
                continue;
            };
            let runs_last_time = of.is_ready_at_exit(call.value());
            let Some(words) = self.classify(word, runs_last_time) else { continue };
            let back_edges = *back_edges.get_or_insert_with(|| induction.back_edges(after));
            let count = |word, amount| Marker::Count { word, amount }.insert(after);
            match words {
                Words::Constant => count(word, after.plus(back_edges, runs_last_time.into())),
                Words::Settling => {
                    self.count_settling(word, runs_last_time, back_edges);
                    settled.push(split_offset(word).0);
                }
                Words::Chosen(registers) => {
                    registers.count(of, induction.trip_count_bits(), after, back_edges);
                    if runs_last_time {
                        count(word, after.word(1));
                    }
                }
                Words::Carried(registers) => {
                    count(self.on_iteration(word, of.preheader), after.word(1));
                    registers.count(of, induction.trip_count_bits(), after, back_edges);
                }
            }
            call.erase();
        }
        let Some(back_edges) = back_edges else { return false };
        for register in settled.into_iter().filter(|&value| of.is_carried(value)) {
            self.compute_at_exit(register, back_edges);
        }
        true
    }

    fn classify(&self, word: Value, runs_last_time: bool) -> Option<Words> {
        let (of, (varying, offset)) = (&self.of, split_offset(word));
        let registers = |chosen| RegisterCounters::of(chosen, offset, of, self.unit);
        if word.as_integer().is_some() {
            Some(Words::Constant)
        } else if self.settles(word, DEEPEST_EXPRESSION) {
            Some(Words::Settling)
        } else if !self.may_use_registers {
            None
        } else if of.is_carried(varying) && runs_last_time {
            registers(of.arriving(varying, of.latch)).map(Words::Carried)
        } else {
            registers(varying).map(Words::Chosen)
        }
    }

    /// Whether a value is the same on every iteration after the first.
    fn settles(&self, value: Value, depth: u32) -> bool {
        match value.as_instruction().filter(|_| !self.of.is_invariant(value)) {
            None => true,
            Some(at) if at.is(Opcode::PHI) => {
                self.of.is_invariant(self.of.arriving(value, self.of.latch))
            }
            Some(at) => {
                depth > 0 && is_pure(at) && at.operands().all(|each| self.settles(each, depth - 1))
            }
        }
    }

    fn count_settling(&self, word: Value, runs_last_time: bool, back_edges: Value) {
        let Self { of, after, .. } = self;
        let [zero, one] = [0, 1].map(|number| after.word(number));
        let mut words = [of.preheader, of.latch].map(|from| self.on_iteration(word, from));
        let mut amounts = [one, back_edges];
        if !runs_last_time {
            let has_run = after.is_nonzero(back_edges);
            let first = after.select(has_run, one, zero);
            amounts = [first, after.subtract(back_edges, first)];
            // The optimiser may have computed the word in a way that holds only if the marker runs.
            for word in words.iter_mut().filter(|word| word.as_integer().is_none()) {
                let harmless = after.word(self.unit.words_of(of.header.function()).start);
                *word = after.select(has_run, *word, harmless);
            }
        }
        for (word, amount) in words.into_iter().zip(amounts) {
            Marker::Count { word, amount }.insert(after);
        }
    }

    /// Computes a value that settles, as it is on an iteration that came in from `from`.
    fn on_iteration(&self, value: Value, from: Block) -> Value {
        let is_given = self.of.is_invariant(value) || value.is(Opcode::PHI);
        match value.as_instruction().filter(|_| !is_given) {
            Some(at) => self.after.copy(at, |operand| self.on_iteration(operand, from)),
            None => self.of.arriving(value, from),
        }
    }

    /// Frees the loop of a path register that settles and is now needed only after it. The
    /// optimiser would peel an iteration to be rid of it, and so misalign the rest.
    fn compute_at_exit(&self, register: Value, back_edges: Value) {
        let Self { of, after, .. } = self;
        let outside = register.users().filter(|&user| of.is_invariant(user));
        let outside: Vec<_> = outside.filter_map(Value::as_instruction).collect();
        if outside.is_empty() {
            return;
        }
        let [first, later] = [of.preheader, of.latch].map(|from| of.arriving(register, from));
        let last = after.select(after.is_nonzero(back_edges), later, first);
        for user in outside {
            if user.is(Opcode::PHI) && user.block() == of.exit {
                user.replace_uses_with(last);
            } else {
                user.replace_operand(register, last);
            }
        }
    }
}
