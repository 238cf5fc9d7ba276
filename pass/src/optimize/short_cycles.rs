//! Gives the shortest way round an outer loop a loop of its own, in which its number is a constant.
//!
//! ```text
//! head: %r = phi [0, %head], [%x, %body]        head:  %r = phi [%x, %body]
//!       count(%r)                          =>          count(%r)
//!       br %skip, %head, %body                         br %skip, %short, %body
//!                                               short: count(0)
//!                                                      br %skip, %short, %body
//! ```
//!
//! A loop that mostly skips its body (`if (!wanted) continue`) spends most of such an iteration
//! counting. Peeling cannot help while it holds other loops, because their paths would get two
//! numbers. This copies blocks with their markers, after the numbering, and so changes no count.

use crate::ir::effects::{can_be_duplicated, is_pure, makes_no_code, may_grow, may_leave};
use crate::ir::marker::{Marker, is_marker};
use crate::llvm::{Analyses, Block, Function, Instruction, Loop, Opcode, Value};

/// In a longer iteration, counting is too small a share to be worth two more copies.
const MOST_INSTRUCTIONS: usize = 20;
const MOST_BLOCKS: usize = 5;
const DEEPEST_EXPRESSION: u32 = 8;

pub fn isolate_short_cycles(function: Function) {
    if !may_grow(function) {
        return;
    }
    let analyses = &function.analyze();
    for outer in analyses.loops().filter(|each| !each.is_innermost()) {
        let mut cycles = Vec::new();
        search(analyses, outer, &mut vec![outer.header()], &mut cycles);
        let shortest = cycles.into_iter().min_by_key(|cycle| size(cycle));
        if let Some(cycle) = shortest.filter(|cycle| gains_a_constant(cycle)) {
            isolate(cycle);
        }
    }
}

fn size(blocks: &[Block]) -> usize {
    let is_work = |at: &Instruction| !at.is(Opcode::PHI) && !makes_no_code(*at) && !is_marker(*at);
    let instructions = blocks.iter().flat_map(|block| block.instructions());
    instructions.filter(is_work).take(MOST_INSTRUCTIONS + 1).count()
}

/// Adds each short way of going on from `route` to its first block.
fn search(analyses: &Analyses, outer: Loop, route: &mut Vec<Block>, cycles: &mut Vec<Vec<Block>>) {
    let last = route[route.len() - 1];
    let is_plain = route.len() <= MOST_BLOCKS
        && size(route) <= MOST_INSTRUCTIONS
        && last.terminator().is_branch()
        && !last.has_address_taken()
        && last.instructions().all(|at| !may_leave(at) && can_be_duplicated(at));
    for next in is_plain.then(|| last.successors()).into_iter().flatten() {
        if next == route[0] {
            cycles.push(route.clone());
        } else if !route.contains(&next) && analyses.loop_of(next) == Some(outer) {
            route.push(next);
            search(analyses, outer, route, cycles);
            route.pop();
        }
    }
}

fn gains_a_constant(cycle: &[Block]) -> bool {
    let mut markers = cycle.iter().flat_map(|block| block.instructions()).filter_map(Marker::of);
    markers.any(|marker| match marker {
        Marker::Count { word: number, .. } | Marker::Hash { key: number, .. } => {
            number.as_integer().is_none() && is_known(number, cycle, DEEPEST_EXPRESSION)
        }
        _ => false,
    })
}

/// Whether a value is a constant when the cycle runs twice in a row.
fn is_known(value: Value, cycle: &[Block], depth: u32) -> bool {
    let Some(at) = value.as_instruction() else { return value.as_integer().is_some() };
    match cycle.iter().position(|&block| block == at.block()).filter(|_| depth > 0) {
        None => false,
        Some(place) if at.is(Opcode::PHI) => {
            let from = cycle[(place + cycle.len() - 1) % cycle.len()];
            is_known(value.on_edge(from, cycle[place]), cycle, depth - 1)
        }
        Some(_) => is_pure(at) && at.operands().all(|each| is_known(each, cycle, depth - 1)),
    }
}

/// Makes the cycle a natural loop, and peels its first iteration.
fn isolate(mut cycle: Vec<Block>) {
    let header = cycle[0];
    let joins: Vec<_> = (1..cycle.len()).filter(|&at| cycle[at].is_join()).collect();
    let is_pinned =
        header.is_landing_pad() || header.predecessors().any(Block::has_unsplittable_edges);
    if joins.len() > 1 || is_pinned {
        return;
    }
    if let [join] = joins[..] {
        let tail = cycle.split_off(join);
        cycle.extend(Block::duplicate(&tail, &[cycle[join - 1]]));
    }
    let entry = header.gather_predecessors_but(cycle[cycle.len() - 1]);
    Block::duplicate(&cycle, &[entry]);
    cycle.into_iter().for_each(Block::simplify);
}
