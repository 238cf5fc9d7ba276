//! The hot paths and functions of a program, and what their counts show that edge counts cannot.
//!
//! The ranking touches every path. Only the functions that will be shown are analysed further.

mod correlation;
mod function;
mod independence;
mod ranking;

use std::collections::HashMap;

use pathprof_paths::Path;
use pathprof_profile::program::{Function, Program};
use pathprof_profile::short_name::short_name;
use rayon::prelude::*;

pub use self::correlation::{Correlation, Odds};
use self::function::FunctionAnalysis;
pub use self::function::{Alternative, DEEPEST_EDGE_RANK, Misranked, UnexecutedPath};
use self::ranking::{RankedFunction, Ranking};
use crate::route::Library;
use crate::select::{FunctionFilter, PathId};

/// How many findings of each kind are kept for a function, and for the program.
const MOST_FINDINGS: usize = 5;
/// So that one function does not fill the program's list.
const MOST_FINDINGS_FROM_ONE: usize = 2;

/// A page has each function's first few paths, and more of those that are hot in the program.
const PAGE_PATHS_OF_ANY_FUNCTION: usize = 3;
const PAGE_PATHS_OF_ONE_FUNCTION: usize = 200;
const PAGE_PATHS: usize = 3000;
/// Unless more are asked for, a page has this many functions, which bounds its size.
const PAGE_FUNCTIONS: usize = 3000;

#[derive(Default)]
pub struct Query {
    pub sort: Sort,
    /// The event whose samples are given. By default time, or else whatever was sampled.
    pub event: Option<String>,
    /// How many paths and functions are ranked.
    pub top: usize,
    /// Shares are still of the whole program.
    pub functions: FunctionFilter,
    pub path: Option<PathId>,
    pub extent: Extent,
    pub library: Library,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Sort {
    #[default]
    Cost,
    Count,
    Time,
}

/// How much of the report to compute, since each output shows a different amount.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Extent {
    #[default]
    Ranking,
    /// Also the top functions, and what only their paths know.
    Findings,
    /// Thousands of functions, each with its own hot paths and findings.
    Page,
}

/// The query needs samples that the profile lacks.
pub enum NoSamples {
    AtAll,
    OfEvent { asked: String, known: Vec<String> },
}

/// An index into [`Report::functions`], and one into a list of that function's.
pub type Entry = (usize, usize);

pub struct Report<'a> {
    pub program: &'a Program,
    pub sort: Sort,
    pub extent: Extent,
    /// Of the whole program, whichever functions were asked for.
    pub totals: Totals,
    pub sampling: Option<EventTotals>,
    /// The top paths, hottest first.
    pub paths: Vec<Entry>,
    pub paths_left_out: LeftOut,
    /// Hottest first. The first `listed` are the top functions.
    pub functions: Vec<HotFunction<'a>>,
    pub listed: usize,
    pub functions_left_out: LeftOut,
    /// Those that are not in `functions` at all.
    pub functions_absent: LeftOut,
    /// The weightiest findings of the top functions.
    pub misranked: Vec<Entry>,
    pub correlations: Vec<Entry>,
}

#[derive(Clone, Copy, Default)]
pub struct Totals {
    pub functions: u64,
    pub functions_ran: u64,
    pub paths_ran: u64,
    pub runs: u128,
    pub cost: u128,
}

pub struct EventTotals {
    pub event: String,
    pub samples: u64,
    pub on_no_path: u64,
    pub share_on_no_path: f64,
}

#[derive(Clone, Copy)]
pub struct LeftOut {
    pub count: u64,
    pub share: f64,
}

pub struct HotFunction<'a> {
    pub function: &'a Function,
    pub short_name: String,
    /// Of the program, by the measure that is sorted on.
    pub share: f64,
    pub calls: u64,
    pub runs: u128,
    pub cost: u128,
    pub paths_ran: u64,
    pub possible_paths: u64,
    pub paths_for_90_percent: u64,
    /// Hottest first.
    pub paths: Vec<HotPath>,
    pub paths_left_out: LeftOut,
    pub misranked: Vec<Misranked>,
    pub correlations: Vec<Correlation>,
}

pub struct HotPath {
    pub id: u64,
    pub path: Path,
    /// In the program, from 1.
    pub rank: usize,
    /// Of the program, by the measure that is sorted on.
    pub share: f64,
    pub count: u64,
    pub instructions: u64,
    pub cost: u128,
    pub share_of_function_runs: f64,
    /// The count if the branches were independent.
    pub edge_estimate: f64,
    pub is_misjudged: bool,
    pub samples: Option<Samples>,
    pub alternative: Option<Alternative>,
}

pub struct Samples {
    pub count: u64,
    pub share: f64,
    /// Half the width of the share's 95% interval.
    pub error: f64,
    /// Nanoseconds, or events.
    pub per_run: Option<f64>,
}

impl<'a> Report<'a> {
    pub fn of(program: &'a Program, query: &Query) -> Result<Self, NoSamples> {
        let ranking = Ranking::of(program, query)?;
        let ranked = query.top.min(ranking.paths.len());
        let listed = if query.extent == Extent::Ranking { 0 } else { query.top };
        let listed = listed.min(ranking.functions.len());
        let studied =
            if query.extent == Extent::Page { listed.max(PAGE_FUNCTIONS) } else { listed };
        let mut ranks: HashMap<usize, Vec<usize>> = HashMap::new();
        for (rank, path) in ranking.paths.iter().enumerate() {
            ranks.entry(path.function).or_default().push(rank);
        }
        let analyse = |(position, function): (usize, &RankedFunction)| {
            let ranks = &ranks[&function.function];
            let has_findings = position < studied;
            (has_findings || ranks[0] < ranked)
                .then(|| HotFunction::of(program, query, &ranking, function, ranks, has_findings))
        };
        // Only a page has enough functions to be worth threads.
        let functions: Vec<_> = match query.extent {
            Extent::Page => ranking.functions.par_iter().enumerate().filter_map(analyse).collect(),
            _ => ranking.functions.iter().enumerate().filter_map(analyse).collect(),
        };
        let mut paths = vec![(0, 0); ranked];
        for (owner, function) in functions.iter().enumerate() {
            for (index, path) in function.paths.iter().enumerate().filter(|(_, p)| p.rank <= ranked)
            {
                paths[path.rank - 1] = (owner, index);
            }
        }
        let top = &functions[..listed];
        let absent =
            ranking.functions.iter().skip(studied).filter(|f| ranks[&f.function][0] >= ranked);
        Ok(Self {
            program,
            sort: query.sort,
            extent: query.extent,
            totals: ranking.totals,
            sampling: ranking.sampling.as_ref().map(|(event, sampling)| EventTotals {
                event: event.clone(),
                samples: sampling.total(),
                on_no_path: sampling.pathless,
                share_on_no_path: sampling.share(sampling.pathless),
            }),
            paths,
            paths_left_out: ranking.left_out(ranking.paths[ranked..].iter().map(|p| p.weight)),
            listed,
            functions_left_out: ranking
                .left_out(ranking.functions[listed..].iter().map(|f| f.weight)),
            functions_absent: ranking.left_out(absent.map(|function| function.weight)),
            misranked: weightiest(top, |f| &f.misranked, |found| found.weight),
            correlations: weightiest(top, |f| &f.correlations, |found| found.odds.excess),
            functions,
        })
    }
}

impl<'a> HotFunction<'a> {
    /// `ranks` are the places of the function's paths in the ranking.
    fn of(
        program: &'a Program,
        query: &Query,
        ranking: &Ranking,
        ranked: &RankedFunction,
        ranks: &[usize],
        has_findings: bool,
    ) -> Self {
        let function = &program.functions[ranked.function];
        let analysis = FunctionAnalysis::of(function, query.library);
        let (misranked, correlations) = match has_findings {
            true => (analysis.misranked(), analysis.correlations().take(MOST_FINDINGS).collect()),
            false => Default::default(),
        };
        let is_kept = |&(place, rank): &(usize, usize)| {
            let fits_page = place < PAGE_PATHS_OF_ANY_FUNCTION
                || (place < PAGE_PATHS_OF_ONE_FUNCTION && rank < PAGE_PATHS)
                || misranked.iter().any(|found| found.id == ranking.paths[rank].id);
            rank < query.top || (query.extent == Extent::Page && fits_page)
        };
        let (kept, others): (Vec<_>, Vec<_>) = ranks.iter().copied().enumerate().partition(is_kept);
        let hot_path = |(_, rank): (usize, usize)| {
            let ranked = &ranking.paths[rank];
            let path = function.decode(ranked.id);
            let edge_estimate = analysis.model.estimate(&path);
            HotPath {
                id: ranked.id,
                rank: rank + 1,
                share: ranking.share(ranked.weight),
                count: ranked.count,
                instructions: ranked.instructions,
                cost: ranked.cost(),
                share_of_function_runs: ranked.count as f64 / analysis.runs.max(1) as f64,
                edge_estimate,
                is_misjudged: function::is_misjudged(ranked.count, edge_estimate),
                samples: ranking.samples(ranked),
                alternative: analysis.alternative(&path),
                path,
            }
        };
        Self {
            function,
            short_name: short_name(&function.name),
            share: ranking.share(ranked.weight),
            calls: analysis.flow.entries,
            runs: analysis.runs,
            cost: ranked.cost,
            paths_ran: function.paths.len() as u64,
            possible_paths: function.map().numbering.possible_paths(),
            paths_for_90_percent: analysis.paths_for_90_percent(),
            paths: kept.into_iter().map(hot_path).collect(),
            paths_left_out: ranking
                .left_out(others.iter().map(|&(_, rank)| ranking.paths[rank].weight)),
            misranked,
            correlations,
        }
    }
}

/// The findings that matter most among several functions' own.
fn weightiest<T>(
    functions: &[HotFunction],
    findings: for<'f> fn(&'f HotFunction) -> &'f [T],
    weight: fn(&T) -> f64,
) -> Vec<Entry> {
    let weight = |&(owner, index): &Entry| weight(&findings(&functions[owner])[index]);
    let heaviest = |mut entries: Vec<Entry>, most| {
        entries.sort_by(|one, other| weight(other).total_cmp(&weight(one)));
        entries.into_iter().take(most)
    };
    let from_each = if functions.len() == 1 { MOST_FINDINGS } else { MOST_FINDINGS_FROM_ONE };
    let entries = functions.iter().enumerate().flat_map(|(owner, function)| {
        heaviest((0..findings(function).len()).map(|index| (owner, index)).collect(), from_each)
    });
    heaviest(entries.collect(), MOST_FINDINGS).collect()
}
