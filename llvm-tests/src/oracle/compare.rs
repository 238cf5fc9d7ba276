//! Sets the paths in a log against the paths in a profile.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Result, bail, ensure};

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

/// Functions with the same symbol are taken together.
#[derive(Default)]
struct Tally(BTreeMap<String, BTreeMap<Route, Runs>>);

impl Tally {
    /// This runs for each path in the log, so it copies a key only when the key is new.
    fn update(&mut self, symbol: &str, route: &Route, change: impl Fn(&mut Runs)) {
        match self.0.get_mut(symbol).and_then(|routes| routes.get_mut(route)) {
            Some(runs) => change(runs),
            None => {
                change(self.0.entry(symbol.into()).or_default().entry(route.clone()).or_default())
            }
        }
    }
}

/// Fails unless the profile has the log's paths, each as often, and no others.
pub fn compare(log: &Log, profile: &Decoded) -> Result<Agreement> {
    ensure!(profile.incomplete.is_empty(), "the profile is incomplete: {:?}", profile.incomplete);
    check_cuts_are_needed(log, profile)?;

    let mut tally = Tally::default();
    log.replay(profile, |event| match event {
        Event::Called { .. } => {}
        Event::Finished { symbol, route, .. } => tally.update(symbol, route, |it| it.finished += 1),
        Event::Abandoned { symbol, route, .. } => {
            tally.update(symbol, route, |it| it.abandoned += 1);
        }
    })?;
    for function in &profile.functions {
        let mut seen = HashSet::new();
        for path in &function.paths {
            let (symbol, route) = (&function.symbol, Route::from(path));
            tally.update(symbol, &route, |it| it.profiled += path.count);
            ensure!(seen.insert(route), "one path of {symbol} has two numbers: {path:?}");
        }
    }
    tally.0.retain(|symbol, _| !log.probes.unpredictable.contains(symbol));

    let mut agreement = Agreement { log_entries: log.entries, ..Agreement::default() };
    let mut differences = Vec::new();
    for (symbol, routes) in &tally.0 {
        for (route, &Runs { finished, abandoned, profiled }) in routes {
            if !(finished..=finished + abandoned).contains(&profiled) {
                differences
                    .push(format!("{symbol}: ran {finished}, counted {profiled}: {route:?}"));
            }
            agreement.distinct_paths += 1;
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
