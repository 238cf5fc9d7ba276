//! The hot paths and functions of a program, and what their counts show that edge counts cannot.
//!
//! The ranking touches every path. Only the functions that will be shown are analysed further.

mod breakdown;
mod callers;
mod correlation;
mod flame;
mod forced;
mod function;
mod hot;
mod independence;
mod ranking;
mod time;
mod unseen;

use std::collections::HashMap;
use std::sync::LazyLock;

use pathprof_profile::program::Program;
use rayon::prelude::*;

pub use self::breakdown::{Breakdown, Row, Trips};
pub use self::callers::CallerShare;
pub use self::correlation::{Correlation, Odds};
pub use self::flame::{Flame, FlameFrame};
pub use self::function::{Alternative, DEEPEST_EDGE_RANK, Misranked, UnexecutedPath};
use self::hot::Analyser;
pub use self::hot::{HotFunction, HotPath, Specialization};
use self::ranking::{RankedFunction, Ranking};
pub use self::time::{OutsideCall, TimeSplit};
use crate::calls::{CallGraph, CallTree, Callers};
use crate::outside::Boundary;
use crate::route::Library;
use crate::select::{FunctionFilter, PathId};
use crate::source::Sources;

/// How many findings of each kind are kept for a function, and for the program.
const MOST_FINDINGS: usize = 5;
/// So that one function does not fill the program's list.
const MOST_FINDINGS_FROM_ONE: usize = 2;

/// Unless more are asked for, a page has this many functions, which bounds its size.
const PAGE_FUNCTIONS: usize = 3000;

#[derive(Default)]
pub struct Query {
    pub sort: Sort,
    /// The event whose samples are given. By default time, or else whatever was sampled.
    pub event: Option<String>,
    /// How many paths and functions are ranked.
    pub top: usize,
    /// It also selects the paths through inlined copies. Shares are still of the whole program.
    pub functions: FunctionFilter,
    /// If it ran nowhere, it is given with no runs.
    pub path: Option<PathId>,
    pub by: Option<Unit>,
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

/// What else cost and samples can be summed by.
#[derive(Clone, Copy, PartialEq)]
pub enum Unit {
    Function,
    /// The source function, wherever it was inlined.
    Inlined,
    File,
    Line,
    /// The innermost loop.
    Loop,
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

/// For the index of a library function, what [`callers::in_user_code`] gives.
type UserCalls<'a> = &'a (dyn Fn(usize) -> Vec<(usize, CallerShare)> + Sync);

/// An index into [`Report::functions`], and one into a list of that function's.
pub type Entry = (usize, usize);

pub struct Report<'a> {
    pub program: &'a Program,
    pub query: &'a Query,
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
    pub specializations: Vec<Entry>,
    /// All the paths that the query selects.
    pub selected: LeftOut,
    pub breakdown: Option<Breakdown>,
    /// For a page, if there are calling contexts.
    pub flame: Option<Flame>,
    /// With samples and calling contexts.
    pub time_split: Option<TimeSplit>,
    /// Without samples, what the top functions call that no cost includes, and how often.
    pub unseen_calls: Vec<(String, u128)>,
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

pub struct Samples {
    pub count: u64,
    pub share: f64,
    /// Half the width of the share's 95% interval.
    pub error: f64,
    /// Nanoseconds, or events.
    pub per_run: Option<f64>,
}

impl<'a> Report<'a> {
    pub fn of(
        program: &'a Program,
        query: &'a Query,
        sources: &Sources,
    ) -> Result<Self, NoSamples> {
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
        // These visit every function, so they are made only if something needs them.
        let tree = LazyLock::new(|| CallTree::of(program));
        let graph = LazyLock::new(|| CallGraph::of(&tree));
        let event = ranking.sampling.as_ref().filter(|_| query.sort == Sort::Time);
        let user_calls = |function| callers::in_user_code(&graph, function, event.map(|it| &*it.0));
        let boundary = Boundary::of(program);
        let has_flame = query.extent == Extent::Page && !program.contexts.is_empty();
        let flame = has_flame.then(|| Flame::of(&tree, query, &ranking, boundary.as_ref()));
        let analyser = Analyser {
            program,
            query,
            sources,
            ranking: &ranking,
            callers: Callers::of(program),
            user_calls: &user_calls,
            boundary: boundary.as_ref(),
            linked: flame.iter().flat_map(|it| &it.frames).filter_map(|it| it.path).collect(),
        };
        let analyse = |(position, sum): (usize, &RankedFunction)| {
            let (ranks, has_findings) = (&ranks[&sum.function], position < studied);
            (has_findings || ranks[0] < ranked).then(|| analyser.function(sum, ranks, has_findings))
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
            query,
            selected: ranking.left_out(ranking.paths.iter().map(|path| path.weight)),
            breakdown: query
                .by
                .map(|unit| Breakdown::of(program, query, &ranking, &user_calls, unit)),
            flame,
            time_split: boundary
                .as_ref()
                .and_then(|it| TimeSplit::of(program, query, &ranking, it, &user_calls)),
            unseen_calls: match ranking.sampling {
                None => unseen::calls(
                    program,
                    &functions[..functions.len().min(query.top)],
                    ranked,
                    ranking.totals.cost,
                ),
                Some(_) => Vec::new(),
            },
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
            specializations: weightiest(
                top,
                |f| f.specialization.as_slice(),
                |found| found.runs as f64,
            ),
            correlations: weightiest(top, |f| &f.correlations, |found| found.odds.excess),
            functions,
        })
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
