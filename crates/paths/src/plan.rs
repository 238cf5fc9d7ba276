//! Decides where to update the path register and where to count.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use petgraph::Direction::Incoming;
use petgraph::graph::EdgeIndex;

use crate::cuts::cut_to_fit;
use crate::dag::{Dag, WayOut};
use crate::spanning_tree::{ValuedEdge, biases};
use crate::values::Values;
use crate::{BlockId, Cfg, Edge, Numbering, Role, StartKind};

/// Arithmetic on the register wraps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Update {
    Set(u64),
    /// 0 on the edges of the spanning tree.
    Add(u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    /// Where paths end in a block that has an exit.
    Exit(BlockId),
    /// Before the edge's update.
    Edge(BlockId, BlockId),
    /// At the top of a block, for every edge into it but those in [`Plan::bypasses`].
    Arrival(BlockId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    Known(u64),
    RegisterPlus(u64),
}

/// A place that counts the paths `first_path..first_path + paths`, and no others.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    pub place: Place,
    pub number: Number,
    pub first_path: u64,
    pub paths: u64,
    pub weight: f64,
}

#[derive(Debug)]
pub struct Plan {
    pub numbering: Numbering,
    /// The blocks in which the register matters, in topological order. In any other block the
    /// path so far is known, or has been counted.
    pub register_blocks: Vec<BlockId>,
    /// The register at the function's entry, if the entry is one of those blocks.
    pub on_entry: Option<u64>,
    /// For the edges into those blocks. An edge that is left out brings no path to count.
    pub updates: BTreeMap<(BlockId, BlockId), Update>,
    /// The register after control has come back into a block that returns twice.
    pub on_second_return: BTreeMap<BlockId, u64>,
    pub sites: Vec<Site>,
    /// Edges into inert blocks that bring no path, or one that has been counted already.
    pub bypasses: BTreeSet<(BlockId, BlockId)>,
}

impl Plan {
    /// Plans a graph whose back edges are marked.
    ///
    /// Where a path's remaining blocks are inert and hold no decision, it can be counted before
    /// them, which saves an update. That is done on each edge that brings at most
    /// `early_count_limit` different paths.
    pub fn new(mut cfg: Cfg, early_count_limit: u64) -> Self {
        let dag = cut_to_fit(&mut cfg);
        let prefixes: Vec<u64> = dag.prefixes();
        let is_early = early_edges(&cfg, &dag, &prefixes, early_count_limit);
        let values = Values::new(&cfg, &dag, &prefixes, &is_early);
        let mut planner = Planner { cfg, dag, prefixes, is_early, values, biases: Vec::new() };
        planner.biases = biases(planner.prefixes.len(), planner.register_edges());
        planner.finish()
    }
}

/// Whether a path that reaches this block is as good as past it.
fn is_passive(cfg: &Cfg, dag: &Dag, block: BlockId) -> bool {
    dag[block].ways_out.len() == 1 && cfg.block(block).is_inert && !cfg.block(block).is_dead_end
}

/// For each edge, whether the paths through it are counted on it or before it.
fn early_edges(cfg: &Cfg, dag: &Dag, prefixes: &[u64], limit: u64) -> Vec<bool> {
    let mut is_early = vec![false; cfg.graph.edge_count()];
    let is_passive = |block| is_passive(cfg, dag, block);
    for &block in dag.order.iter().rev() {
        let counts_here = match dag[block].ways_out[..] {
            [WayOut::Forward(edge, _)] => is_early[edge.index()],
            _ => true,
        };
        if counts_here && is_passive(block) {
            for &(edge, from) in &dag[block].predecessors {
                let facts = cfg.graph[edge];
                let pays = prefixes[from.index()] <= limit || (limit > 0 && is_passive(from));
                is_early[edge.index()] =
                    facts.follows_tail_call || (pays && !facts.is_unsplittable);
            }
        }
    }
    is_early
}

struct Planner {
    cfg: Cfg,
    dag: Dag,
    prefixes: Vec<u64>,
    is_early: Vec<bool>,
    values: Values,
    biases: Vec<u64>,
}

impl Planner {
    fn uncounted(&self, block: BlockId) -> &Range<u64> {
        &self.values.uncounted[block.index()]
    }

    fn has_register(&self, block: BlockId) -> bool {
        let uncounted = self.uncounted(block);
        uncounted.end - uncounted.start > 1 && !self.cfg.block(block).is_dead_end
    }

    /// The forward edges along which the register is carried.
    fn register_edges(&self) -> Vec<ValuedEdge> {
        let mut edges = Vec::new();
        for &to in self.dag.order.iter().filter(|&&block| self.has_register(block)) {
            for &(edge, from) in &self.dag[to].predecessors {
                if self.has_register(from) && !self.is_early[edge.index()] {
                    let value = self.values.of_edge[edge.index()];
                    let cost = self.increment_cost(edge, from, to);
                    edges.push(ValuedEdge { from: from.index(), to: to.index(), value, cost });
                }
            }
        }
        edges
    }

    fn increment_cost(&self, edge: EdgeIndex, from: BlockId, to: BlockId) -> f64 {
        let facts = self.cfg.graph[edge];
        let is_critical = self.dag[from].ways_out.len() > 1
            && self.dag[to].predecessors.len() + self.dag[to].starts.len() > 1;
        match (facts.is_unsplittable, is_critical) {
            // It would run before the jump, whichever way that went.
            (true, _) => self.cfg.block(from).weight,
            // It needs a block of its own, and often a jump.
            (false, true) => facts.weight * 1.5,
            (false, false) => facts.weight,
        }
    }

    fn start_value(&self, block: BlockId, kind: StartKind) -> u64 {
        let position = self.dag[block].starts.iter().position(|&start| start == kind);
        (self.uncounted(block).start + position.expect("the block has this start") as u64)
            .wrapping_sub(self.biases[block.index()])
    }

    fn update(&self, edge: EdgeIndex, from: BlockId, to: BlockId) -> Option<Update> {
        let start = match self.cfg.graph[edge].role {
            Role::Resume => StartKind::Resume,
            _ if self.prefixes[from.index()] == 0 || self.is_early[edge.index()] => return None,
            Role::Unused => return None,
            Role::Back => StartKind::Loop,
            Role::Cut => StartKind::Cut,
            Role::Forward => {
                let value = self.values.of_edge[edge.index()].wrapping_sub(self.biases[to.index()]);
                return Some(match self.number(from, value) {
                    Number::Known(value) => Update::Set(value),
                    Number::RegisterPlus(value) => Update::Add(value),
                });
            }
        };
        Some(Update::Set(self.start_value(to, start)))
    }

    /// The number of the path so far at the end of `block`, plus `value`.
    fn number(&self, block: BlockId, value: u64) -> Number {
        if self.has_register(block) {
            Number::RegisterPlus(value.wrapping_add(self.biases[block.index()]))
        } else {
            Number::Known(value.wrapping_add(self.uncounted(block).start))
        }
    }

    fn bypasses(&self, to: BlockId) -> impl Iterator<Item = (BlockId, BlockId)> {
        let is_passive = is_passive(&self.cfg, &self.dag, to);
        let edges = if is_passive { self.cfg.edges(to, Incoming) } else { Vec::new() };
        let is_idle = |edge: &Edge| edge.role == Role::Unused && !edge.is_unsplittable;
        edges.into_iter().filter_map(move |(edge, from)| {
            (self.is_early[edge.index()] || is_idle(&self.cfg.graph[edge])).then_some((from, to))
        })
    }

    fn sites(&self) -> Vec<Site> {
        let mut sites = Vec::new();
        // For a block with one way out, the number of the first path through it.
        let mut first_paths = vec![0; self.prefixes.len()];
        for &block in self.dag.order.iter().rev().filter(|&&b| !self.cfg.block(b).is_dead_end) {
            for way in &self.dag[block].ways_out {
                let on_edge = |edge: EdgeIndex, to, base: u64| {
                    let first_path = base + self.values.of_edge[edge.index()];
                    (Place::Edge(block, to), first_path, self.cfg.graph[edge].weight)
                };
                let (place, first_path, weight) = match *way {
                    WayOut::Exit(_) => {
                        let first_path = self.values.of_exit[block.index()];
                        (Place::Exit(block), first_path, self.cfg.block(block).weight)
                    }
                    WayOut::Break(edge, to, _) => on_edge(edge, to, 0),
                    WayOut::Forward(edge, to) if self.is_early[edge.index()] => {
                        on_edge(edge, to, first_paths[to.index()])
                    }
                    WayOut::Forward(..) => continue,
                };
                first_paths[block.index()] = first_path;
                let Range { start, end } = *self.uncounted(block);
                if start < end {
                    let number = self.number(block, first_path);
                    let (first_path, paths) = (first_path + start, end - start);
                    let is_bypassed = self.bypasses(block).next().is_some();
                    let place = if is_bypassed { Place::Arrival(block) } else { place };
                    sites.push(Site { place, number, first_path, paths, weight });
                }
            }
        }
        sites.reverse();
        sites
    }

    fn finish(self) -> Plan {
        let order = self.dag.order.iter().copied();
        let register_blocks: Vec<_> = order.filter(|&block| self.has_register(block)).collect();
        let mut updates = BTreeMap::new();
        let mut on_second_return = BTreeMap::new();
        for &to in &register_blocks {
            for (edge, from) in self.cfg.edges(to, Incoming) {
                updates.extend(self.update(edge, from, to).map(|update| ((from, to), update)));
            }
            if self.cfg.block(to).returns_twice {
                on_second_return.insert(to, self.start_value(to, StartKind::Resume));
            }
        }
        let entry = BlockId::new(0);
        let on_entry = self.has_register(entry).then(|| self.start_value(entry, StartKind::Entry));
        let sites = self.sites();
        let bypasses = self.dag.order.iter().flat_map(|&block| self.bypasses(block)).collect();
        let numbering = self.values.numbering;
        Plan { numbering, register_blocks, on_entry, updates, on_second_return, sites, bypasses }
    }
}
