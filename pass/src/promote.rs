//! Takes a count that happens on every turn out of its loop, and adds the number of turns once.
//!
//! A process that dies in such a loop loses that run of it. So the loop must make no calls, and
//! must step a counter towards a bound.

use crate::effects::{is_pure, makes_no_code, may_leave};
use crate::induction::Induction;
use crate::llvm::{Analyses, Block, Builder, Loop, Opcode, Predicate, Value};
use crate::marker::{Marker, split_offset};
use crate::tally::Tally;

/// In a longer turn, one more instruction costs less than a short run of the loop would lose.
const MOST_INSTRUCTIONS: usize = 60;
/// A longer turn hides the wait for memory that a [`Tally`] saves.
const MOST_INSTRUCTIONS_TO_TALLY: usize = 30;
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
pub fn run(analyses: &Analyses, stage: Stage) -> Vec<Block> {
    let mut latches = Vec::new();
    for inner in analyses.loops().into_iter().filter(|each| each.is_innermost()) {
        let Some(shape) = Shape::of(inner, analyses) else { continue };
        let size = inner.instructions().filter(|&at| !makes_no_code(at)).count();
        // Until the optimiser has finished it always pays, because a count would hinder it. The
        // remainder of an unrolled loop has only a few turns.
        let pays = stage != Stage::Finished
            || (size <= MOST_INSTRUCTIONS && !inner.has_attribute(c"llvm.loop.unroll.disable"));
        let may_tally = stage != Stage::Simplifying && size <= MOST_INSTRUCTIONS_TO_TALLY;
        if pays && shape.promote(may_tally) {
            latches.push(shape.latch);
        }
    }
    latches
}

/// A call-free loop with one way in, one way round and one way out, and no cycle within a turn.
pub struct Shape<'a> {
    analyses: &'a Analyses,
    /// The header comes first.
    pub blocks: Vec<Block>,
    pub preheader: Block,
    pub latch: Block,
    pub exiting: Block,
    exit: Block,
}

/// How the word that a marker adds to varies from turn to turn.
enum Words {
    Constant,
    /// It is the same on every turn after the first.
    Settling,
    /// Each turn chooses it.
    Chosen(Tally),
    /// Each turn chooses the next one's, as when the optimiser has moved the marker to the header.
    Carried(Tally),
}

impl<'a> Shape<'a> {
    fn of(inner: Loop, analyses: &'a Analyses) -> Option<Self> {
        let (exiting, exit) = inner.only_exit().filter(|_| !inner.instructions().any(may_leave))?;
        let (preheader, latch) = (inner.preheader()?, inner.latch()?);
        let shape = Self { analyses, blocks: inner.blocks(), preheader, latch, exiting, exit };
        (analyses.dominates(exiting, latch) && !analyses.is_irreducible(inner)).then_some(shape)
    }

    pub fn header(&self) -> Block {
        self.blocks[0]
    }

    pub fn is_invariant(&self, value: Value) -> bool {
        value.opcode().is_none() || !self.blocks.contains(&value.block())
    }

    /// Whether it is a phi that brings a value from the turn before.
    pub fn is_carried(&self, value: Value) -> bool {
        value.is(Opcode::LLVMPHI) && value.block() == self.header()
    }

    /// Whether the last turn gets as far as this value.
    pub fn is_ready_at_exit(&self, value: Value) -> bool {
        self.is_invariant(value) || self.analyses.dominates(value.block(), self.exiting)
    }

    fn promote(&self, may_tally: bool) -> bool {
        let Some(induction) = Induction::of(self) else { return false };
        let after = Builder::before(self.exit.top());
        let mut back_edges = None;
        let mut settled = Vec::new();
        for call in self.blocks.iter().flat_map(|block| block.instructions()).collect::<Vec<_>>() {
            let Some(Marker::Count { word, amount: one }) = Marker::of(call) else { continue };
            let runs_on_last_turn = self.is_ready_at_exit(call);
            let is_on_every_turn =
                one.as_integer() == Some(1) && self.analyses.dominates(call.block(), self.latch);
            let words = is_on_every_turn.then(|| self.words(word, runs_on_last_turn, may_tally));
            let Some(words) = words.flatten() else { continue };
            let back_edges = *back_edges.get_or_insert_with(|| induction.back_edges(&after));
            let count = |word, amount| Marker::Count { word, amount }.insert(&after);
            match words {
                Words::Constant => count(word, after.plus(back_edges, runs_on_last_turn.into())),
                Words::Settling => {
                    self.count_settling(word, runs_on_last_turn, &after, back_edges);
                    settled.push(split_offset(word).0);
                }
                Words::Chosen(tally) => {
                    tally.count(self, induction.turn_type(), &after, back_edges);
                    if runs_on_last_turn {
                        count(word, one);
                    }
                }
                Words::Carried(tally) => {
                    count(self.on_turn(&after, word, self.preheader), one);
                    tally.count(self, induction.turn_type(), &after, back_edges);
                }
            }
            call.erase();
        }
        let Some(back_edges) = back_edges else { return false };
        for register in settled.into_iter().filter(|&value| self.is_carried(value)) {
            self.compute_on_leaving(register, &after, back_edges);
        }
        true
    }

    fn words(&self, word: Value, runs_on_last_turn: bool, may_tally: bool) -> Option<Words> {
        let (varying, offset) = split_offset(word);
        if word.as_integer().is_some() {
            Some(Words::Constant)
        } else if self.settles(word, DEEPEST_EXPRESSION) {
            Some(Words::Settling)
        } else if !may_tally {
            None
        } else if self.is_carried(varying) && runs_on_last_turn {
            Tally::of(varying.on_edge(self.latch, self.header()), offset, self).map(Words::Carried)
        } else {
            Tally::of(varying, offset, self).map(Words::Chosen)
        }
    }

    /// Whether a value is the same on every turn after the first.
    fn settles(&self, value: Value, depth: u32) -> bool {
        if self.is_invariant(value) {
            true
        } else if value.is(Opcode::LLVMPHI) {
            self.is_invariant(value.on_edge(self.latch, self.header()))
        } else {
            depth > 0
                && is_pure(value)
                && value.operands().all(|each| self.settles(each, depth - 1))
        }
    }

    fn count_settling(&self, word: Value, runs_on_last_turn: bool, after: &Builder, turns: Value) {
        let [zero, one] = [0, 1].map(|number| after.word(number));
        let mut words = [self.preheader, self.latch].map(|from| self.on_turn(after, word, from));
        let mut amounts = [one, turns];
        if !runs_on_last_turn {
            let has_run = after.compare(Predicate::LLVMIntNE, turns, zero);
            let first = after.select(has_run, one, zero);
            amounts = [first, after.subtract(turns, first)];
            // The optimiser may have computed the word in a way that holds only if the marker runs.
            for word in words.iter_mut().filter(|word| word.as_integer().is_none()) {
                *word = after.select(has_run, *word, zero);
            }
        }
        for (word, amount) in words.into_iter().zip(amounts) {
            Marker::Count { word, amount }.insert(after);
        }
    }

    /// Computes a value that settles, as it is on a turn that came in from `from`.
    fn on_turn(&self, builder: &Builder, value: Value, from: Block) -> Value {
        if self.is_invariant(value) || value.is(Opcode::LLVMPHI) {
            value.on_edge(from, self.header())
        } else {
            builder.copy(value, |operand| self.on_turn(builder, operand, from))
        }
    }

    /// Frees the loop of a path register that settles and is now needed only after it. The
    /// optimiser would peel a turn to be rid of it, and so misalign the rest.
    fn compute_on_leaving(&self, register: Value, after: &Builder, back_edges: Value) {
        let outside: Vec<_> = register.users().filter(|&user| self.is_invariant(user)).collect();
        if outside.is_empty() {
            return;
        }
        let [first, later] =
            [self.preheader, self.latch].map(|from| register.on_edge(from, self.header()));
        let has_turned = after.compare(Predicate::LLVMIntNE, back_edges, after.word(0));
        let last = after.select(has_turned, later, first);
        for user in outside {
            if user.is(Opcode::LLVMPHI) && user.block() == self.exit {
                user.replace_with(last);
            } else {
                user.replace_operand(register, last);
            }
        }
    }
}
