//! The acyclic view of a [`Cfg`]: its forward edges, and the starts and ends that replace the rest.

use petgraph::Direction::{Incoming, Outgoing};
use petgraph::algo::toposort;
use petgraph::graph::EdgeIndex;
use petgraph::visit::{EdgeFiltered, EdgeRef};

use crate::{BlockId, Cfg, EndKind, Role, StartKind};

/// One way for a path to leave a block.
#[derive(Clone, Copy, Debug)]
pub(crate) enum WayOut {
    Exit(EndKind),
    /// A back edge or a cut.
    Break(EdgeIndex, BlockId, EndKind),
    Forward(EdgeIndex, BlockId),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct DagNode {
    pub starts: Vec<StartKind>,
    pub predecessors: Vec<(EdgeIndex, BlockId)>,
    pub ways_out: Vec<WayOut>,
}

#[derive(Debug)]
pub(crate) struct Dag {
    /// The blocks that lie on some path, in topological order.
    pub order: Vec<BlockId>,
    nodes: Vec<DagNode>,
}

impl std::ops::Index<BlockId> for Dag {
    type Output = DagNode;

    fn index(&self, block: BlockId) -> &DagNode {
        &self.nodes[block.index()]
    }
}

impl Dag {
    pub fn new(cfg: &Cfg) -> Self {
        let graph = &cfg.graph;
        let is_live = live_blocks(cfg);
        let forward = EdgeFiltered::from_fn(graph, |edge| {
            edge.weight().role == Role::Forward && is_live[edge.source().index()]
        });
        let mut order = toposort(&forward, None).expect("back edges have been marked");
        order.retain(|block| is_live[block.index()]);

        let mut nodes = vec![DagNode::default(); graph.node_count()];
        nodes[0].starts.push(StartKind::Entry);
        for &block in &order {
            let node = &mut nodes[block.index()];
            for (edge, from) in cfg.edges(block, Incoming) {
                match graph[edge].role {
                    Role::Resume => node.starts.push(StartKind::Resume),
                    _ if !is_live[from.index()] => {}
                    Role::Forward => node.predecessors.push((edge, from)),
                    Role::Back => node.starts.push(StartKind::Loop),
                    Role::Cut => node.starts.push(StartKind::Cut),
                    Role::Unused => {}
                }
            }
            if graph[block].returns_twice {
                node.starts.push(StartKind::Resume);
            }
            node.starts.sort();
            node.starts.dedup();
            node.ways_out.extend(graph[block].exit.map(WayOut::Exit));
            for (edge, to) in cfg.edges(block, Outgoing) {
                node.ways_out.extend(match graph[edge].role {
                    Role::Forward => Some(WayOut::Forward(edge, to)),
                    Role::Back => Some(WayOut::Break(edge, to, EndKind::BackEdge)),
                    Role::Cut => Some(WayOut::Break(edge, to, EndKind::Cut)),
                    Role::Resume | Role::Unused => None,
                });
            }
        }
        Self { order, nodes }
    }

    /// For each block, the number of path prefixes that reach it.
    pub fn prefixes<T: Copy + std::iter::Sum + From<u8>>(&self) -> Vec<T> {
        let mut prefixes = vec![T::from(0); self.nodes.len()];
        for &block in &self.order {
            let starts = self[block].starts.iter().map(|_| T::from(1));
            let through = self[block].predecessors.iter().map(|edge| prefixes[edge.1.index()]);
            prefixes[block.index()] = starts.chain(through).sum();
        }
        prefixes
    }

    /// For each block, roughly the number of ways to finish a path from it.
    pub fn suffixes(&self) -> Vec<f64> {
        let mut suffixes = vec![0.0; self.nodes.len()];
        for &block in self.order.iter().rev() {
            let ways = self[block].ways_out.iter().map(|way| match way {
                WayOut::Forward(_, to) => suffixes[to.index()],
                WayOut::Exit(_) | WayOut::Break(..) => 1.0,
            });
            suffixes[block.index()] = ways.sum();
        }
        suffixes
    }

    /// The block of each way for paths to end.
    pub fn ending_blocks(&self) -> impl Iterator<Item = BlockId> {
        self.order.iter().flat_map(|&block| {
            let ways = self[block].ways_out.iter();
            ways.filter(|way| !matches!(way, WayOut::Forward(..))).map(move |_| block)
        })
    }
}

/// Which blocks can run while a path is in progress.
fn live_blocks(cfg: &Cfg) -> Vec<bool> {
    let resumed = cfg.graph.edge_references().filter(|edge| edge.weight().role == Role::Resume);
    let mut pending: Vec<_> = resumed.map(|edge| edge.target()).chain([BlockId::new(0)]).collect();
    let mut is_live = vec![false; cfg.graph.node_count()];
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut is_live[block.index()], true) {
            let edges = cfg.graph.edges(block).filter(|edge| edge.weight().role != Role::Unused);
            pending.extend(edges.map(|edge| edge.target()));
        }
    }
    is_live
}
