//! One function's control-flow graph, and which of its edges are back edges.

use std::collections::{HashMap, HashSet};

use super::ir;

pub struct Flow {
    /// In the terminator's order, each once.
    pub successors: Vec<Vec<u32>>,
    /// For each block, where its back edges lead.
    back_targets: Vec<Vec<u32>>,
    /// How many paths the function would have if nothing were cut. It may be infinite.
    pub uncut_paths: f64,
}

impl Flow {
    pub fn of(function: &ir::Function) -> Self {
        let labelled = function.blocks.iter().zip(0..);
        let index: HashMap<&str, u32> =
            labelled.filter_map(|(block, index)| Some((block.label?, index))).collect();
        let successors = function.blocks.iter().map(|block| {
            let mut seen = HashSet::new();
            let targets = block.terminator().targets().map(|label| index[label]);
            targets.filter(|&target| seen.insert(target)).collect()
        });
        Self::search(successors.collect())
    }

    /// A depth-first search from the entry. A back edge leads to a block that is still open.
    fn search(successors: Vec<Vec<u32>>) -> Self {
        let blocks = successors.len();
        let mut back_targets = vec![Vec::new(); blocks];
        let (mut seen, mut open) = (vec![false; blocks], vec![false; blocks]);
        let mut paths_from = vec![0.0; blocks];
        let mut stack = vec![(0, 0)];
        (seen[0], open[0]) = (true, true);
        while let Some((block, taken)) = stack.pop() {
            let Some(&next) = successors[block].get(taken) else {
                let onward = |&next: &u32| match open[next as usize] {
                    true => 1.0,
                    false => paths_from[next as usize],
                };
                paths_from[block] = successors[block].iter().map(onward).sum::<f64>().max(1.0);
                open[block] = false;
                continue;
            };
            stack.push((block, taken + 1));
            if open[next as usize] {
                back_targets[block].push(next);
            } else if !seen[next as usize] {
                (seen[next as usize], open[next as usize]) = (true, true);
                stack.push((next as usize, 0));
            }
        }
        let starts: HashSet<u32> = back_targets.iter().flatten().copied().chain([0]).collect();
        let uncut_paths = starts.iter().map(|&block| paths_from[block as usize]).sum();
        Self { successors, back_targets, uncut_paths }
    }

    pub fn is_back_edge(&self, from: u32, to: u32) -> bool {
        self.back_targets[from as usize].contains(&to)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_order_of_successors_decides_an_irreducible_loops_back_edge() {
        let flow = Flow::search(vec![vec![1, 2], vec![2], vec![1, 3], vec![]]);
        assert!(flow.is_back_edge(2, 1) && !flow.is_back_edge(1, 2));
        // 0 1 2 and 0 2 from the entry, and 1 2 from the loop; each can end in two ways.
        assert_eq!(flow.uncut_paths, 6.0);

        let flow = Flow::search(vec![vec![2, 1], vec![2], vec![1, 3], vec![]]);
        assert!(flow.is_back_edge(1, 2) && !flow.is_back_edge(2, 1));
    }
}
