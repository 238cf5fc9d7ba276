//! Takes a count that happens on every turn out of its loop, and adds the number of turns once.
//!
//! A process that dies in such a loop loses that run of it. So the loop must make no calls, and
//! must step a counter towards a bound.

use crate::effects::{is_pure, may_leave};
use crate::induction::Induction;
use crate::llvm::{Analyses, Block, Builder, Loop, Opcode, Value};
use crate::marker::Marker;

/// In a longer turn, one more instruction costs less than a short run of the loop would lose.
const MOST_INSTRUCTIONS: usize = 60;
const DEEPEST_EXPRESSION: u32 = 4;

/// Returns the latches of the loops that it changed, which may now be empty.
///
/// Before the vectoriser it always pays, because a count in the loop would stop it.
pub fn run(analyses: &Analyses, is_before_vectorizer: bool) -> Vec<Block> {
    let pays = |inner: &Loop| {
        // The remainder of an unrolled loop has only a few turns.
        !inner.has_attribute(c"llvm.loop.unroll.disable")
            && inner.instructions().count() <= MOST_INSTRUCTIONS
    };
    let inner_loops = analyses.loops().into_iter().filter(|each| each.is_innermost());
    let loops = inner_loops.filter(|inner| is_before_vectorizer || pays(inner));
    let dominates = |first, second| analyses.dominates(first, second);
    let shapes = loops.filter_map(Shape::of).filter(|shape| dominates(shape.exiting, shape.latch));
    shapes.filter(|shape| shape.promote(&dominates)).map(|shape| shape.latch).collect()
}

/// A call-free loop with one way in, one way round and one way out.
pub struct Shape {
    /// The header comes first.
    pub blocks: Vec<Block>,
    pub preheader: Block,
    pub latch: Block,
    pub exiting: Block,
    exit: Block,
}

impl Shape {
    fn of(inner: Loop) -> Option<Self> {
        let (exiting, exit) = inner.only_exit().filter(|_| !inner.instructions().any(may_leave))?;
        let (preheader, latch) = (inner.preheader()?, inner.latch()?);
        Some(Self { blocks: inner.blocks(), preheader, latch, exiting, exit })
    }

    fn promote(&self, dominates: &dyn Fn(Block, Block) -> bool) -> bool {
        let Some(induction) = Induction::of(self) else { return false };
        let builder = Builder::before(self.exit.top());
        let mut back_edges = None;
        for call in self.blocks.iter().flat_map(|block| block.instructions()).collect::<Vec<_>>() {
            let Some(Marker::Count { word, amount }) = Marker::of(call) else { continue };
            let runs_on_last_turn = dominates(call.block(), self.exiting);
            let is_constant = word.as_integer().is_some();
            if amount.as_integer() != Some(1)
                || !dominates(call.block(), self.latch)
                || !(is_constant || (runs_on_last_turn && self.settles(word, DEEPEST_EXPRESSION)))
            {
                continue;
            }
            let back_edges = *back_edges.get_or_insert_with(|| induction.back_edges(&builder));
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
        back_edges.is_some()
    }

    pub fn is_invariant(&self, value: Value) -> bool {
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
