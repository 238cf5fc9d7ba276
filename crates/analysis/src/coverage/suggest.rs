//! Finds untested paths that a small change to an existing test could take.
//!
//! Each follows a tested path up to one of its decisions, turns the other way, and then goes on by
//! the most usual ways that the conditions so far allow.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use pathprof_paths::{End, EndKind, Path};
use pathprof_profile::flow::{self, Flow};
use pathprof_profile::names::demangle;
use pathprof_profile::program::Function;

use super::conditions::{Conditions, Knowledge};
use super::files::Files;
use super::{UntestedPath, counts, generated};

/// How many of a function's tested paths are turned aside from, the most run first.
const MOST_STARTING_POINTS: usize = 16;
/// The blocks that are tried for one path, and for one function.
const MOST_STEPS: usize = 256;
const MOST_STEPS_IN_ALL: usize = 8192;

struct Search<'a> {
    flow: Flow,
    conditions: Conditions,
    /// The ways out of each block that a test could choose.
    ways: Vec<Vec<u32>>,
    /// By last block and next block.
    ends: BTreeMap<(u32, Option<u32>), EndKind>,
    function: &'a Function,
    steps: usize,
}

/// The function's best first, each with the instructions on it that never ran.
pub(super) fn paths<'a>(function: &'a Function, files: &Files) -> Vec<(u64, UntestedPath<'a>)> {
    let written = generated::written_blocks(function);
    let branches = counts::branches(function, &written, files);
    let decides = BTreeSet::from_iter(branches.iter().map(|branch| branch.block));
    let (map, flow) = (function.map(), Flow::of(function));
    let ways = (0..).zip(&map.blocks).map(|(from, block)| {
        let mut ways = Vec::from_iter(BTreeSet::from_iter(block.terminator.targets()));
        // What the user did not write goes as it has gone before, if it has run.
        let is_free = decides.contains(&from) || flow.blocks[from as usize] == 0;
        ways.retain(|&to| written[to as usize] && (is_free || flow.edge(from, to) > 0));
        ways.sort_by_key(|&to| Reverse(flow.edge(from, to)));
        ways
    });
    // A path to a failed assertion or a panic is no test to write.
    let fails = |end: &&End| {
        let block = &map.blocks[map.numbering.nodes()[end.node as usize].block as usize];
        let callee =
            block.calls.last().and_then(|call| Some(demangle(&function.module[call.callee?])));
        end.kind == EndKind::NoReturn
            && callee.is_some_and(|it| it.starts_with("core::") || it.starts_with("__assert"))
    };
    let ends =
        map.numbering.ends().iter().filter(|end| !fails(end)).map(|end| {
            ((map.numbering.nodes()[end.node as usize].block, end.next_block), end.kind)
        });
    let (ways, ends) = (ways.collect(), ends.collect());
    let Some(conditions) = Conditions::of(function, files).filter(|_| !decides.is_empty()) else {
        return Vec::new();
    };
    let mut search = Search { flow, conditions, ways, ends, function, steps: 0 };

    let mut tested = Vec::from_iter(function.decoded_paths());
    tested.sort_by_key(|(.., tally)| Reverse(tally.count));
    let (mut found, mut new_edges) = (Vec::<(u64, UntestedPath)>::new(), BTreeSet::new());
    for (_, base, _) in tested.iter().take(MOST_STARTING_POINTS) {
        let mut knowledge = Knowledge::at(base.start);
        for (index, (from, usual)) in flow::edges(base).enumerate() {
            search.conditions.enter(&mut knowledge, from);
            for turn in search.ways[from as usize].clone() {
                let is_new = search.flow.edge(from, turn) == 0;
                if turn == usual || !decides.contains(&from) || new_edges.contains(&(from, turn)) {
                    continue;
                }
                let prefix = Path { blocks: base.blocks[..=index].to_vec(), ..base.clone() };
                let Some(path) =
                    search.finish(prefix, &knowledge, turn).and_then(|it| search.untested(it))
                else {
                    continue;
                };
                if found.iter().all(|(_, known)| known.number != path.1.number) {
                    new_edges.extend(is_new.then_some((from, turn)));
                    found.push(path);
                }
            }
            search.conditions.take(&mut knowledge, from, usual);
        }
    }
    // The path that reaches most new code comes first, and then the best that only paths can show.
    found.sort_by_key(|(worth, path)| (path.all_edges_covered, Reverse(*worth)));
    if let Some(first @ 2..) = found.iter().position(|(_, path)| path.all_edges_covered) {
        found[1..=first].rotate_right(1);
    }
    found
}

impl<'a> Search<'a> {
    /// Leaves the last block of `path` by `turn`, and searches depth first for an end.
    fn finish(&mut self, mut path: Path, knowledge: &Knowledge, turn: u32) -> Option<Path> {
        let limit = MOST_STEPS_IN_ALL.min(self.steps + MOST_STEPS);
        let mut pending = vec![(path.blocks.len(), knowledge.clone(), turn)];
        while let Some((length, mut knowledge, to)) = pending.pop().filter(|_| self.steps < limit) {
            self.steps += 1;
            path.blocks.truncate(length);
            let from = path.blocks[length - 1];
            if !self.conditions.take(&mut knowledge, from, to) {
                continue;
            }
            if let Some(&end) = self.ends.get(&(from, Some(to))) {
                return Some(Path { end, next_block: Some(to), ..path });
            }
            path.blocks.push(to);
            if let Some(&end) = self.ends.get(&(to, None)) {
                return Some(Path { end, next_block: None, ..path });
            }
            self.conditions.enter(&mut knowledge, to);
            pending.extend(
                self.ways[to as usize]
                    .iter()
                    .rev()
                    .map(|&next| (length + 1, knowledge.clone(), next)),
            );
        }
        None
    }

    fn untested(&self, path: Path) -> Option<(u64, UntestedPath<'a>)> {
        let (function, map) = (self.function, self.function.map());
        let number = map.numbering.encode(&path).filter(|it| !function.paths.contains_key(it))?;
        let cold = path.blocks.iter().filter(|&&block| self.flow.blocks[block as usize] == 0);
        let worth = cold.map(|&block| u64::from(map.blocks[block as usize].instructions)).sum();
        let all_edges_covered = flow::edges(&path).all(|(from, to)| self.flow.edge(from, to) > 0);
        Some((
            worth,
            UntestedPath { function, number, path, count_against: None, all_edges_covered },
        ))
    }
}
