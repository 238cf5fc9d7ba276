//! Takes a count that happens on every turn out of its loop, and adds the number of turns once.
//!
//! A process that dies in such a loop loses that run of it. So the loop must make no calls, and
//! must have a trip count that is known on entry, which also means that it ends.

use crate::effects::{is_pure, may_leave};
use crate::llvm::{Analyses, Block, Builder, Loop, Opcode, Value};
use crate::marker::Marker;

/// Working out the trip count costs about as much as counting this many turns.
const FEWEST_TURNS: u32 = 8;
/// In a longer turn, one more instruction costs less than a short run of the loop would lose.
const MOST_INSTRUCTIONS: usize = 60;
const DEEPEST_EXPRESSION: u32 = 4;

/// Before the vectoriser it always pays, because a count in the loop would stop it.
pub fn run(analyses: &Analyses, is_before_vectorizer: bool) {
    for inner in analyses.loops().into_iter().filter(|each| each.is_innermost()) {
        let is_remainder = inner.has_attribute(c"llvm.loop.unroll.disable");
        let pays = || {
            !is_remainder
                && inner.instructions().count() <= MOST_INSTRUCTIONS
                && analyses.most_turns(inner).is_none_or(|turns| turns >= FEWEST_TURNS)
        };
        if let Some(shape) = Shape::of(inner)
            && (is_before_vectorizer || pays())
        {
            shape.promote(analyses);
        }
    }
}

struct Shape {
    inner: Loop,
    blocks: Vec<Block>,
    preheader: Block,
    latch: Block,
    exiting: Block,
    exit: Block,
}

impl Shape {
    fn of(inner: Loop) -> Option<Self> {
        let (exiting, exit) = inner.only_exit().filter(|_| !inner.instructions().any(may_leave))?;
        let (preheader, latch) = (inner.preheader()?, inner.latch()?);
        Some(Self { inner, blocks: inner.blocks(), preheader, latch, exiting, exit })
    }

    fn promote(&self, analyses: &Analyses) {
        let builder = Builder::before(self.exit.top());
        let mut back_edges = None;
        for call in self.inner.instructions().collect::<Vec<_>>() {
            let Some(Marker::Count { word, amount }) = Marker::of(call) else { continue };
            let runs_on_last_turn = analyses.dominates(call.block(), self.exiting);
            let is_constant = word.as_integer().is_some();
            if amount.as_integer() != Some(1)
                || !analyses.dominates(call.block(), self.latch)
                || !(is_constant || (runs_on_last_turn && self.settles(word, DEEPEST_EXPRESSION)))
            {
                continue;
            }
            let count = || analyses.count_back_edges(self.inner, builder.position());
            let Some(back_edges) = *back_edges.get_or_insert_with(count) else { return };
            if is_constant {
                let amount = builder.plus(back_edges, runs_on_last_turn.into());
                Marker::Count { word, amount }.insert(&builder);
            } else {
                let first = self.on_turn(&builder, word, self.preheader);
                Marker::Count { word: first, amount }.insert(&builder);
                let later = self.on_turn(&builder, word, self.latch);
                Marker::Count { word: later, amount: back_edges }.insert(&builder);
            }
            call.erase();
        }
    }

    fn is_invariant(&self, value: Value) -> bool {
        value.opcode().is_none() || !self.blocks.contains(&value.block())
    }

    /// Whether a value is the same on every turn after the first.
    fn settles(&self, value: Value, depth: u32) -> bool {
        if self.is_invariant(value) {
            true
        } else if value.is(Opcode::LLVMPHI) {
            self.is_invariant(value.on_edge(self.latch, self.blocks[0]))
        } else {
            depth > 0
                && is_pure(value)
                && value.operands().all(|each| self.settles(each, depth - 1))
        }
    }

    /// Computes a value that settles, as it is on a turn that came in from `from`.
    fn on_turn(&self, builder: &Builder, value: Value, from: Block) -> Value {
        if self.is_invariant(value) || value.is(Opcode::LLVMPHI) {
            value.on_edge(from, self.blocks[0])
        } else {
            builder.copy(value, |operand| self.on_turn(builder, operand, from))
        }
    }
}
