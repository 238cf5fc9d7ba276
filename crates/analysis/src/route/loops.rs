//! A function's loops, as its back edges define them.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use pathprof_paths::EndKind;
use pathprof_profile::map::FunctionMap;

pub struct Loops<'a> {
    map: &'a FunctionMap,
    /// For each loop's head, the blocks that branch back to it.
    latches: BTreeMap<u32, BTreeSet<u32>>,
    /// For each block, its place in a topological order, and its predecessors.
    graph: OnceCell<Vec<(usize, BTreeSet<u32>)>>,
}

impl<'a> Loops<'a> {
    pub fn of(map: &'a FunctionMap) -> Self {
        let mut latches: BTreeMap<u32, BTreeSet<u32>> = BTreeMap::new();
        for end in map.numbering.ends().iter().filter(|end| end.kind == EndKind::BackEdge) {
            let latch = map.numbering.nodes()[end.node as usize].block;
            end.next_block.map(|head| latches.entry(head).or_default().insert(latch));
        }
        Self { map, latches, graph: OnceCell::new() }
    }

    pub fn heads(&self) -> impl Iterator<Item = u32> {
        self.latches.keys().copied()
    }

    pub fn is_back_edge(&self, from: u32, to: u32) -> bool {
        self.latches.get(&to).is_some_and(|latches| latches.contains(&from))
    }

    /// The blocks from which a loop is entered at its head.
    pub fn preheaders(&self, head: u32) -> impl Iterator<Item = u32> {
        self.graph()[head as usize]
            .1
            .iter()
            .copied()
            .filter(move |&from| !self.is_back_edge(from, head))
    }

    /// The head, and the blocks that lead back to it, inner loops included.
    pub fn body(&self, head: u32) -> BTreeSet<u32> {
        let graph = self.graph();
        let mut body = BTreeSet::from([head]);
        let mut pending = Vec::from_iter(self.latches.get(&head).into_iter().flatten());
        while let Some(&block) = pending.pop() {
            let (order, predecessors) = &graph[block as usize];
            // A loop with a second entrance would otherwise take in all the code before it.
            if *order >= graph[head as usize].0 && body.insert(block) {
                pending.extend(predecessors);
            }
        }
        body
    }

    /// For each block, the head of the innermost loop that holds it.
    pub fn innermost(&self) -> Vec<Option<u32>> {
        let mut loops = vec![None; self.map.blocks.len()];
        let mut heads = Vec::from_iter(self.heads());
        // An inner loop's head comes after the outer one's.
        heads.sort_by_key(|&head| self.graph()[head as usize].0);
        for head in heads {
            self.body(head).into_iter().for_each(|block| loops[block as usize] = Some(head));
        }
        loops
    }

    fn graph(&self) -> &[(usize, BTreeSet<u32>)] {
        self.graph.get_or_init(|| {
            let mut graph = vec![(0, BTreeSet::new()); self.map.blocks.len()];
            for (order, node) in self.map.numbering.nodes().iter().enumerate().rev() {
                graph[node.block as usize].0 = order;
            }
            for (from, block) in (0..).zip(&self.map.blocks) {
                for to in block.terminator.targets() {
                    graph[to as usize].1.insert(from);
                }
            }
            graph
        })
    }
}
