//! Compares two profiles path by path. `docs/guides/diff.md` says how paths are matched.

mod align;
mod change;
mod edits;
mod pair;
mod signature;

use std::collections::BTreeMap;

use pathprof_profile::program::{Function, Program};
use pathprof_profile::sampling::Sampling;
use pathprof_profile::weight::Weight;

pub use self::change::Change;
pub use self::edits::{Edit, OutsideCalls};
use crate::select::FunctionFilter;

/// Something known of both profiles: the old one's, then the new one's.
pub type Both<T> = [T; 2];

pub struct Diff<'a> {
    pub weight: &'a Weight,
    pub totals: Both<Totals<'a>>,
    /// Whether only some functions were asked for.
    pub is_filtered: bool,
    /// All the paths of those functions.
    whole: Both<Side<'a>>,
    /// The functions that ran and whose code differs, the largest change of weight first.
    pub edited: Vec<(Edit, FunctionRow<'a>)>,
    pub outside_calls: Vec<OutsideCalls>,
    /// Every path that ran in either profile, the largest change of share first.
    pub paths: Vec<PathRow<'a>>,
    /// The functions whose share changed or that have an unmatched path, in the same order.
    pub functions: Vec<FunctionRow<'a>>,
}

/// All the paths of one source function, which can be compared even when its paths cannot.
pub struct FunctionRow<'a> {
    pub function: &'a Function,
    pub sides: Both<Side<'a>>,
}

pub struct Totals<'a> {
    pub program: &'a Program,
    pub paths: u64,
    pub count: u128,
    pub cost: u128,
    events: BTreeMap<String, Sampling>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Status {
    Changed,
    /// The old build has this path, but it did not run there.
    Appeared,
    Vanished,
    /// The other build has no such path, or it cannot be told whether it has.
    Unmatched,
    Unchanged,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mismatch {
    NoSuchFunction,
    NoSuchRoute,
    NoDebugInfo,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MatchedBy {
    Number,
    Decisions,
}

pub struct PathRow<'a> {
    pub status: Status,
    pub matching: Result<MatchedBy, Mismatch>,
    pub sides: Both<Side<'a>>,
}

/// What one profile says of a row.
#[derive(Clone, Default)]
pub struct Side<'a> {
    /// By function and number, the most run first. The optimiser can copy one route many times.
    pub paths: Vec<(&'a Function, u64)>,
    pub count: u128,
    pub samples: BTreeMap<&'a str, u64>,
    pub cost: u128,
    /// Of the whole program's weight.
    pub share: f64,
    /// Half the width of the share's 95% interval, if it comes from samples.
    pub error: Option<f64>,
}

/// Every compiled copy of one source function, in each profile.
type Copies<'a> = Both<Vec<&'a Function>>;

/// Paths that stand for the same route, and how that is known.
struct Match<'a> {
    matching: Result<MatchedBy, Mismatch>,
    paths: Both<Vec<(&'a Function, u64)>>,
}

impl<'a> Diff<'a> {
    /// A share has changed if it moved by at least `threshold`, which is itself a share of 1.
    pub fn of(
        programs: Both<&'a Program>,
        filter: &FunctionFilter,
        weight: &'a Weight,
        threshold: f64,
    ) -> Self {
        let totals = programs.map(Totals::of);
        let sides =
            |[old, new]: Both<_>| [totals[0].side(old, weight), totals[1].side(new, weight)];
        let (mut rows, mut functions, mut edited) = (Vec::new(), Vec::new(), Vec::new());
        let mut selected = Both::<Vec<_>>::default();
        for copies in pair::namesakes(programs) {
            let mut newest_first = copies.iter().rev().flatten();
            let Some(&function) = newest_first.find(|function| filter.matches(function)) else {
                continue;
            };
            let mut any_unmatched = false;
            for Match { matching, paths } in pair::paths(&copies) {
                let sides = sides(paths);
                any_unmatched |= matching.is_err();
                rows.push(PathRow { status: status(matching, &sides, threshold), matching, sides });
            }
            let paths = copies.each_ref().map(|side| every_path(side));
            selected.iter_mut().zip(&paths).for_each(|(all, paths)| all.extend(paths));
            let sides = sides(paths);
            edited.extend(
                edits::of(&copies)
                    .map(|edit| (edit, FunctionRow { function, sides: sides.clone() })),
            );
            if any_unmatched || has_moved(&sides, threshold) {
                functions.push(FunctionRow { function, sides });
            }
        }
        let larger_first = |a, b| f64::total_cmp(&f64::abs(b), &f64::abs(a));
        rows.sort_by(|a, b| larger_first(change(&a.sides), change(&b.sides)));
        functions.sort_by(|a, b| larger_first(change(&a.sides), change(&b.sides)));
        let (is_filtered, whole) = (!filter.is_empty(), sides(selected));
        let outside_calls = edits::outside_calls(programs, filter);
        let mut diff = Self {
            weight,
            totals,
            is_filtered,
            whole,
            edited: Vec::new(),
            outside_calls,
            paths: rows,
            functions,
        };
        let size =
            |row: &FunctionRow| diff.change(&row.sides, weight).map_or(0.0, |it| it.new - it.old);
        edited.sort_by(|(_, a), (_, b)| larger_first(size(a), size(b)));
        diff.edited = edited;
        diff
    }

    /// `None` for an event that one profile has no samples of.
    pub fn change(&self, sides: &Both<Side>, weight: &Weight) -> Option<Change> {
        let Weight::Event(event) = weight else {
            let of = |side: &Side| if *weight == Weight::Count { side.count } else { side.cost };
            return Some(Change::exact(sides.each_ref().map(of)));
        };
        let [old, new] = [0, 1].map(|side| {
            let samples = sides[side].samples.get(event.as_str()).copied().unwrap_or(0);
            Some((samples, self.totals[side].events.get(event)?.period))
        });
        Some(Change::sampled([old?, new?]))
    }

    /// The change in the total of the functions that were asked for.
    pub fn total(&self, weight: &Weight) -> Option<Change> {
        match weight {
            // The whole program's samples include those that are on no path.
            Weight::Event(event) if !self.is_filtered => {
                let [old, new] = self.totals.each_ref().map(|it| it.events.get(event));
                Some(Change::sampled([old?, new?].map(|it| (it.total(), it.period))))
            }
            _ => self.change(&self.whole, weight),
        }
    }

    /// The events that both profiles have samples of.
    pub fn events(&self) -> impl Iterator<Item = Weight> {
        let [old, new] = &self.totals;
        old.events
            .keys()
            .filter(|event| new.events.contains_key(*event))
            .cloned()
            .map(Weight::Event)
    }

    pub fn paths_that(&self, status: Status) -> impl Iterator<Item = &PathRow<'a>> {
        self.paths.iter().filter(move |row| row.status == status)
    }

    /// The share of each profile that could not be matched.
    pub fn unmatched_shares(&self) -> Both<f64> {
        let rows = || self.paths_that(Status::Unmatched);
        [0, 1].map(|side| rows().fold(0.0, |sum, row| sum + row.sides[side].share))
    }
}

fn every_path<'a>(functions: &[&'a Function]) -> Vec<(&'a Function, u64)> {
    let paths = |&function: &&'a Function| function.paths.keys().map(move |&path| (function, path));
    functions.iter().flat_map(paths).collect()
}

/// The new share less the old.
pub fn change([old, new]: &Both<Side>) -> f64 {
    new.share - old.share
}

fn has_moved(sides: &Both<Side>, threshold: f64) -> bool {
    let [old_error, new_error] = sides.each_ref().map(|side| side.error.unwrap_or(0.0));
    // Equal shares of different totals can differ in their last bits.
    let noise = old_error.hypot(new_error) + 4.0 * f64::EPSILON;
    let moved = change(sides).abs();
    moved >= threshold && moved > noise
}

fn status(matching: Result<MatchedBy, Mismatch>, sides: &Both<Side>, threshold: f64) -> Status {
    match matching {
        Err(_) => Status::Unmatched,
        Ok(_) if sides[0].paths.is_empty() => Status::Appeared,
        Ok(_) if sides[1].paths.is_empty() => Status::Vanished,
        Ok(_) if has_moved(sides, threshold) => Status::Changed,
        Ok(_) => Status::Unchanged,
    }
}

impl<'a> PathRow<'a> {
    /// The path that stands for the row: the new build's, if it ran there.
    pub fn example(&self) -> (&'a Function, u64) {
        let [old, new] = &self.sides;
        *new.paths.first().or(old.paths.first()).expect("a row has a path that ran")
    }
}

impl FunctionRow<'_> {
    /// How much its cost grew, as a share of the old cost, if it ran in both profiles.
    pub fn growth(&self) -> Option<f64> {
        let [old, new] = self.sides.each_ref().map(|side| side.cost);
        (old != 0 && new != 0).then(|| new as f64 / old as f64 - 1.0)
    }
}

impl<'a> Totals<'a> {
    fn of(program: &'a Program) -> Self {
        let paths = program.functions.iter().map(|function| function.paths.len() as u64).sum();
        Self {
            program,
            paths,
            count: program.runs(),
            cost: program.cost(),
            events: Sampling::all(program),
        }
    }

    fn side(&self, mut paths: Vec<(&'a Function, u64)>, weight: &Weight) -> Side<'a> {
        paths.sort_by_key(|(function, path)| std::cmp::Reverse(function.paths[path].count));
        let mut side = Side::default();
        for &(function, path) in &paths {
            let tally = &function.paths[&path];
            for (event, &samples) in &tally.samples {
                let sum = side.samples.entry(event).or_default();
                *sum = sum.saturating_add(samples);
            }
            side.count += u128::from(tally.count);
            let instructions = function.instructions_of(path);
            side.cost += u128::from(instructions) * u128::from(tally.count);
        }
        let ratio = |part: u128, whole: u128| part as f64 / whole.max(1) as f64;
        side.share = match (weight, self.events.get(weight.name())) {
            (Weight::Event(event), Some(sampling)) => {
                let samples = side.samples.get(event.as_str()).copied().unwrap_or(0);
                side.error = Some(sampling.error(samples));
                sampling.share(samples)
            }
            (Weight::Count, _) => ratio(side.count, self.count),
            _ => ratio(side.cost, self.cost),
        };
        Side { paths, ..side }
    }
}
