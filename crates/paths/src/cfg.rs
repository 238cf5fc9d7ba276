//! A function's control-flow graph, with the facts that decide where paths start and end.

use std::collections::{BTreeMap, BTreeSet};

use petgraph::Direction;
use petgraph::graph::{DiGraph, EdgeIndex, NodeIndex};
use petgraph::visit::EdgeRef;

use crate::EndKind;

pub type BlockId = NodeIndex;

/// The most blocks that a loop may have to be copied. It then has too few paths to need a cut.
const LARGEST_COPY: usize = 32;

#[derive(Clone, Copy, Debug, Default)]
pub struct Block {
    /// What decoded paths call this block. A copy of a block keeps the original's label.
    pub label: u32,
    /// How often it is expected to run, on any scale.
    pub weight: f64,
    /// Paths end inside this block. Its edges, if any, are then [`Role::Resume`] or [`Role::Unused`].
    pub exit: Option<EndKind>,
    /// It cannot run, so its paths have numbers but need no code.
    pub is_dead_end: bool,
    /// Control can come back into the middle of it, as after `setjmp`.
    pub returns_twice: bool,
    /// Nothing in it can fail or be observed, so a path may be counted on the way in.
    pub is_inert: bool,
}

/// What taking an edge does to the path in progress.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// Continues it.
    #[default]
    Forward,
    /// Ends it and starts another.
    Back,
    /// The same, to keep numbers within 64 bits.
    Cut,
    /// There is none, and one starts.
    Resume,
    /// There is none, and none starts.
    Unused,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Edge {
    pub weight: f64,
    pub role: Role,
    /// No code can be put on it, as on an edge of a computed goto.
    pub is_unsplittable: bool,
    /// It leads from a tail call to the return, so the count must come first.
    pub follows_tail_call: bool,
}

/// The first block added is the entry, and no edge leads to it.
#[derive(Clone, Debug, Default)]
pub struct Cfg {
    pub(crate) graph: DiGraph<Block, Edge>,
    /// Blocks that have a copy. A cut into both would give one path two numbers.
    pub(crate) copied: BTreeSet<BlockId>,
}

impl Cfg {
    pub fn add_block(&mut self, block: Block) -> BlockId {
        self.graph.add_node(block)
    }

    /// Add a block's edges in the order of its terminator, and each target only once.
    pub fn add_edge(&mut self, from: BlockId, to: BlockId, edge: Edge) {
        self.graph.add_edge(from, to, edge);
    }

    pub fn block(&self, id: BlockId) -> &Block {
        &self.graph[id]
    }

    /// A block's edges with their far ends, in the order in which they were added.
    pub(crate) fn edges(&self, block: BlockId, direction: Direction) -> Vec<(EdgeIndex, BlockId)> {
        let edges = self.graph.edges_directed(block, direction);
        let far_end = |from, to| if direction == Direction::Outgoing { to } else { from };
        let mut edges: Vec<_> = edges.map(|e| (e.id(), far_end(e.source(), e.target()))).collect();
        edges.reverse();
        edges
    }

    /// Marks each edge that a depth-first search finds leading to a block still on its stack, which
    /// breaks irreducible loops too. Edges of blocks that it never reaches become unused.
    pub fn mark_back_edges(&mut self) {
        #[derive(Clone, Copy, PartialEq)]
        enum Visit {
            NotYet,
            OnStack,
            Done,
        }
        let mut visits = vec![Visit::NotYet; self.graph.node_count()];
        let entry = BlockId::new(0);
        visits[0] = Visit::OnStack;
        // petgraph's own search recurses, and a long function would overflow the stack.
        let mut stack = vec![(entry, self.edges(entry, Direction::Outgoing).into_iter())];
        while let Some((block, edges)) = stack.last_mut() {
            let Some((edge, to)) = edges.next() else {
                visits[block.index()] = Visit::Done;
                stack.pop();
                continue;
            };
            match visits[to.index()] {
                Visit::NotYet => {
                    visits[to.index()] = Visit::OnStack;
                    stack.push((to, self.edges(to, Direction::Outgoing).into_iter()));
                }
                Visit::OnStack if self.graph[edge].role == Role::Forward => {
                    self.graph[edge].role = Role::Back;
                }
                Visit::OnStack | Visit::Done => {}
            }
        }
        for block in self.graph.node_indices().filter(|b| visits[b.index()] == Visit::NotYet) {
            for (edge, _) in self.edges(block, Direction::Outgoing) {
                self.graph[edge].role = Role::Unused;
            }
        }
    }

    /// Whether a natural loop's own back edges are the only ones that lead into it. Irreducible code
    /// can have others, and a path that starts in both copies would have two numbers.
    pub fn can_duplicate(&self, body: &[BlockId]) -> bool {
        let has_no_other = |&block: &BlockId| {
            let mut edges = self.graph.edges_directed(block, Direction::Incoming);
            edges.all(|edge| {
                edge.weight().role != Role::Back
                    || (block == body[0] && body.contains(&edge.source()))
            })
        };
        body.len() <= LARGEST_COPY && body.iter().all(has_no_other)
    }

    /// Copies a natural loop, header first, to run the first turn after the edges from `sources`.
    /// Returns the copies in the same order.
    ///
    /// The function keeps the same paths. But only those that start at the header now run through
    /// the loop itself, so their numbers are few and dense however the loop was reached.
    pub fn duplicate(&mut self, body: &[BlockId], sources: &[BlockId]) -> Vec<BlockId> {
        assert!(self.can_duplicate(body));
        self.copied.extend(body);
        let header = body[0];
        let mut entries = self.edges(header, Direction::Incoming);
        entries.retain(|entry| sources.contains(&entry.1));
        let entered: f64 = entries.iter().map(|entry| self.graph[entry.0].weight).sum();
        let share = (entered / self.graph[header].weight).clamp(0.0, 1.0);
        let take_share = |weight: &mut f64| {
            let taken = if share.is_nan() { 0.0 } else { *weight * share };
            *weight -= taken;
            taken
        };
        let mut copies = BTreeMap::new();
        for &block in body {
            let weight = take_share(&mut self.graph[block].weight);
            copies.insert(block, self.add_block(Block { weight, ..self.graph[block] }));
        }
        for &block in body {
            for (edge, to) in self.edges(block, Direction::Outgoing) {
                let weight = take_share(&mut self.graph[edge].weight);
                let to = if to == header { to } else { copies.get(&to).copied().unwrap_or(to) };
                self.add_edge(copies[&block], to, Edge { weight, ..self.graph[edge] });
            }
        }
        // Removing an edge renumbers the last one, so go from the highest number down.
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.0));
        for (edge, from) in entries {
            let edge = self.graph.remove_edge(edge).expect("the edge was just listed");
            self.add_edge(from, copies[&header], edge);
        }
        body.iter().map(|block| copies[block]).collect()
    }
}
