//! Gives the first turn of small inner loops a copy of its own.
//!
//! A loop's first turn belongs to a path that began before the loop, so its number differs from the
//! later turns'. With that turn out of the way, the loop needs no register from outside: a loop
//! with one path counts a constant, and a loop in a huge function counts in a small array.

use crate::effects::{makes_no_code, returns_twice};
use crate::graph::{Graph, has_unsplittable_edges};
use crate::llvm::{Analyses, Block, Loop, Value};
use crate::path_ends::Ending;

/// Beyond this, the saving is too small a share of a turn to be worth the copy.
const MOST_INSTRUCTIONS: usize = 120;

pub fn peel_loops(graph: &mut Graph, analyses: &Analyses) {
    let loops = analyses.loops().into_iter().filter(|&each| is_worthwhile(each, graph));
    for body in loops.map(Loop::blocks).collect::<Vec<_>>() {
        let mut entries: Vec<_> =
            body[0].predecessors().filter(|from| !body.contains(from)).collect();
        entries.sort_by_key(|&from| graph.blocks.id(from));
        entries.dedup();
        let ids = |blocks: &[Block]| Vec::from_iter(blocks.iter().map(|&at| graph.blocks.id(at)));
        graph.cfg.duplicate(&ids(&body), &ids(&entries));
        for copy in Block::duplicate(&body, &entries) {
            graph.blocks.push(copy, Ending { exit: None, bottom: copy.terminator() });
        }
    }
}

fn is_worthwhile(candidate: Loop, graph: &Graph) -> bool {
    if !candidate.is_innermost() {
        return false;
    }
    let body = candidate.blocks();
    let is_plain = |block: &Block| {
        graph.blocks.ending(graph.blocks.id(*block)).exit.is_none()
            && !block.has_address_taken()
            && !has_unsplittable_edges(block.terminator())
    };
    let can_be_copied = |at: Value| {
        at.can_be_merged()
            && !returns_twice(at)
            && !at.call_has("noduplicate")
            && !at.call_has("convergent")
            // It may define a label, which only the optimiser's own caution has kept single.
            && !at.is_inline_assembly()
    };
    candidate.instructions().filter(|&at| !makes_no_code(at)).count() <= MOST_INSTRUCTIONS
        && graph.cfg.can_duplicate(&Vec::from_iter(body.iter().map(|&at| graph.blocks.id(at))))
        && body.iter().all(is_plain)
        // Unreachable code can jump into the middle of a natural loop.
        && body[1..].iter().flat_map(|block| block.predecessors()).all(|from| body.contains(&from))
        && !body[0].is_landing_pad()
        && !body[0].predecessors().any(|from| has_unsplittable_edges(from.terminator()))
        && candidate.instructions().all(can_be_copied)
}
