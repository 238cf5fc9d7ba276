//! What can be learnt from one function's paths.

use std::cmp::Reverse;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use pathprof_paths::{Path, StartKind};
use pathprof_profile::flow::{self, Flow};
use pathprof_profile::program::Function;
use rustc_hash::FxHashMap;

use super::correlation::BranchPairs;
use super::forced;
use super::independence::EdgeModel;
use crate::route::{Library, Route, Router};
use crate::source::Sources;

/// How far down the edge profile's own ranking to look for a path.
pub const DEEPEST_EDGE_RANK: usize = 100;
/// A path is hot if it is this high in its function, and has this share of the runs.
const HOT_RANK: usize = 8;
const HOT_SHARE: f64 = 0.02;
/// An estimate within this factor of the count is good enough.
const TOLERANCE: f64 = 1.2;
/// How many of the most frequent paths can be another's main alternative.
const MOST_ALTERNATIVES: usize = 200;

#[derive(Clone, Copy)]
struct Ran {
    id: u64,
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

/// It decodes paths as it needs them, since all of them together can be quadratic in the blocks.
pub(super) struct FunctionAnalysis<'a> {
    pub router: Router<'a>,
    pub flow: Flow,
    pub model: EdgeModel,
    pub runs: u128,
    /// Most frequent first.
    paths: Vec<Ran>,
    /// The most frequent paths from each start.
    rivals: FxHashMap<(StartKind, u32), Vec<(Ran, Path)>>,
}

/// Whether an estimate is far enough from the count to be worth a mention.
pub(super) fn is_misjudged(count: u64, estimate: f64) -> bool {
    let count = count as f64;
    (count > estimate * TOLERANCE || estimate > count * TOLERANCE)
        && (count - estimate).abs() >= 5.0
}

impl<'a> FunctionAnalysis<'a> {
    pub fn of(function: &'a Function, library: Library) -> Self {
        let ran = function.paths.iter().map(|(&id, tally)| Ran { id, count: tally.count });
        let mut paths: Vec<_> = ran.collect();
        paths.sort_by_key(|ran| Reverse(ran.count));
        let mut rivals: FxHashMap<_, Vec<_>> = FxHashMap::default();
        let model = EdgeModel::of(paths.iter().map(|&ran| {
            let path = function.decode(ran.id);
            let same_start = rivals.entry((path.start, path.blocks[0])).or_default();
            if same_start.len() <= MOST_ALTERNATIVES {
                same_start.push((ran, path.clone()));
            }
            (path, ran.count)
        }));
        let (router, flow) = (Router::new(function, library), Flow::of(function));
        Self { router, flow, model, runs: function.runs(), paths, rivals }
    }

    fn decoded(&self) -> impl Iterator<Item = (Path, u64)> {
        self.paths.iter().map(|ran| (self.router.function.decode(ran.id), ran.count))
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
        let mut is_own = vec![false; self.flow.blocks.len()];
        path.blocks.iter().for_each(|&block| is_own[block as usize] = true);
        let score = |(ran, other): &(Ran, Path)| {
            let shared = other.blocks.iter().filter(|&&block| is_own[block as usize]).count();
            let likeness = shared as f64 / (path.blocks.len() + other.blocks.len() - shared) as f64;
            ran.count as f64 * likeness.powi(3)
        };
        let rivals = self.rivals.get(&(path.start, path.blocks[0]))?.iter();
        let rivals = rivals.filter(|(_, other)| other != path).take(MOST_ALTERNATIVES);
        let (_, (ran, other)) = rivals
            .map(|rival| (score(rival), rival))
            .min_by(|one, other| other.0.total_cmp(&one.0))?;
        let mut edges = flow::edges(other).zip(flow::edges(path));
        let parting = edges.find(|(theirs, ours)| theirs != ours).map(|(theirs, _)| theirs);
        Some(Alternative { id: ran.id, count: ran.count, parting })
    }

    /// The hot paths whose estimate is both well off and enough to change their rank, unless
    /// the branches that the code forces account for it.
    pub fn misranked<'s>(&'s self, pairs: &BranchPairs) -> Vec<Misranked> {
        let hot = self
            .paths
            .iter()
            .take(HOT_RANK)
            .filter(|ran| ran.count as f64 >= HOT_SHARE * self.runs as f64);
        let suspect = |ran: &'s Ran| {
            let path = self.router.function.decode(ran.id);
            let estimate = self.model.estimate(&path);
            let informed = estimate * pairs.forced_factor(&path, &self.flow);
            (is_misjudged(ran.count, estimate) && is_misjudged(ran.count, informed))
                .then_some((ran, estimate))
        };
        let suspects: Vec<_> = hot.filter_map(suspect).collect();
        if suspects.is_empty() {
            return Vec::new();
        }
        let digest = |path: &Path| BuildHasherDefault::<DefaultHasher>::default().hash_one(path);
        let counts: FxHashMap<_, _> = self.decoded().map(|(path, n)| (digest(&path), n)).collect();
        let likeliest = self.model.likeliest(DEEPEST_EDGE_RANK);
        let counts: Vec<_> = likeliest.iter().map(|(path, _)| counts.get(&digest(path))).collect();
        let misranked = |(ran, edge_estimate): (&Ran, f64)| {
            let is_rarer = |&other: &usize| counts[other].is_none_or(|&count| count < ran.count);
            // Edge counts cannot choose between equal estimates, so a tie with a rarer path is a miss.
            let is_ahead = |other: &usize| {
                likeliest[*other].1
                    > edge_estimate * if is_rarer(other) { 1.0 - 1e-9 } else { 1.0 + 1e-9 }
            };
            let ahead: Vec<_> = (0..likeliest.len()).filter(is_ahead).collect();
            let rank = 1 + self.paths.partition_point(|other| other.count > ran.count);
            let last_rank = self.paths.partition_point(|other| other.count >= ran.count);
            let unexecuted = ahead.iter().find(|&&other| counts[other].is_none());
            let unexecuted = unexecuted.map(|&other| UnexecutedPath {
                route: self.router.route(&likeliest[other].0),
                edge_estimate: likeliest[other].1,
            });
            let (edge_rank, is_overtaken) = (ahead.len() + 1, ahead.iter().any(is_rarer));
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
                    * self.router.function.instructions_of(ran.id) as f64,
            })
        };
        suspects.into_iter().filter_map(misranked).collect()
    }

    pub fn branch_pairs(&self, sources: &Sources) -> BranchPairs {
        let are_linked = |first, second| forced::are_linked(&self.router, sources, first, second);
        BranchPairs::of(self.decoded(), &self.flow, are_linked)
    }
}
