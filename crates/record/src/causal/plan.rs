//! Chooses each experiment's path and speed-up.

use std::collections::BTreeMap;

use pathprof_profile::causal::{PathKey, Run};

/// The report's headline is at 50%, and every figure needs the baseline, so those come most.
const SPEEDUPS: [u32; 12] = [0, 50, 0, 100, 0, 50, 0, 25, 0, 50, 0, 75];
/// Experiments are scarce, and a path can save little more than its own time. So one with less
/// than this share of the busiest path's samples is left out.
const LEAST_SHARE: f64 = 0.05;
/// More paths than this at once would leave each with too few experiments.
const MOST_PATHS: usize = 8;

pub struct Plan {
    speedups: Vec<u32>,
    /// How many experiments each path has had, in this run and earlier ones.
    done: BTreeMap<PathKey, usize>,
}

impl Plan {
    /// With no `fixed` speed-ups, it tries the whole range.
    pub fn new(fixed: &[u32], earlier: &[Run]) -> Self {
        let speedups = match fixed {
            [] => SPEEDUPS.to_vec(),
            _ => fixed.iter().flat_map(|&speedup| [0, speedup]).collect(),
        };
        let mut plan = Self { speedups, done: BTreeMap::new() };
        let experiments = earlier.iter().flat_map(|run| &run.experiments);
        experiments
            .filter_map(|experiment| experiment.selected.path())
            .for_each(|path| plan.note(path));
        plan
    }

    /// Paths get experiments in proportion to the square root of their samples. The hottest
    /// gets the most, but not nearly all: it may be the one that does not matter.
    pub fn next(&self, mut sampled: Vec<(PathKey, u64)>) -> Option<(PathKey, u32)> {
        sampled.sort_by_key(|&(path, samples)| (std::cmp::Reverse(samples), path));
        let least = sampled.first()?.1 as f64 * LEAST_SHARE;
        let done = |path| self.done.get(&path).copied().unwrap_or(0);
        // A baseline and a speed-up are best compared if they ran one after the other.
        let claim = |&(path, samples): &(PathKey, u64)| {
            (done(path) % 2, (samples as f64).sqrt() / (done(path) + 1) as f64, samples)
        };
        let (path, _) = (sampled.into_iter().take(MOST_PATHS))
            .filter(|&(_, samples)| samples as f64 >= least)
            .max_by(|a, b| claim(a).partial_cmp(&claim(b)).expect("no claim is NaN"))?;
        Some((path, self.speedups[done(path) % self.speedups.len()]))
    }

    /// An experiment on `path` has been recorded.
    pub fn note(&mut self, path: PathKey) {
        *self.done.entry(path).or_default() += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn choices(fixed: &[u32], experiments: usize) -> Vec<(u64, u32)> {
        let mut plan = Plan::new(fixed, &[]);
        let sampled = [(1, 900), (2, 100), (3, 10)]
            .map(|(number, samples)| (PathKey { function_key: 7, number }, samples));
        let choose = |_| {
            let (path, speedup) = plan.next(sampled.into()).unwrap();
            plan.note(path);
            (path.number, speedup)
        };
        (0..experiments).map(choose).collect()
    }

    #[test]
    fn experiments_follow_the_root_of_the_samples() {
        let choices = choices(&[], 80);
        let of = |number| choices.iter().filter(|choice| choice.0 == number).count();
        assert_eq!((of(1), of(2), of(3)), (60, 20, 0));
    }

    #[test]
    fn a_fixed_speedup_follows_its_own_baseline() {
        assert_eq!(choices(&[30], 6), [(1, 0), (1, 30), (1, 0), (1, 30), (2, 0), (2, 30)]);
    }
}
