//! A function's paths by caller: who makes a path hot, and whose calls always go one way.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use pathprof_profile::context::CallSite;
use pathprof_profile::flow;
use pathprof_profile::program::{Function, Program};

/// A branch that always goes one way in fewer runs than this may do so by chance.
const LEAST_RUNS: u128 = 20;
/// A caller is worth a copy of the function only if it causes this share of the function's cost.
const LEAST_SHARE_OF_COST: f64 = 0.1;
/// For the other callers, the branch must go the same way at most this often.
const MOST_SHARE_ELSEWHERE: f64 = 0.5;

#[derive(Clone, Copy)]
pub struct Caller<'a> {
    pub function: &'a Function,
    pub site: Option<CallSite>,
}

/// A branch that goes only one way for one caller, and mostly another for the rest.
pub struct Specialization<'a> {
    pub caller: Caller<'a>,
    pub edge: (u32, u32),
    /// How often that caller's calls reached the branch.
    pub runs: u128,
    /// How often it goes that way for the other callers.
    pub share_elsewhere: f64,
    /// The part of the function's own cost that the caller causes.
    pub share_of_cost: f64,
}

/// Each path's count, by the function and site that called.
type ByCaller = BTreeMap<(usize, Option<CallSite>), BTreeMap<u64, u128>>;

pub struct Callers<'a> {
    program: &'a Program,
    by_function: BTreeMap<usize, ByCaller>,
}

impl<'a> Callers<'a> {
    /// Without contexts, no function has a caller.
    pub fn of(program: &'a Program) -> Self {
        let mut by_function = BTreeMap::<_, ByCaller>::new();
        for context in program.contexts.iter().filter(|context| !context.is_truncated) {
            let Some(parent) = context.parent else { continue };
            let caller = (program.contexts[parent].function, context.site);
            let counts =
                by_function.entry(context.function).or_default().entry(caller).or_default();
            for (&path, tally) in &context.paths {
                *counts.entry(path).or_default() += u128::from(tally.count);
            }
        }
        Self { program, by_function }
    }

    fn each(&self, function: usize) -> impl Iterator<Item = (Caller<'a>, &BTreeMap<u64, u128>)> {
        self.by_function.get(&function).into_iter().flatten().map(|(&(caller, site), counts)| {
            (Caller { function: &self.program.functions[caller], site }, counts)
        })
    }

    /// Each caller of a path with its share of the path's runs, the largest first.
    pub fn of_path(&self, function: usize, path: u64) -> Vec<(Caller<'a>, f64)> {
        let runs = self.program.functions[function].paths.get(&path).map_or(0, |it| it.count);
        let counts =
            self.each(function).filter_map(|(caller, counts)| Some((caller, *counts.get(&path)?)));
        let mut counts = Vec::from_iter(counts.filter(|(_, count)| *count > 0));
        counts.sort_by_key(|(_, count)| Reverse(*count));
        counts.into_iter().map(|(caller, count)| (caller, count as f64 / runs as f64)).collect()
    }

    /// The branch that a copy of the function for one caller would lose the most runs of.
    pub fn specialization(&self, index: usize) -> Option<Specialization<'a>> {
        let function = &self.program.functions[index];
        let profiles = Vec::from_iter(
            self.each(index).map(|(caller, counts)| (caller, Branches::of(function, counts))),
        );
        let mut all = Branches::default();
        for (_, branches) in &profiles {
            all.cost += branches.cost;
            branches
                .taken
                .iter()
                .for_each(|(&edge, runs)| *all.taken.entry(edge).or_default() += runs);
        }
        let found = profiles.iter().flat_map(|(caller, own)| {
            let (all, share_of_cost) = (&all, own.cost / all.cost);
            own.taken.iter().filter_map(move |(&edge, &runs)| {
                let elsewhere = all.reached(edge.0) - own.reached(edge.0);
                let share_elsewhere = (all.taken[&edge] - runs) as f64 / elsewhere as f64;
                let is_found = runs == own.reached(edge.0)
                    && runs.min(elsewhere) >= LEAST_RUNS
                    && share_elsewhere <= MOST_SHARE_ELSEWHERE
                    && share_of_cost >= LEAST_SHARE_OF_COST;
                is_found.then_some(Specialization {
                    caller: *caller,
                    edge,
                    runs,
                    share_elsewhere,
                    share_of_cost,
                })
            })
        });
        found.min_by_key(|it| Reverse(it.runs))
    }
}

#[derive(Default)]
struct Branches {
    taken: BTreeMap<(u32, u32), u128>,
    cost: f64,
}

impl Branches {
    fn of(function: &Function, counts: &BTreeMap<u64, u128>) -> Self {
        let mut branches = Self::default();
        for (&number, &count) in counts {
            let path = function.decode(number);
            branches.cost += count as f64 * function.instructions(&path) as f64;
            flow::edges(&path).for_each(|edge| *branches.taken.entry(edge).or_default() += count);
        }
        branches
    }

    fn reached(&self, block: u32) -> u128 {
        self.taken.range((block, 0)..=(block, u32::MAX)).map(|(_, runs)| runs).sum()
    }
}
