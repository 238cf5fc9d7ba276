//! What an edge profile would make of a function's paths.
//!
//! Edge counts say how often each branch goes each way, but not which ways go together. The best
//! that they can do is to assume that branches are independent, and multiply.

use std::collections::{BTreeMap, BinaryHeap};

use pathprof_paths::{EndKind, Path, StartKind};
use petgraph::graph::DiGraph;

/// One way to leave a block.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Way {
    To(u32),
    End(EndKind, Option<u32>),
}

fn ways(path: &Path) -> impl Iterator<Item = (u32, Way)> + '_ {
    let onward = path.blocks.iter().skip(1).map(|&next| Way::To(next));
    path.blocks.iter().copied().zip(onward.chain([Way::End(path.end, path.next_block)]))
}

pub struct EdgeModel {
    starts: BTreeMap<(StartKind, u32), f64>,
    /// For each block, the chance of each way out.
    chances: BTreeMap<u32, BTreeMap<Way, f64>>,
}

/// The likeliest path that follows `found[parent]` for `shared` blocks, and then goes `way`.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    /// The bits of a positive float, which sort as it does.
    estimate: u64,
    start: StartKind,
    parent: Option<usize>,
    shared: usize,
    way: Way,
}

impl EdgeModel {
    pub fn of(paths: impl Iterator<Item = (Path, u64)>) -> Self {
        let mut model = Self { starts: BTreeMap::new(), chances: BTreeMap::new() };
        for (path, count) in paths.filter(|(_, count)| *count > 0) {
            *model.starts.entry((path.start, path.blocks[0])).or_default() += count as f64;
            for (block, way) in ways(&path) {
                *model.chances.entry(block).or_default().entry(way).or_default() += count as f64;
            }
        }
        for ways in model.chances.values_mut() {
            let runs: f64 = ways.values().sum();
            ways.values_mut().for_each(|count| *count /= runs);
        }
        model
    }

    /// How often a path would run if the branches were independent.
    pub fn estimate(&self, path: &Path) -> f64 {
        let starts = self.starts.get(&(path.start, path.blocks[0])).copied().unwrap_or(0.0);
        let chance =
            |(block, way)| self.chances.get(&block).and_then(|ways| ways.get(&way)).unwrap_or(&0.0);
        ways(path).map(chance).fold(starts, |estimate, chance| estimate * chance)
    }

    /// The paths with the highest estimates, whether or not they ran, highest first.
    ///
    /// Each path that is found offers, at each of its blocks, the best path that turns off there.
    /// So the work follows `most`, however many paths are possible.
    pub fn likeliest(&self, most: usize) -> Vec<(Path, f64)> {
        let Some(best) = self.best_chances() else { return Vec::new() };
        let onward = |way: &Way| if let Way::To(next) = way { best[next].0 } else { 1.0 };
        let from_start = |(&(start, block), runs): (&(StartKind, u32), &f64)| {
            let estimate = (runs * best[&block].0).to_bits();
            Candidate { estimate, start, parent: None, shared: 0, way: Way::To(block) }
        };
        let mut candidates: BinaryHeap<_> = self.starts.iter().map(from_start).collect();
        let mut found: Vec<(Path, f64)> = Vec::new();
        while found.len() < most
            && let Some(candidate) = candidates.pop()
        {
            let Candidate { start, parent, shared, mut way, .. } = candidate;
            let estimate = f64::from_bits(candidate.estimate);
            let mut blocks =
                parent.map_or(Vec::new(), |parent| found[parent].0.blocks[..shared].to_vec());
            let (end, next_block) = loop {
                let block = match way {
                    Way::To(block) => block,
                    Way::End(end, next_block) => break (end, next_block),
                };
                blocks.push(block);
                let (best_chance, best_way) = best[&block];
                for (&way, chance) in
                    self.chances[&block].iter().filter(|(way, _)| **way != best_way)
                {
                    let estimate =
                        estimate * (chance * onward(&way) / best_chance.max(f64::MIN_POSITIVE));
                    let (parent, shared) = (Some(found.len()), blocks.len());
                    candidates.push(Candidate {
                        estimate: estimate.to_bits(),
                        start,
                        parent,
                        shared,
                        way,
                    });
                }
                way = best_way;
            };
            found.push((Path { start, blocks, end, next_block }, estimate));
        }
        found
    }

    /// For each block, the chance of the likeliest way from it to an end, and that way's first edge.
    fn best_chances(&self) -> Option<BTreeMap<u32, (f64, Way)>> {
        let edges = self.chances.iter().flat_map(|(&block, ways)| {
            ways.keys().filter_map(move |way| {
                if let Way::To(next) = *way { Some((block, next)) } else { None }
            })
        });
        let mut graph = DiGraph::<(), ()>::from_edges(edges);
        while graph.node_count() <= *self.chances.last_key_value()?.0 as usize {
            graph.add_node(());
        }
        let mut best: BTreeMap<u32, (f64, Way)> = BTreeMap::new();
        for node in petgraph::algo::toposort(&graph, None).ok()?.into_iter().rev() {
            let block = node.index() as u32;
            let to_end = |(&way, chance): (&Way, &f64)| match way {
                Way::To(next) => (chance * best[&next].0, way),
                Way::End(..) => (*chance, way),
            };
            let ways = self.chances.get(&block).into_iter().flatten().map(to_end);
            let likeliest = ways.max_by(|one, other| one.0.total_cmp(&other.0));
            best.extend(likeliest.map(|likeliest| (block, likeliest)));
        }
        Some(best)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// The path through `length` `if`s in a row that enters those whose bit is set.
    fn through_ifs(length: u32, taken: u64) -> Path {
        let each = (0..length)
            .flat_map(|bit| [Some(2 * bit), (taken >> bit & 1 == 1).then_some(2 * bit + 1)]);
        let blocks = each.flatten().chain([2 * length]).collect();
        Path { start: StartKind::Entry, blocks, end: EndKind::Return, next_block: None }
    }

    proptest! {
        #[test]
        fn agrees_with_multiplying_out_every_path(counts in prop::collection::vec(1..1000u64, 16)) {
            let paths: Vec<_> = (0..16).map(|taken| through_ifs(4, taken)).collect();
            let model = EdgeModel::of(paths.iter().cloned().zip(counts.iter().copied()));
            let runs = counts.iter().sum::<u64>() as f64;
            let multiplied = |taken: usize| {
                let agreeing = |bit: usize| (0..16).filter(move |other| (other ^ taken) >> bit & 1 == 0);
                let chance = |bit| agreeing(bit).map(|other| counts[other]).sum::<u64>() as f64 / runs;
                runs * (0..4).map(chance).product::<f64>()
            };
            let mut expected: Vec<f64> = (0..16).map(multiplied).collect();
            expected.sort_by(|one, other| other.total_cmp(one));

            let found = model.likeliest(100);
            prop_assert_eq!(found.len(), 16);
            for ((path, estimate), expected) in found.iter().zip(expected) {
                let taken = paths.iter().position(|known| known == path).unwrap();
                for value in [*estimate, model.estimate(path), multiplied(taken)] {
                    prop_assert!((value - expected).abs() < 1e-6);
                }
            }
        }
    }

    #[test]
    fn ties_among_very_many_paths_do_not_blow_up() {
        let paths = [through_ifs(60, 0), through_ifs(60, u64::MAX)];
        let found = EdgeModel::of(paths.into_iter().map(|path| (path, 1))).likeliest(50);
        assert_eq!(found.len(), 50);
        assert!(found.iter().all(|(_, estimate)| *estimate == 0.5f64.powi(59)));
    }
}
