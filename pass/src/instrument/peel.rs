//! Peels the first iteration of small inner loops, before the paths are numbered.
//!
//! ```text
//! loop: %r = phi [%outer, %pre], [7, %loop]       copy: count(%outer)
//!       count(%r)                             =>  loop: count(7)
//! ```
//!
//! The first iteration belongs to a path that began before the loop, so its number differs from
//! the later ones'. Once it is peeled, the loop needs no register from outside: a loop with one path
//! counts a constant, and a loop in a huge function counts in a small array. The copies keep their
//! originals' labels, and their back edges lead to the original header, so the paths are the same.

use super::graph::Graph;
use super::path_ends::Ending;
use crate::ir::effects::{can_be_duplicated, makes_no_code, may_leave};
use crate::llvm::{Analyses, Block, Loop};

/// Beyond this, the saving is too small a share of an iteration to be worth the copy.
const MOST_INSTRUCTIONS: usize = 70;
/// What a call is taken to add to an iteration.
const INSTRUCTIONS_PER_CALL: usize = 20;

pub fn peel_loops(graph: &mut Graph, analyses: &Analyses) {
    let loops = analyses.loops().filter(|&each| is_worthwhile(each, graph));
    for body in loops.map(Loop::blocks).collect::<Vec<_>>() {
        let mut entries: Vec<_> =
            body[0].predecessors().filter(|from| !body.contains(from)).collect();
        entries.sort_by_key(|&from| graph.blocks.id(from));
        entries.dedup();
        graph.cfg.duplicate(&graph.blocks.ids(body), &graph.blocks.ids(&entries));
        for copy in Block::duplicate(body, &entries) {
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
            && !block.has_unsplittable_edges()
    };
    let cost = |at| if may_leave(at) { INSTRUCTIONS_PER_CALL } else { 1 };
    candidate.instructions().filter(|&at| !makes_no_code(at)).map(cost).sum::<usize>()
        <= MOST_INSTRUCTIONS
        && graph.cfg.can_duplicate(&graph.blocks.ids(body))
        && body.iter().all(is_plain)
        // Unreachable code can jump into the middle of a natural loop.
        && body[1..].iter().flat_map(|block| block.predecessors()).all(|from| body.contains(&from))
        && !body[0].is_landing_pad()
        && !body[0].predecessors().any(Block::has_unsplittable_edges)
        && candidate.instructions().all(can_be_duplicated)
}
