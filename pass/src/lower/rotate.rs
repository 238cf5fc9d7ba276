//! Counts a turn at the top of the next one, which saves the back edge a block and a jump.

use crate::effects::is_pure;
use crate::llvm::{Block, Builder, Loop, Type, Value};
use crate::marker::{Marker, split_offset};

/// It needs a count on the way in as well, as a peeled loop has. Returns the latch if it did it.
pub fn count_at_header(of: Loop) -> Option<Block> {
    let (header, preheader, latch) = (of.header(), of.preheader()?, of.latch()?);
    let ((entering, first), (turning, later)) = (final_count(preheader)?, final_count(latch)?);
    let only_counts =
        latch.instructions().all(|at| at == turning || at == latch.terminator() || is_pure(at));
    // A constant would have to be loaded on every turn, which costs as much as the jump.
    if !only_counts || later.as_integer().is_some() {
        return None;
    }
    let mut sources = latch.predecessors();
    let branch = sources.next().filter(|_| sources.next().is_none())?.terminator();
    if branch.is_call() {
        return None;
    }
    // Arithmetic on the register is the same on either side of the branch.
    let arithmetic: Vec<_> = latch.instructions().filter(|&at| is_pure(at)).collect();
    arithmetic.into_iter().for_each(|at| at.move_before(branch));
    let (later, offset) = split_offset(later);
    let first = Builder::before(entering).plus(first, offset.wrapping_neg());
    let merged = Builder::phi(header, Type::Word, &[(first, preheader), (later, latch)]);
    let builder = Builder::before(header.top());
    Marker::Count { word: builder.plus(merged, offset), amount: builder.word(1) }.insert(&builder);
    entering.erase();
    turning.erase();
    Some(latch)
}

/// The marker just before a block's jump, and the word that it adds one to.
fn final_count(block: Block) -> Option<(Value, Value)> {
    let call =
        block.terminator().previous().filter(|_| block.terminator().successors().count() == 1)?;
    match Marker::of(call)? {
        Marker::Count { word, amount } if amount.as_integer() == Some(1) => Some((call, word)),
        _ => None,
    }
}
