//! What can be learnt from one function's paths.

use std::cmp::Reverse;
use std::collections::HashMap;

use pathprof_paths::Path;
use pathprof_profile::map::Terminator;

use super::correlation::{self, Pair};
use super::independence::EdgeModel;
use super::view::{Alternative, Choice, Correlation, FunctionName, Misranked, Phantom, Position};
use crate::drawing::{self, Artist, Step};
use crate::route::{Decision, Place};
use crate::source::Sources;
use pathprof_profile::flow;
use pathprof_profile::program::Function;
use pathprof_profile::short_name::short_name;
use pathprof_profile::text::{percent, truncate};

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

pub struct Study<'a> {
    pub function: &'a Function,
    pub name: FunctionName,
    pub artist: Artist<'a>,
    pub model: EdgeModel,
    pub runs: u128,
    /// Most frequent first.
    paths: Vec<Ran>,
}

/// Whether an estimate is far enough from the count to be worth a mention.
pub fn is_misjudged(count: u64, estimate: f64) -> bool {
    let count = count as f64;
    (count > estimate * TOLERANCE || estimate > count * TOLERANCE)
        && (count - estimate).abs() >= 5.0
}

impl<'a> Study<'a> {
    pub fn of(function: &'a Function, sources: &'a Sources, options: drawing::Options) -> Self {
        let ran =
            function.decoded_paths().map(|(id, path, tally)| Ran { id, path, count: tally.count });
        let mut paths: Vec<_> = ran.collect();
        paths.sort_by_key(|ran| Reverse(ran.count));
        Self {
            function,
            name: FunctionName { key: function.key(), name: short_name(&function.name) },
            artist: Artist::new(function, sources, options),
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
    pub fn alternative(&self, path: &Path, steps: &[Step]) -> Option<Alternative> {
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
        let decision =
            parting.and_then(|((block, target), _)| self.artist.router.decision(block, target));
        let step = parting
            .and_then(|((block, _), _)| steps.iter().find(|step| step.decision.block == block));
        Some(Alternative {
            id: other.id.to_string(),
            count: other.count,
            leaves_at_step: step.map(|step| step.number),
            outcome: decision.map(|made| {
                self.artist.case_text(&made).unwrap_or_else(|| self.artist.outcome(&made))
            }),
        })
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
            let phantom = ahead.iter().find(|(other, _)| !counts.contains_key(other));
            let phantom = phantom.map(|(path, edge_estimate)| Phantom {
                route: self.artist.one_line(&self.artist.router.route(path)),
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
                function: self.name.clone(),
                id: ran.id.to_string(),
                count: ran.count,
                edge_estimate,
                rank,
                edge_rank: (edge_rank <= DEEPEST_EDGE_RANK).then_some(edge_rank),
                phantom,
                weight: (ran.count as f64 - edge_estimate).abs()
                    * self.function.instructions(&ran.path) as f64,
            })
        };
        suspects.into_iter().filter_map(misranked).collect()
    }

    /// Strongest first.
    pub fn correlations(&self, most: usize) -> Vec<Correlation> {
        let router = &self.artist.router;
        // Two copies of one condition, or two inside one macro, cannot be told apart in words.
        let apart = |one, other| {
            let (one, other) = (router.condition(one), router.condition(other));
            one.frames.is_empty() || one.frames != other.frames
        };
        let paths = self.paths.iter().map(|ran| (&ran.path, ran.count));
        let pairs = correlation::correlated(paths, &self.artist.flow, apart);
        pairs.into_iter().filter_map(|pair| self.correlation(pair)).take(most).collect()
    }

    fn correlation(&self, pair: Pair) -> Option<Correlation> {
        let decision = |(block, target)| self.artist.router.decision(block, target);
        let (when, then) = (decision(pair.when)?, decision(pair.then)?);
        let sentence = format!(
            "When {}, {} {} of the time (otherwise {}).",
            self.clause(&when),
            self.clause(&then),
            percent(pair.share),
            percent(pair.share_otherwise),
        );
        let mut quotes: Vec<_> =
            [&when, &then].iter().filter_map(|made| self.quote(&made.at)).collect();
        quotes.dedup();
        Some(Correlation {
            function: self.name.clone(),
            sentence,
            when: choice(&when, self.artist.outcome(&when)),
            then: choice(&then, self.artist.outcome(&then)),
            runs: pair.runs,
            share: pair.share,
            share_otherwise: pair.share_otherwise,
            quotes,
            weight: pair.excess,
        })
    }

    /// Such as `line 12 is true`.
    fn clause(&self, decision: &Decision) -> String {
        let mut subject = decision
            .at
            .describe()
            .unwrap_or_else(|| self.artist.router.describe_block(decision.block));
        if let Some(library) = &decision.at.library {
            subject = format!("{} at {subject}", library.name());
        } else if let Some(frame) = decision.at.innermost().filter(|frame| frame.column > 0) {
            let module = &self.function.module;
            let shares_line = self.function.map().blocks.iter().any(|block| {
                let Terminator::Branch { condition: Some(other), .. } = block.terminator else {
                    return false;
                };
                let other = &module[other];
                (other.scope, other.line) == (frame.origin.scope, frame.line)
                    && other.column != frame.column
            });
            subject.extend(shares_line.then(|| format!(" (column {})", frame.column)));
        }
        match (self.artist.case_text(decision), self.artist.outcome(decision).as_str()) {
            (Some(case), _) => format!("{subject} takes {case}"),
            (_, truth @ ("true" | "false")) => format!("{subject} is {truth}"),
            (_, "next turn") => format!("{subject} starts another turn"),
            (_, verb) if verb == "throws" || verb.starts_with("skips ") => {
                format!("{subject} {verb}")
            }
            (_, outcome) => format!("{subject} goes {outcome}"),
        }
    }

    /// A place's line of source, unless the file is missing or has changed.
    pub fn quote(&self, place: &Place) -> Option<(u32, String)> {
        let frame = place.innermost()?;
        let source = self.artist.source(&frame.origin);
        let text = source.show(frame.line, &[]).text;
        let is_usable = source.state.warning().is_none() && !text.is_empty();
        is_usable.then(|| (frame.line, truncate(text.trim_start(), 120).into_owned()))
    }
}

pub fn choice(decision: &Decision, outcome: String) -> Choice {
    let position = |place: &Place| {
        place.innermost().map(|frame| Position {
            function: frame.origin.name().to_owned(),
            file: frame.origin.file_name(),
            line: frame.line,
            column: frame.column,
        })
    };
    let (at, to) = (position(&decision.at), position(&decision.to));
    Choice { block: decision.block, target: decision.target, outcome, at, to }
}
