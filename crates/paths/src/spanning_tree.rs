//! Moves the increments off the hottest edges (Ball, "Efficiently counting program events with
//! support for on-line queries", TOPLAS 1994).
//!
//! The register need not hold the path number so far, only that number less a constant for each
//! block. Choosing the constants along a maximum spanning tree leaves its edges nothing to add.

use petgraph::unionfind::UnionFind;

pub(crate) struct ValuedEdge {
    pub from: usize,
    pub to: usize,
    pub value: u64,
    /// What an increment on this edge would cost.
    pub cost: f64,
}

/// For each block, what to add to the register to get the path number so far.
pub(crate) fn biases(blocks: usize, mut edges: Vec<ValuedEdge>) -> Vec<u64> {
    edges.sort_by(|a, b| b.cost.total_cmp(&a.cost));
    let mut trees = UnionFind::new(blocks);
    let mut neighbours = vec![Vec::new(); blocks];
    for edge in edges.iter().filter(|edge| trees.union(edge.from, edge.to)) {
        neighbours[edge.from].push((edge.to, edge.value));
        neighbours[edge.to].push((edge.from, edge.value.wrapping_neg()));
    }
    // Rooting each tree at its hottest edge keeps the constants there small enough for x86's
    // 32-bit immediates.
    let mut biases = vec![None; blocks];
    for root in edges.iter().map(|edge| edge.from) {
        let mut pending = vec![(root, 0u64)];
        while let Some((block, bias)) = pending.pop() {
            if biases[block].is_none() {
                biases[block] = Some(bias);
                let next = neighbours[block].iter();
                pending.extend(next.map(|&(other, value)| (other, bias.wrapping_add(value))));
            }
        }
    }
    biases.into_iter().map(Option::unwrap_or_default).collect()
}
