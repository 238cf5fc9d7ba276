//! Finds the pairs of branches in which the first one's outcome predicts the second's.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use pathprof_paths::Path;

use pathprof_profile::flow::{self, Flow};
use rustc_hash::FxHashMap;

use crate::route::{Decision, Outcome, Router};

/// Only this many of a function's least predictable branches are paired, since pairing is quadratic.
const MOST_BRANCHES: usize = 96;
/// With fewer runs than this on either side, a pattern could be chance.
const FEWEST_RUNS: u128 = 20;
const LEAST_SHARE: f64 = 0.8;
/// How much knowing the first branch must raise the share.
const LEAST_GAIN: f64 = 0.3;

type Edge = (u32, u32);

/// One branch's outcome predicts that of a later one on the same path.
pub struct Correlation {
    pub when: Decision,
    pub then: Decision,
    pub odds: Odds,
}

#[derive(Clone, Copy)]
pub struct Odds {
    /// Runs that took `when` and then reached the second branch.
    pub runs: u128,
    /// Of those, the share that took `then`.
    pub share: f64,
    /// The share of `then` when the first branch went another way.
    pub share_otherwise: f64,
    /// How many more runs took both than independent branches would give.
    pub excess: f64,
}

/// How often each way out of one branch was followed by each way out of a later one.
#[derive(Default)]
pub(super) struct BranchPairs {
    together: FxHashMap<(Edge, Edge), u128>,
    reached: FxHashMap<(Edge, u32), u128>,
    /// Those in which the first edge predicts the second, strongest first.
    telling: Vec<(Edge, Edge, Odds)>,
    /// The pairs of blocks in which the code itself leaves the second no choice.
    forced: BTreeSet<(u32, u32)>,
}

impl BranchPairs {
    /// Two blocks are forced if the first always, or alone, leads the second one way, and they `are_linked`.
    pub fn of(
        paths: impl Iterator<Item = (Path, u64)>,
        flow: &Flow,
        are_linked: impl Fn(u32, u32) -> bool,
    ) -> Self {
        let branches = least_predictable(flow);
        let mut pairs = Self::default();
        for (path, count) in paths {
            let taken: Vec<Edge> =
                flow::edges(&path).filter(|edge| branches.contains(&edge.0)).collect();
            for (index, &then) in taken.iter().enumerate() {
                for &when in &taken[..index] {
                    *pairs.together.entry((when, then)).or_default() += u128::from(count);
                }
            }
        }
        let mut after_branch: FxHashMap<(u32, Edge), u128> = FxHashMap::default();
        let mut branches_met: FxHashMap<(u32, u32), u128> = FxHashMap::default();
        for (&(when, then), count) in &pairs.together {
            *pairs.reached.entry((when, then.0)).or_default() += count;
            *after_branch.entry((when.0, then)).or_default() += count;
            *branches_met.entry((when.0, then.0)).or_default() += count;
        }

        let mut certain = BTreeSet::new();
        for (&(when, then), &both) in &pairs.together {
            let runs = pairs.reached[&(when, then.0)];
            let other_runs = branches_met[&(when.0, then.0)] - runs;
            let others = after_branch[&(when.0, then)] - both;
            let (share, share_otherwise) =
                (both as f64 / runs as f64, others as f64 / other_runs as f64);
            let excess = (share - share_otherwise) * runs as f64 * other_runs as f64
                / (runs + other_runs) as f64;
            let is_certain = (both == runs || others == 0) && share > share_otherwise;
            certain.extend(is_certain.then_some((when.0, then.0)));
            let is_telling = share >= LEAST_SHARE && share - share_otherwise >= LEAST_GAIN;
            if runs.min(other_runs) >= FEWEST_RUNS && is_telling {
                pairs.telling.push((when, then, Odds { runs, share, share_otherwise, excess }));
            }
        }
        pairs.forced = certain.into_iter().filter(|&(one, other)| are_linked(one, other)).collect();
        // A pair and its mirror image have the same excess, up to rounding.
        pairs.telling.sort_by_key(|&(when, then, odds)| {
            (Reverse((odds.excess.round() as u128, odds.share.to_bits(), odds.runs)), when, then)
        });
        pairs
    }

    /// Each later branch's best predictor, strongest first, but none that the code forces.
    pub fn correlations(&self, router: &Router) -> impl Iterator<Item = Correlation> {
        // Two copies of one condition, or two inside one macro, cannot be told apart in the source.
        let apart = |one, other| {
            let (one, other) = (router.condition(one), router.condition(other));
            one.frames.is_empty() || one.frames != other.frames
        };
        // The user can neither see nor change which way a library's own branch went.
        let decision = |(block, target)| {
            let made = router.decision(block, target)?;
            let is_obscure =
                matches!(made.outcome, Outcome::Block { .. } | Outcome::Skips(_) | Outcome::Merged);
            (made.at.library.is_none() || !is_obscure).then_some(made)
        };
        let mut explained = BTreeSet::new();
        self.telling.iter().filter_map(move |&(when, then, odds)| {
            if self.forced.contains(&(when.0, then.0)) || !apart(when.0, then.0) {
                return None;
            }
            let (when, then) = (decision(when)?, decision(then)?);
            // The optimiser's copies of a condition are one condition to the reader.
            let condition = then.at.innermost().map(|at| (at.origin.scope, at.line, at.column));
            explained.insert(condition.ok_or(then.block)).then_some(Correlation {
                when,
                then,
                odds,
            })
        })
    }

    /// By how much someone who had read the code would scale the estimate for a path that ran.
    pub fn forced_factor(&self, path: &Path, flow: &Flow) -> f64 {
        let targets: FxHashMap<u32, u32> = flow::edges(path).collect();
        let edge = |block| Some((block, *targets.get(&block)?));
        let mut factors: BTreeMap<u32, f64> = BTreeMap::new();
        for (when, then) in self.forced.iter().filter_map(|&(a, b)| edge(a).zip(edge(b))) {
            let Some(&both) = self.together.get(&(when, then)) else { continue };
            let share = both as f64 / self.reached[&(when, then.0)] as f64;
            let factor = share / flow.edge_share(then.0, then.1).unwrap_or(share);
            let best = factors.entry(then.0).or_default();
            *best = factor.max(*best);
        }
        factors.values().product()
    }
}

/// The blocks that most often leave by an edge other than their favourite.
fn least_predictable(flow: &Flow) -> BTreeSet<u32> {
    let mut favourites: BTreeMap<u32, u64> = BTreeMap::new();
    for (&(from, _), &count) in &flow.edges {
        let favourite = favourites.entry(from).or_default();
        *favourite = count.max(*favourite);
    }
    let surprises = favourites
        .iter()
        .map(|(&block, &favourite)| (flow.blocks[block as usize] - favourite, block));
    let mut surprises: Vec<_> = surprises.filter(|(surprises, _)| *surprises > 0).collect();
    surprises.sort_by_key(|&(surprises, _)| Reverse(surprises));
    surprises.into_iter().take(MOST_BRANCHES).map(|(_, block)| block).collect()
}
