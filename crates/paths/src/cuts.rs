//! Cuts a function whose paths would not fit in 64 bits, where the fewest runs will notice.

use petgraph::graph::EdgeIndex;

use crate::dag::{Dag, WayOut};
use crate::{BlockId, Cfg, Role};

/// Each careful cut looks at the whole graph, so their number is bounded to keep the time linear.
const CAREFUL_CUTS: usize = 200;
const CAREFUL_EDGE_VISITS: usize = 2_000_000;
/// With more than 2^this paths, a function is a long chain that no few cold cuts can mend.
const CAREFUL_BITS: f64 = 256.0;

/// Marks cuts in `cfg` until its paths can be numbered, and returns the result.
pub(crate) fn cut_to_fit(cfg: &mut Cfg) -> Dag {
    let mut careful_cuts = CAREFUL_CUTS.min(CAREFUL_EDGE_VISITS / (cfg.graph.edge_count() + 1));
    loop {
        let dag = Dag::new(cfg);
        let prefixes: Vec<f64> = dag.prefixes();
        let total: f64 = dag.ending_blocks().map(|block| prefixes[block.index()]).sum();
        if fits(&dag, total) {
            return dag;
        }
        let careful = careful_cuts > 0 && total.log2() < CAREFUL_BITS;
        let best = careful.then(|| best_cut(cfg, &dag, &prefixes, total)).flatten();
        careful_cuts = careful_cuts.saturating_sub(1);
        for edge in best.unwrap_or_else(|| cuts_at_overflow(cfg, &dag)) {
            cfg.graph[edge].role = Role::Cut;
        }
    }
}

fn fits(dag: &Dag, rough_total: f64) -> bool {
    rough_total.log2() < 65.0 && {
        let prefixes: Vec<u128> = dag.prefixes();
        let total: u128 = dag.ending_blocks().map(|block| prefixes[block.index()]).sum();
        total <= u64::MAX.into()
    }
}

/// The edge, or all the edges into one block, that removes the most paths for each run it cuts.
fn best_cut(cfg: &Cfg, dag: &Dag, prefixes: &[f64], total: f64) -> Option<Vec<EdgeIndex>> {
    let suffixes = dag.suffixes();
    let excess_bits = (total.log2() - 64.0).max(0.0) + 1.0;
    let worth = |edges: &[(EdgeIndex, BlockId)], to: BlockId| {
        let before: f64 = edges.iter().map(|edge| prefixes[edge.1.index()]).sum();
        let after = suffixes[to.index()];
        let bits_removed = -(1.0 - before * after / total).max(0.0).log2();
        // A cut next to a start or an end leaves as many paths as it takes away.
        let balance = before.min(after).log2();
        let runs: f64 = edges.iter().map(|edge| cfg.graph[edge.0].weight).sum();
        let is_useful = bits_removed > 0.05 && balance >= 2.0;
        is_useful.then(|| bits_removed.min(excess_bits) * balance.min(excess_bits) / (runs + 1e-9))
    };
    let candidates = dag.order.iter().filter(|to| !cfg.copied.contains(to)).flat_map(|&to| {
        let edges = &dag[to].predecessors[..];
        edges.chunks(1).chain([edges]).filter_map(move |edges| Some((worth(edges, to)?, edges)))
    });
    let (_, edges) = candidates.max_by(|a, b| a.0.total_cmp(&b.0))?;
    Some(edges.iter().map(|edge| edge.0).collect())
}

/// One sweep that always suffices: wherever too many prefixes meet, start afresh.
fn cuts_at_overflow(cfg: &Cfg, dag: &Dag) -> Vec<EdgeIndex> {
    let ends_at_most = 4 * (cfg.graph.edge_count() + cfg.graph.node_count());
    let limit = u128::from(u64::MAX) / ends_at_most as u128;
    let mut prefixes = vec![0u128; cfg.graph.node_count()];
    let mut cuts = Vec::new();
    for &block in &dag.order {
        let node = &dag[block];
        let mut sum = node.starts.len() as u128;
        sum += node.predecessors.iter().map(|edge| prefixes[edge.1.index()]).sum::<u128>();
        // Cutting just before a return gains nothing, and could put a count after a tail call.
        if sum > limit && !matches!(node.ways_out[..], [WayOut::Exit(_)]) {
            sum += 1;
            for &(edge, from) in &node.predecessors {
                if prefixes[from.index()] > limit.isqrt() {
                    sum -= prefixes[from.index()];
                    cuts.push(edge);
                }
            }
        }
        prefixes[block.index()] = sum;
    }
    assert!(!cuts.is_empty(), "a graph within the limit fits");
    cuts
}
