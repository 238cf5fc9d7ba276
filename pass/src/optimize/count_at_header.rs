//! Counts an iteration at the top of the next one, which saves the back edge a block and a jump.
//!
//! ```text
//! pre:   count(%a)           header: %w = phi [%a, %pre], [%b, %latch]
//! header: ...           =>           count(%w)
//! latch: count(%b)                   ...
//! ```
//!
//! Both ways into the header end with a count, as in a peeled loop, and nothing runs between either
//! count and the header.

use crate::ir::effects::is_pure;
use crate::ir::marker::{Marker, split_offset};
use crate::llvm::{Analyses, Block, Builder, Instruction, Loop, Type, Value};

/// Leaves out the loops whose latches are `done`, and returns the latches that it emptied.
pub fn count_at_headers(analyses: &Analyses, done: &[Block]) -> Vec<Block> {
    let is_left = |each: &Loop| each.latch().is_some_and(|latch| !done.contains(&latch));
    analyses.loops().filter(is_left).filter_map(count_at_header).collect()
}

fn count_at_header(of: Loop) -> Option<Block> {
    let (header, preheader, latch) = (of.header(), of.preheader()?, of.latch()?);
    let ((entering, first), (repeating, later)) = (final_count(preheader)?, final_count(latch)?);
    let only_counts =
        latch.instructions().all(|at| at == repeating || at == latch.terminator() || is_pure(at));
    // A constant would have to be loaded on every iteration, which costs as much as the jump.
    if !only_counts || later.as_integer().is_some() {
        return None;
    }
    let branch =
        Some(latch.single_predecessor()?.terminator()).filter(|at| at.as_call().is_none())?;
    // Arithmetic on the register is the same on either side of the branch.
    let arithmetic: Vec<_> = latch.instructions().filter(|&at| is_pure(at)).collect();
    arithmetic.into_iter().for_each(|at| at.move_before(branch));
    let (later, offset) = split_offset(later);
    let first = Builder::before(entering).plus(first, offset.wrapping_neg());
    let merged = Builder::phi(header, Type::WORD, &[(first, preheader), (later, latch)]);
    let builder = Builder::before(header.top());
    Marker::Count { word: builder.plus(merged.value(), offset), amount: builder.word(1) }
        .insert(&builder);
    entering.erase();
    repeating.erase();
    Some(latch)
}

/// The marker just before a block's jump, and the word that it adds one to.
fn final_count(block: Block) -> Option<(Instruction, Value)> {
    let call = block.terminator().previous().filter(|_| block.successors().count() == 1)?;
    Some((call, Marker::of(call)?.incremented_word()?))
}
