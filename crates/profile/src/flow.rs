//! How often each block and edge ran, which a path profile implies.

use std::borrow::Borrow;
use std::collections::BTreeMap;

use pathprof_paths::{Path, StartKind};

use crate::program::Function;

/// Sums saturate. A path that never finished, as in a frame that `exit` left, is in none of them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flow {
    /// Calls of the function.
    pub entries: u64,
    /// By block index. A block that control resumes in, as after `setjmp`, counts once more.
    pub blocks: Vec<u64>,
    /// By source and target block, back edges and cut edges included. None is zero.
    pub edges: BTreeMap<(u32, u32), u64>,
}

impl Flow {
    pub fn of(function: &Function) -> Self {
        let paths = function.decoded_paths().map(|(_, path, tally)| (path, tally.count));
        Self::of_paths(function.map().blocks.len(), paths)
    }

    /// Takes paths through so many blocks, each with its count.
    pub fn of_paths(blocks: usize, paths: impl Iterator<Item = (impl Borrow<Path>, u64)>) -> Self {
        let mut flow = Self { entries: 0, blocks: vec![0; blocks], edges: BTreeMap::new() };
        for (path, count) in paths.filter(|(_, count)| *count != 0) {
            let path = path.borrow();
            let add = |sum: &mut u64| *sum = sum.saturating_add(count);
            if path.start == StartKind::Entry {
                add(&mut flow.entries);
            }
            for &block in &path.blocks {
                add(&mut flow.blocks[block as usize]);
            }
            for edge in edges(path) {
                add(flow.edges.entry(edge).or_default());
            }
        }
        flow
    }

    pub fn edge(&self, from: u32, to: u32) -> u64 {
        self.edges.get(&(from, to)).copied().unwrap_or(0)
    }

    /// The share of a block's runs that left it by this edge, if the block ran.
    pub fn edge_share(&self, from: u32, to: u32) -> Option<f64> {
        let runs = self.blocks[from as usize];
        (runs > 0).then(|| self.edge(from, to) as f64 / runs as f64)
    }

    /// False only if the block ran, and was always left by this edge.
    pub fn varies(&self, from: u32, to: u32) -> bool {
        let runs = self.blocks[from as usize];
        runs == 0 || self.edge(from, to) != runs
    }
}

/// A path's edges in order, with the back edge or cut that ends it.
pub fn edges(path: &Path) -> impl Iterator<Item = (u32, u32)> + '_ {
    let targets = path.blocks.iter().skip(1).copied().chain(path.next_block);
    path.blocks.iter().copied().zip(targets)
}
