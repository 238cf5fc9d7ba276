//! Sets the paths in a log against the paths in a profile.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Result, bail, ensure};

use super::contexts::Contexts;
use super::{Event, Log, Route};
use crate::Decoded;
use crate::decoded::End;

/// No function with fewer paths than this has a reason to be cut. It is short of 2^64 because the
/// profiler needs numbers for copied blocks and for paths that start at a cut or a resumption.
const FEWEST_PATHS_TO_CUT: f64 = (1u64 << 56) as f64;
const DIFFERENCES_SHOWN: usize = 12;

/// How much a log and a profile agreed on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Agreement {
    pub log_entries: u64,
    pub distinct_paths: u64,
    pub path_runs: u64,
    /// Of `path_runs`, those that ended in a cut.
    pub cut_runs: u64,
}

#[derive(Default)]
struct Runs {
    finished: u64,
    abandoned: u64,
    profiled: u64,
}

/// Functions with the same symbol are taken together. Without contexts, no path has callers.
#[derive(Default)]
struct Tally(BTreeMap<String, BTreeMap<Route, BTreeMap<Vec<String>, Runs>>>);

impl Tally {
    fn runs(&mut self, symbol: &str, route: &Route, callers: &[String]) -> &mut Runs {
        entry(entry(entry(&mut self.0, symbol), route), callers)
    }
}

/// This runs for each path in the log, so it copies a key only when the key is new.
fn entry<'a, K, V>(map: &'a mut BTreeMap<K::Owned, V>, key: &K) -> &'a mut V
where
    K: Ord + ToOwned<Owned: Ord> + ?Sized,
    V: Default,
{
    if !map.contains_key(key) {
        map.insert(key.to_owned(), V::default());
    }
    map.get_mut(key).expect("it is there now")
}

/// Fails unless the profile has the log's paths, each as often, and no others.
pub fn compare(log: &Log, profile: &Decoded) -> Result<Agreement> {
    ensure!(profile.incomplete.is_empty(), "the profile is incomplete: {:?}", profile.incomplete);
    check_cuts_are_needed(log, profile)?;

    let mut tally = Tally::default();
    let mut contexts = log.probes.logs_callers.then(Contexts::default);
    log.replay(profile, |event| {
        let callers = |frame| contexts.as_ref().map_or(&[][..], |it| it.callers(frame));
        match event {
            Event::Called { symbol, frame, caller } => {
                contexts.iter_mut().for_each(|contexts| contexts.enter(frame, symbol, caller));
            }
            Event::Finished { symbol, frame, route } => {
                tally.runs(symbol, route, callers(frame)).finished += 1;
            }
            Event::Abandoned { symbol, frame, route } => {
                tally.runs(symbol, route, callers(frame)).abandoned += 1;
            }
        }
    })?;
    for function in &profile.functions {
        let mut seen = HashSet::new();
        for path in &function.paths {
            let (symbol, route) = (&function.symbol, Route::from(path));
            if contexts.is_none() {
                tally.runs(symbol, &route, &[]).profiled += path.count;
            }
            for context in &path.contexts {
                tally.runs(symbol, &route, &context.stack).profiled += context.count;
            }
            ensure!(seen.insert(route), "one path of {symbol} has two numbers: {path:?}");
        }
    }
    tally.0.retain(|symbol, _| !log.probes.unpredictable.contains(symbol));

    let mut agreement = Agreement { log_entries: log.entries, ..Agreement::default() };
    let mut differences = Vec::new();
    for (symbol, routes) in &tally.0 {
        agreement.distinct_paths += routes.len() as u64;
        let all = routes.iter().flat_map(|(route, runs)| runs.iter().map(move |it| (route, it)));
        for (route, (callers, &Runs { finished, abandoned, profiled })) in all {
            if !(finished..=finished + abandoned).contains(&profiled) {
                differences.push(format!(
                    "{}: ran {finished}, counted {profiled}: {route:?}",
                    [callers, std::slice::from_ref(symbol)].concat().join(" > ")
                ));
            }
            agreement.path_runs += finished;
            agreement.cut_runs += if route.end == End::Cut { finished } else { 0 };
        }
    }
    if !differences.is_empty() {
        let shown = differences[..differences.len().min(DIFFERENCES_SHOWN)].join("\n");
        bail!("the counts differ from the oracle's\non {} paths:\n{shown}", differences.len());
    }
    Ok(agreement)
}

fn check_cuts_are_needed(log: &Log, profile: &Decoded) -> Result<()> {
    let is_cut = |function: &&crate::decoded::Function| {
        function.paths.iter().any(|path| path.end == End::Cut)
    };
    for function in profile.functions.iter().filter(is_cut) {
        let copies = log.probes.functions.iter().filter(|it| it.symbol == function.symbol);
        let paths = copies.map(|it| it.flow.uncut_paths).fold(0.0, f64::max);
        let symbol = &function.symbol;
        ensure!(paths >= FEWEST_PATHS_TO_CUT, "a cut is needless\n{symbol} has {paths} paths");
    }
    Ok(())
}
