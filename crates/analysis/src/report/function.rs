//! What can be learnt from one function's paths.

use std::cmp::Reverse;
use std::collections::HashMap;

use pathprof_paths::Path;
use pathprof_profile::flow::{self, Flow};
use pathprof_profile::program::Function;

use super::correlation::{self, Correlation};
use super::independence::EdgeModel;
use crate::route::{Library, Route, Router};

/// How far down the edge profile's own ranking to look for a path.
pub const DEEPEST_EDGE_RANK: usize = 100;
/// A path is hot if it is this high in its function, and has this share of the runs.
const HOT_RANK: usize = 8;
const HOT_SHARE: f64 = 0.02;
/// An estimate within this factor of the count is good enough.
const TOLERANCE: f64 = 1.2;
/// How many of the most frequent paths can be another's main alternative.
const MOST_ALTERNATIVES: usize = 200;

struct Ran {
    id: u64,
    path: Path,
    count: u64,
}

/// The path that most often runs instead of another.
pub struct Alternative {
    pub id: u64,
    pub count: u64,
    /// Its first edge that the other path does not take.
    pub parting: Option<(u32, u32)>,
}

/// A hot path that an edge profile would put in the wrong place.
pub struct Misranked {
    pub id: u64,
    pub count: u64,
    pub edge_estimate: f64,
    /// By count, within the function.
    pub rank: usize,
    /// `None` if it is below [`DEEPEST_EDGE_RANK`].
    pub edge_rank: Option<usize>,
    /// The likeliest path that the estimate puts ahead of this one although it never ran.
    pub unexecuted: Option<UnexecutedPath>,
    /// The cost that the estimate puts in the wrong place.
    pub weight: f64,
}

pub struct UnexecutedPath {
    pub route: Route,
    pub edge_estimate: f64,
}

pub(super) struct FunctionAnalysis<'a> {
    router: Router<'a>,
    pub flow: Flow,
    pub model: EdgeModel,
    pub runs: u128,
    /// Most frequent first.
    paths: Vec<Ran>,
}

/// Whether an estimate is far enough from the count to be worth a mention.
pub(super) fn is_misjudged(count: u64, estimate: f64) -> bool {
    let count = count as f64;
    (count > estimate * TOLERANCE || estimate > count * TOLERANCE)
        && (count - estimate).abs() >= 5.0
}

impl<'a> FunctionAnalysis<'a> {
    pub fn of(function: &'a Function, library: Library) -> Self {
        let ran =
            function.decoded_paths().map(|(id, path, tally)| Ran { id, path, count: tally.count });
        let mut paths: Vec<_> = ran.collect();
        paths.sort_by_key(|ran| Reverse(ran.count));
        Self {
            router: Router::new(function, library),
            flow: Flow::of(function),
            model: EdgeModel::of(paths.iter().map(|ran| (&ran.path, ran.count))),
            runs: function.runs(),
            paths,
        }
    }

    /// The fewest paths that make up 90% of the runs.
    pub fn paths_for_90_percent(&self) -> u64 {
        let mut covered = 0;
        let is_needed = |ran: &&Ran| {
            let is_short = covered * 10 < self.runs * 9;
            covered += u128::from(ran.count);
            is_short
        };
        self.paths.iter().take_while(is_needed).count() as u64
    }

    /// Of the paths with the same start, the one that is both frequent and much like this one.
    pub fn alternative(&self, path: &Path) -> Option<Alternative> {
        let mut own = path.blocks.clone();
        own.sort_unstable();
        let score = |other: &Ran| {
            let shared =
                other.path.blocks.iter().filter(|block| own.binary_search(block).is_ok()).count();
            let likeness = shared as f64 / (own.len() + other.path.blocks.len() - shared) as f64;
            other.count as f64 * likeness.powi(3)
        };
        let is_rival = |other: &&Ran| {
            (other.path.start, other.path.blocks[0]) == (path.start, path.blocks[0])
                && other.path != *path
        };
        let rivals = self.paths.iter().filter(is_rival).take(MOST_ALTERNATIVES);
        let (_, other) = rivals
            .map(|other| (score(other), other))
            .min_by(|one, other| other.0.total_cmp(&one.0))?;
        let parting =
            flow::edges(&other.path).zip(flow::edges(path)).find(|(theirs, ours)| theirs != ours);
        let parting = parting.map(|(theirs, _)| theirs);
        Some(Alternative { id: other.id, count: other.count, parting })
    }

    /// The hot paths whose estimate is both well off and enough to change their rank.
    pub fn misranked(&self) -> Vec<Misranked> {
        let hot = self
            .paths
            .iter()
            .take(HOT_RANK)
            .filter(|ran| ran.count as f64 >= HOT_SHARE * self.runs as f64);
        let estimated = hot.map(|ran| (ran, self.model.estimate(&ran.path)));
        let suspects: Vec<_> =
            estimated.filter(|(ran, estimate)| is_misjudged(ran.count, *estimate)).collect();
        if suspects.is_empty() {
            return Vec::new();
        }
        let counts: HashMap<&Path, u64> =
            self.paths.iter().map(|ran| (&ran.path, ran.count)).collect();
        let likeliest = self.model.likeliest(DEEPEST_EDGE_RANK);
        let misranked = |(ran, edge_estimate): (&Ran, f64)| {
            // Edge counts cannot choose between equal estimates, so a tie with a rarer path is a miss.
            let is_ahead = |(other, estimate): &&(Path, f64)| {
                let is_rarer = counts.get(other).is_none_or(|&count| count < ran.count);
                *estimate > edge_estimate * if is_rarer { 1.0 - 1e-9 } else { 1.0 + 1e-9 }
            };
            let ahead: Vec<_> = likeliest.iter().filter(is_ahead).collect();
            let rank = 1 + self.paths.partition_point(|other| other.count > ran.count);
            let last_rank = self.paths.partition_point(|other| other.count >= ran.count);
            let unexecuted = ahead.iter().find(|(other, _)| !counts.contains_key(other));
            let unexecuted = unexecuted.map(|(path, edge_estimate)| UnexecutedPath {
                route: self.router.route(path),
                edge_estimate: *edge_estimate,
            });
            let edge_rank = ahead.len() + 1;
            let is_overtaken = ahead
                .iter()
                .any(|(other, _)| counts.get(other).is_none_or(|&count| count < ran.count));
            let is_wrong = if edge_estimate < ran.count as f64 {
                edge_rank > rank && (is_overtaken || edge_rank > last_rank)
            } else {
                edge_rank < rank
            };
            is_wrong.then(|| Misranked {
                id: ran.id,
                count: ran.count,
                edge_estimate,
                rank,
                edge_rank: (edge_rank <= DEEPEST_EDGE_RANK).then_some(edge_rank),
                unexecuted,
                weight: (ran.count as f64 - edge_estimate).abs()
                    * self.router.function.instructions(&ran.path) as f64,
            })
        };
        suspects.into_iter().filter_map(misranked).collect()
    }

    /// Strongest first.
    pub fn correlations(&self) -> impl Iterator<Item = Correlation> {
        let paths = self.paths.iter().map(|ran| (&ran.path, ran.count));
        correlation::find(paths, &self.flow, &self.router)
    }
}
