//! Reads a function into a plain graph, and remembers which block is which.

use indexmap::IndexMap;
use pathprof_paths::{self as paths, BlockId, Cfg};
use rustc_hash::FxBuildHasher;

use super::path_ends::{Ending, PathEnds};
use crate::ir::effects::is_inert;
use crate::llvm::{Analyses, Block, Function};

pub struct Graph {
    pub cfg: Cfg,
    pub blocks: Blocks,
}

/// The function's blocks in their order, then the copies that peeling made.
#[derive(Default)]
pub struct Blocks(IndexMap<Block, Ending, FxBuildHasher>);

impl Blocks {
    pub fn push(&mut self, block: Block, ending: Ending) {
        self.0.insert(block, ending);
    }

    pub fn id(&self, block: Block) -> BlockId {
        BlockId::new(self.0.get_index_of(&block).expect("the block is in the graph"))
    }

    pub fn ids(&self, blocks: &[Block]) -> Vec<BlockId> {
        blocks.iter().map(|&block| self.id(block)).collect()
    }

    pub fn ir(&self, id: BlockId) -> Block {
        self.0.keys()[id.index()]
    }

    pub fn ending(&self, id: BlockId) -> Ending {
        self.0[id.index()]
    }

    pub fn iter(&self) -> impl Iterator<Item = (Block, Ending)> {
        self.0.iter().map(|(&block, &ending)| (block, ending))
    }
}

impl Graph {
    pub fn new(function: Function, analyses: &Analyses) -> Self {
        let ends = PathEnds::new(function);
        let mut cfg = Cfg::default();
        let mut blocks = Blocks::default();
        for (label, block) in (0..).zip(function.blocks()) {
            let ending = ends.of(block);
            blocks.push(block, ending);
            cfg.add_block(paths::Block {
                label,
                weight: analyses.frequency(block),
                exit: ending.exit,
                is_dead_end: ending.is_dead_end(),
                returns_twice: !ending.reentry_points().is_empty(),
                is_inert: !block.is_landing_pad()
                    && (ends.is_coroutine_exit(block) || block.instructions().all(is_inert)),
            });
        }
        for (block, ending) in blocks.iter() {
            let from = blocks.id(block);
            for (to, probability) in distinct_successors(block, analyses) {
                let edge = paths::Edge {
                    weight: cfg.block(from).weight * probability,
                    role: ends.role(block, to),
                    is_unsplittable: block.has_unsplittable_edges(),
                    follows_tail_call: ending.is_tail_call(),
                };
                cfg.add_edge(from, blocks.id(to), edge);
            }
        }
        cfg.mark_back_edges();
        Self { cfg, blocks }
    }
}

/// Each target once, in the terminator's order, with the probability of going there.
fn distinct_successors(block: Block, analyses: &Analyses) -> IndexMap<Block, f64, FxBuildHasher> {
    let mut targets = IndexMap::default();
    for (index, to) in (0..).zip(block.successors()) {
        *targets.entry(to).or_default() += analyses.probability(block, index);
    }
    targets
}
