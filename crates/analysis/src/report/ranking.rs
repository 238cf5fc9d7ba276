//! Orders the paths and functions of the whole program. This is all that touches every path.

use std::cmp::Reverse;

use pathprof_profile::program::Program;
use pathprof_profile::sampling::Sampling;

use super::{LeftOut, NoSamples, Query, Samples, Sort, Totals};

pub struct RankedPath {
    /// An index into the program's functions.
    pub function: usize,
    pub id: u64,
    pub count: u64,
    pub instructions: u64,
    pub samples: u64,
    /// What is sorted on.
    pub weight: u128,
}

impl RankedPath {
    pub fn cost(&self) -> u128 {
        u128::from(self.count) * u128::from(self.instructions)
    }
}

pub struct RankedFunction {
    pub function: usize,
    pub weight: u128,
    pub cost: u128,
}

pub struct Ranking {
    /// Those that were asked for, hottest first.
    pub paths: Vec<RankedPath>,
    pub functions: Vec<RankedFunction>,
    pub totals: Totals,
    pub sampling: Option<(String, Sampling)>,
    /// The weight of the whole program.
    whole: u128,
}

impl Ranking {
    pub fn of(program: &Program, query: &Query) -> Result<Self, NoSamples> {
        let sampling = chosen_event(program, query)?;
        let event = sampling.as_ref().map(|(event, _)| event);
        let mut totals = Totals { functions: program.functions.len() as u64, ..Totals::default() };
        let (mut paths, mut functions) = (Vec::new(), Vec::new());
        for (index, function) in
            program.functions.iter().enumerate().filter(|(_, f)| !f.paths.is_empty())
        {
            let is_wanted = query.functions.matches(function)
                && query.path.as_ref().is_none_or(|path| path.function.matches(function));
            let mut sum = RankedFunction { function: index, weight: 0, cost: 0 };
            let paths_before = paths.len();
            for (id, path, tally) in function.decoded_paths() {
                let samples =
                    event.and_then(|event| tally.samples.get(event)).copied().unwrap_or(0);
                let (count, instructions) = (tally.count, function.instructions(&path));
                let weight = match query.sort {
                    Sort::Cost => u128::from(count) * u128::from(instructions),
                    Sort::Count => count.into(),
                    Sort::Time => samples.into(),
                };
                let ranked =
                    RankedPath { function: index, id, count, instructions, samples, weight };
                sum.weight = sum.weight.saturating_add(ranked.weight);
                sum.cost = sum.cost.saturating_add(ranked.cost());
                if is_wanted && query.path.as_ref().is_none_or(|wanted| wanted.number == id) {
                    paths.push(ranked);
                }
            }
            totals.functions_ran += 1;
            totals.paths_ran += function.paths.len() as u64;
            totals.runs += function.runs();
            totals.cost = totals.cost.saturating_add(sum.cost);
            functions.extend((paths.len() > paths_before).then_some(sum));
        }
        // The sorts are stable, so ties stay in the order of symbols and numbers.
        paths.sort_by_key(|path| Reverse((path.weight, path.cost())));
        functions.sort_by_key(|function| Reverse((function.weight, function.cost)));
        let whole = match query.sort {
            Sort::Cost => totals.cost,
            Sort::Count => totals.runs,
            Sort::Time => sampling.as_ref().map_or(0, |(_, sampling)| sampling.total().into()),
        };
        Ok(Self { paths, functions, totals, sampling, whole })
    }

    pub fn share(&self, weight: u128) -> f64 {
        if self.whole == 0 { 0.0 } else { weight as f64 / self.whole as f64 }
    }

    /// How many `weights` there are, and their share together.
    pub fn left_out(&self, weights: impl Iterator<Item = u128>) -> LeftOut {
        let (count, sum) = weights
            .fold((0, 0u128), |(count, sum), weight| (count + 1, sum.saturating_add(weight)));
        LeftOut { count, share: self.share(sum) }
    }

    pub fn samples(&self, path: &RankedPath) -> Option<Samples> {
        let (_, sampling) = self.sampling.as_ref()?;
        Some(Samples {
            count: path.samples,
            share: sampling.share(path.samples),
            error: sampling.error(path.samples),
            per_run: sampling.per_run(path.samples, path.count),
        })
    }
}

fn chosen_event(program: &Program, query: &Query) -> Result<Option<(String, Sampling)>, NoSamples> {
    let mut events = Sampling::all(program);
    let asked = query.event.as_deref();
    let chosen = events.remove_entry(asked.unwrap_or("time"));
    match (chosen, asked) {
        (Some(chosen), _) => Ok(Some(chosen)),
        (None, Some(asked)) if !events.is_empty() => {
            Err(NoSamples::OfEvent { asked: asked.into(), known: events.into_keys().collect() })
        }
        _ if events.is_empty() && (asked.is_some() || query.sort == Sort::Time) => {
            Err(NoSamples::AtAll)
        }
        _ => Ok(events.pop_first()),
    }
}
