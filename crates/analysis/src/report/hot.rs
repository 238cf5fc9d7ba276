//! The figures of one function and its hot paths.

use std::cmp::Reverse;
use std::collections::HashSet;

use pathprof_paths::Path;
use pathprof_profile::program::{Function, Program};
use pathprof_profile::short_name::short_name;

use super::callers::CallerShare;
use super::correlation::Correlation;
use super::function::{self, Alternative, FunctionAnalysis, Misranked};
use super::ranking::{RankedFunction, RankedPath, Ranking};
use super::{Extent, LeftOut, MOST_FINDINGS, Query, Samples, UserCalls};
use crate::calls::{Caller, Callers};
use crate::outside::{Boundary, OutsideCallee};
use crate::route::{Decision, InlineFrame, Library};
use crate::source::Sources;

/// A page has each function's first few paths, and more of those that are hot in the program.
const PAGE_PATHS_OF_ANY_FUNCTION: usize = 3;
const PAGE_PATHS_OF_ONE_FUNCTION: usize = 200;
const PAGE_PATHS: usize = 3000;
const MOST_CALLERS: usize = 3;

pub struct HotFunction<'a> {
    pub function: &'a Function,
    /// Its place in the program.
    pub index: usize,
    pub short_name: String,
    /// For a function of the standard library, the user's code inlined into it, or else the
    /// user's call that causes most of its work.
    pub user_code: Option<InlineFrame>,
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
    pub specialization: Option<Specialization>,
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
    /// Where it is in the user's code.
    pub site: Option<InlineFrame>,
    pub alternative: Option<Alternative>,
    /// With contexts, its main callers and their shares of its runs.
    pub callers: Vec<CallerShare>,
    /// Where most of its samples fell outside its own code, each with its share of them.
    pub outside: Vec<(OutsideCallee, CallerShare)>,
}

/// A branch that goes only one way for one caller, and mostly another for the rest.
pub struct Specialization {
    /// Its share is of the function's own cost.
    pub caller: CallerShare,
    pub decision: Decision,
    pub runs: u128,
    pub share_elsewhere: f64,
}

/// What the analyses of a report's functions share.
pub(super) struct Analyser<'r, 'a> {
    pub program: &'a Program,
    pub query: &'r Query,
    pub sources: &'r Sources,
    pub ranking: &'r Ranking,
    pub callers: Callers<'a>,
    pub user_calls: UserCalls<'r>,
    pub boundary: Option<&'r Boundary<'a>>,
    /// The paths that the flame graph leads to, by function and number.
    pub linked: HashSet<(usize, u64)>,
}

impl<'a> Analyser<'_, 'a> {
    /// `ranks` are the places of the function's paths in the ranking.
    pub fn function(
        &self,
        ranked: &RankedFunction,
        ranks: &[usize],
        has_findings: bool,
    ) -> HotFunction<'a> {
        let (index, query, ranking) = (ranked.function, self.query, self.ranking);
        let function = &self.program.functions[index];
        let analysis = FunctionAnalysis::of(function, query.library);
        let (mut misranked, mut correlations, mut specialization) = (Vec::new(), Vec::new(), None);
        if has_findings {
            let pairs = analysis.branch_pairs(self.sources);
            misranked = analysis.misranked(&pairs);
            correlations.extend(pairs.correlations(&analysis.router).take(MOST_FINDINGS));
            specialization = self.callers.specialization(index).and_then(|found| {
                Some(Specialization {
                    caller: self.named((found.caller, found.share_of_cost)),
                    decision: analysis.router.decision(found.edge.0, found.edge.1)?,
                    runs: found.runs,
                    share_elsewhere: found.share_elsewhere,
                })
            });
        }
        let is_kept = |&(place, rank): &(usize, usize)| {
            let fits_page = place < PAGE_PATHS_OF_ANY_FUNCTION
                || (place < PAGE_PATHS_OF_ONE_FUNCTION && rank < PAGE_PATHS)
                || self.linked.contains(&(index, ranking.paths[rank].id))
                || misranked.iter().any(|found: &Misranked| found.id == ranking.paths[rank].id);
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
                samples: ranking.samples(ranked.samples, ranked.count),
                site: analysis.router.site(&path),
                callers: self.main_callers(index, ranked.id),
                outside: self.outside(function, ranked),
                alternative: analysis.alternative(&path),
                path,
            }
        };
        let paths: Vec<_> = kept.into_iter().map(hot_path).collect();
        let scope = function.map().scope;
        let is_library = scope.is_some_and(|scope| analysis.router.places.origin(scope).is_library);
        let mut sites = paths.iter().filter_map(|path| path.site.as_ref());
        let user_code =
            sites.find(|site| is_library && !site.origin.is_library).cloned().or_else(|| {
                let calls = (is_library && query.library == Library::Folded)
                    .then(|| (self.user_calls)(index));
                calls?.into_iter().next()?.1.at
            });
        HotFunction {
            function,
            index,
            specialization,
            user_code,
            short_name: short_name(&function.name),
            share: ranking.share(ranked.weight),
            calls: analysis.flow.entries,
            runs: analysis.runs,
            cost: ranked.cost,
            paths_ran: function.paths.len() as u64,
            possible_paths: function.map().numbering.possible_paths(),
            paths_for_90_percent: analysis.paths_for_90_percent(),
            paths,
            paths_left_out: ranking
                .left_out(others.iter().map(|&(_, rank)| ranking.paths[rank].weight)),
            misranked,
            correlations,
        }
    }

    /// Calls that the optimiser copied from one line are one caller.
    fn main_callers(&self, function: usize, path: u64) -> Vec<CallerShare> {
        const MOST_SITES: usize = 32;
        let mut merged: Vec<CallerShare> = Vec::new();
        for new in self
            .callers
            .of_path(function, path)
            .into_iter()
            .take(MOST_SITES)
            .map(|it| self.named(it))
        {
            let line = |it: &CallerShare| it.at.as_ref().map(|at| at.line);
            match merged.iter_mut().find(|old| old.name == new.name && line(old) == line(&new)) {
                Some(old) => old.share += new.share,
                None => merged.push(new),
            }
        }
        merged.sort_by(|one, other| other.share.total_cmp(&one.share));
        merged.truncate(MOST_CALLERS);
        merged
    }

    fn outside(&self, function: &Function, path: &RankedPath) -> Vec<(OutsideCallee, CallerShare)> {
        let Some((boundary, (event, _))) = self.boundary.zip(self.ranking.sampling.as_ref()) else {
            return Vec::new();
        };
        let mut times = boundary.times(function, function.paths.get(&path.id), event);
        times.sort_by_key(|it| Reverse(it.in_library.saturating_add(it.in_kernel)));
        let named = times.into_iter().take(MOST_CALLERS).map(|it| {
            let share = (it.in_library as f64 + it.in_kernel as f64) / path.samples.max(1) as f64;
            (it.callee, CallerShare::new(function, it.site, self.query.library, share))
        });
        named.collect()
    }

    fn named(&self, (caller, share): (Caller, f64)) -> CallerShare {
        CallerShare::new(caller.function, caller.site, self.query.library, share)
    }
}
