//! Orders the paths and functions of the whole program. This is all that touches every path.

use std::cmp::Reverse;

use pathprof_profile::counts::Tally;
use pathprof_profile::program::{Function, Program};
use pathprof_profile::sampling::Sampling;

use super::{LeftOut, NoSamples, Query, Samples, Sort, Totals};
use crate::select::Selector;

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
        let mut selector = Selector::new(&query.functions);
        let has_path = |function: &Function| {
            query.path.as_ref().is_none_or(|path| path.function.matches(function))
        };
        let number = query.path.as_ref().map(|path| path.number);
        let unexecuted = number.filter(|number| {
            let ran = |f: &Function| {
                f.paths.contains_key(number) && has_path(f) && query.functions.matches(f)
            };
            !program.functions.iter().any(ran)
        });
        let no_runs = Tally::default();
        for (index, function) in program.functions.iter().enumerate() {
            if function.paths.is_empty() && unexecuted.is_none() {
                continue;
            }
            let is_whole = has_path(function) && query.functions.matches(function);
            let inlined = (!is_whole && number.is_none()).then(|| selector.blocks(function));
            let inlined = inlined.filter(|blocks| blocks.contains(&true));
            let is_wanted = |id| match &inlined {
                Some(blocks) => {
                    function.decode(id).blocks.iter().any(|&block| blocks[block as usize])
                }
                None => is_whole && number.is_none_or(|number| number == id),
            };
            let unexecuted = unexecuted.filter(|&id| is_whole && id < function.possible_paths());
            let ran = function.paths.iter().map(|(&id, tally)| (id, tally));
            let mut sum = RankedFunction { function: index, weight: 0, cost: 0 };
            let paths_before = paths.len();
            for (id, tally) in ran.chain(unexecuted.map(|id| (id, &no_runs))) {
                let samples =
                    event.and_then(|event| tally.samples.get(event)).copied().unwrap_or(0);
                let (count, instructions) = (tally.count, function.instructions_of(id));
                let weight = match query.sort {
                    Sort::Cost => u128::from(count) * u128::from(instructions),
                    Sort::Count => count.into(),
                    Sort::Time => samples.into(),
                };
                let ranked =
                    RankedPath { function: index, id, count, instructions, samples, weight };
                sum.weight = sum.weight.saturating_add(ranked.weight);
                sum.cost = sum.cost.saturating_add(ranked.cost());
                paths.extend(is_wanted(id).then_some(ranked));
            }
            totals.functions_ran += u64::from(!function.paths.is_empty());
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

    /// What `count` samples in some code that ran `runs` times say.
    pub fn samples(&self, count: u64, runs: u64) -> Option<Samples> {
        let (_, sampling) = self.sampling.as_ref()?;
        let (share, error) = (sampling.share(count), sampling.error(count));
        Some(Samples { count, share, error, per_run: sampling.per_run(count, runs) })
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
