//! Chooses the order of inputs and ends, and so every edge's value.

use std::ops::Range;

use petgraph::graph::EdgeIndex;

use crate::dag::{Dag, WayOut};
use crate::{BlockId, Cfg, End, Input, Node, Numbering};

/// The numbering, and the value that it gives each edge, start and end.
pub(crate) struct Values {
    pub numbering: Numbering,
    /// A forward edge's value, or the first path number that ends with a back edge or cut.
    pub of_edge: Vec<u64>,
    /// The first path number that ends with each block's exit.
    pub of_exit: Vec<u64>,
    /// For each block, the numbers of the prefixes that have not been counted early.
    pub uncounted: Vec<Range<u64>>,
}

impl Values {
    /// Small inputs and ends go first. Then all but the largest sites have numbers, and increments,
    /// that fit in an instruction.
    pub fn new(cfg: &Cfg, dag: &Dag, prefixes: &[u64], is_early: &[bool]) -> Self {
        let mut of_edge = vec![0; cfg.graph.edge_count()];
        let mut uncounted = vec![0..0; prefixes.len()];
        let mut node_of = vec![0; prefixes.len()];
        let mut nodes = Vec::new();
        for (node, &block) in (0..).zip(&dag.order) {
            node_of[block.index()] = node;
            let mut predecessors = dag[block].predecessors.clone();
            predecessors.sort_by_key(|edge| prefixes[edge.1.index()]);
            let (early, late): (Vec<_>, Vec<_>) =
                predecessors.into_iter().partition(|edge| is_early[edge.0.index()]);
            let counted = early.iter().map(|edge| prefixes[edge.1.index()]).sum();
            uncounted[block.index()] = counted..prefixes[block.index()];
            let mut inputs = Vec::new();
            let mut take =
                |inputs: &mut Vec<Input>, edges: Vec<(EdgeIndex, BlockId)>, mut value| {
                    for (edge, from) in edges {
                        inputs.push(Input::Node(node_of[from.index()]));
                        of_edge[edge.index()] = value;
                        value += prefixes[from.index()];
                    }
                };
            take(&mut inputs, early, 0);
            inputs.extend(dag[block].starts.iter().copied().map(Input::Start));
            take(&mut inputs, late, counted + dag[block].starts.len() as u64);
            nodes.push(Node { block: cfg.block(block).label, inputs });
        }

        let mut of_exit = vec![0; prefixes.len()];
        let (mut ends, mut next_path) = (Vec::new(), 0);
        let mut by_size = dag.order.clone();
        by_size.sort_by_key(|block| prefixes[block.index()]);
        for block in by_size {
            for way in &dag[block].ways_out {
                let (first_path, kind, next_block) = match *way {
                    WayOut::Forward(..) => continue,
                    WayOut::Exit(kind) => (&mut of_exit[block.index()], kind, None),
                    WayOut::Break(edge, to, kind) => {
                        (&mut of_edge[edge.index()], kind, Some(cfg.block(to).label))
                    }
                };
                *first_path = next_path;
                next_path += prefixes[block.index()];
                ends.push(End { node: node_of[block.index()], kind, next_block });
            }
        }
        let numbering = Numbering::new(nodes, ends).expect("the graph was cut to fit");
        Self { numbering, of_edge, of_exit, uncounted }
    }
}
