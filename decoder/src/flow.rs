//! How often each block and edge ran, which a path profile implies.

use std::collections::BTreeMap;

use pathprof_paths::StartKind;

use crate::model::Function;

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
        let blocks = vec![0; function.map().blocks.len()];
        let mut flow = Self { entries: 0, blocks, edges: BTreeMap::new() };
        for (_, path, tally) in function.decoded_paths().filter(|(.., tally)| tally.count != 0) {
            let add = |sum: &mut u64| *sum = sum.saturating_add(tally.count);
            if path.start == StartKind::Entry {
                add(&mut flow.entries);
            }
            for &block in &path.blocks {
                add(&mut flow.blocks[block as usize]);
            }
            let targets = path.blocks[1..].iter().chain(&path.next_block);
            for (&from, &to) in path.blocks.iter().zip(targets) {
                add(flow.edges.entry((from, to)).or_default());
            }
        }
        flow
    }

    pub fn edge(&self, from: u32, to: u32) -> u64 {
        self.edges.get(&(from, to)).copied().unwrap_or(0)
    }
}
