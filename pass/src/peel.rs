//! Gives the first turn of small inner loops a copy of its own.
//!
//! A loop's first turn belongs to a path that began before the loop, so its number differs from the
//! later turns'. With that turn out of the way, the loop needs no register from outside: a loop
//! with one path counts a constant, and a loop in a huge function counts in a small array.

use crate::effects::{can_be_copied, makes_no_code, may_leave};
use crate::graph::{Graph, has_unsplittable_edges};
use crate::llvm::{Analyses, Block, Loop};
use crate::path_ends::Ending;

/// Beyond this, the saving is too small a share of a turn to be worth the copy.
const MOST_INSTRUCTIONS: usize = 70;
/// What a call is taken to add to a turn.
const INSTRUCTIONS_PER_CALL: usize = 20;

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
    let cost = |at| if may_leave(at) { INSTRUCTIONS_PER_CALL } else { 1 };
    candidate.instructions().filter(|&at| !makes_no_code(at)).map(cost).sum::<usize>()
        <= MOST_INSTRUCTIONS
        && graph.cfg.can_duplicate(&Vec::from_iter(body.iter().map(|&at| graph.blocks.id(at))))
        && body.iter().all(is_plain)
        // Unreachable code can jump into the middle of a natural loop.
        && body[1..].iter().flat_map(|block| block.predecessors()).all(|from| body.contains(&from))
        && !body[0].is_landing_pad()
        && !body[0].predecessors().any(|from| has_unsplittable_edges(from.terminator()))
        && candidate.instructions().all(can_be_copied)
}
