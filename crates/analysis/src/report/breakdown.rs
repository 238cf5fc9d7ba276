//! The program's cost and samples, summed by function, inlined function, file, line or loop.

use std::collections::BTreeMap;
use std::path::PathBuf;

use pathprof_profile::flow::Flow;
use pathprof_profile::map::LocationId;
use pathprof_profile::program::{Function, Program};
use pathprof_profile::short_name::short_name;
use rustc_hash::FxHashMap;

use super::ranking::Ranking;
use super::{LeftOut, Query, Samples, Sort, Unit, UserCalls};
use crate::route::{InlineFrame, Library, Places, Router};
use crate::select::Selector;
use crate::{line_cost, source};

pub struct Breakdown {
    pub unit: Unit,
    /// Hottest first.
    pub rows: Vec<Row>,
    pub left_out: LeftOut,
    /// The share of the selected code that no row can hold, as it is in no loop.
    pub share_outside: f64,
}

#[derive(Default)]
pub struct Row {
    /// Of the source function, or of the file.
    pub name: String,
    /// A line of 0 is code that has none.
    pub at: Option<InlineFrame>,
    /// For a compiled function of the standard library, the user's code that it mostly works for.
    pub user_code: Option<InlineFrame>,
    pub cost: u128,
    /// By the measure that is sorted on.
    pub share: f64,
    pub samples: Option<Samples>,
    pub trips: Option<Trips>,
    /// A path's samples are divided among its blocks, so this need not be whole.
    sampled: f64,
}

#[derive(Clone, Copy, Default)]
pub struct Trips {
    pub entries: u128,
    /// Runs of the loop's head.
    pub iterations: u128,
    pub is_vectorized: bool,
    pub is_unrolled: bool,
}

impl Trips {
    pub fn per_entry(&self) -> Option<f64> {
        (self.entries > 0).then(|| self.iterations as f64 / self.entries as f64)
    }
}

/// Code with one key shares a row, whichever functions it was inlined into.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    file: PathBuf,
    line: u32,
    column: u32,
    name: String,
    /// Turns of a vectorised or unrolled loop do not add up with those of its plain copy.
    transformed: (bool, bool),
    /// The function and block, where the source cannot tell rows apart.
    compiled: Option<(usize, Option<u32>)>,
}

impl Breakdown {
    pub(super) fn of(
        program: &Program,
        query: &Query,
        ranking: &Ranking,
        user_calls: UserCalls,
        unit: Unit,
    ) -> Self {
        let event = ranking.sampling.as_ref().map(|(event, _)| event.as_str());
        let mut selector = Selector::new(&query.functions);
        let mut rows: BTreeMap<Option<Key>, Row> = BTreeMap::new();
        for index in ranking.functions.iter().map(|ranked| ranked.function) {
            let function = &program.functions[index];
            let (router, flow) = (Router::new(function, query.library), Flow::of(function));
            let loops = if unit == Unit::Loop { router.loops.innermost() } else { Vec::new() };
            let is_whole = query.functions.matches(function);
            let mut sums: FxHashMap<(Option<u32>, Option<LocationId>), (u128, f64)> =
                FxHashMap::default();
            for (block, location, cost, samples) in amounts(function, &flow, event) {
                if is_whole || location.is_some_and(|at| selector.covers(function, at)) {
                    let part = match unit {
                        Unit::Function => (None, None),
                        Unit::Loop => (loops[block], None),
                        _ => (None, location),
                    };
                    let sum = sums.entry(part).or_default();
                    *sum = (sum.0.saturating_add(cost), sum.1 + samples);
                }
            }
            let mut sums = Vec::from_iter(sums);
            sums.sort_by_key(|(part, _)| *part);
            // What a library function does, apart from the user's code in it, is its callers' work.
            let scope = function.map().scope.map(|scope| router.places.origin(scope));
            let is_folded =
                query.library == Library::Folded && scope.is_some_and(|it| it.is_library);
            let mut calls = if is_folded { user_calls(index) } else { Vec::new() };
            let user_code = (is_folded && unit == Unit::Function).then(|| {
                let hottest = function.paths.iter().max_by_key(|(id, it)| {
                    u128::from(it.count) * u128::from(function.instructions_of(**id))
                });
                let site = hottest.and_then(|(&id, _)| router.site(&function.decode(id)));
                let caller = std::mem::take(&mut calls).into_iter().next().and_then(|it| it.1.at);
                site.filter(|it| !it.origin.is_library).or(caller)
            });
            for ((head, location), (mut cost, mut samples)) in sums {
                let place = head
                    .map(|head| router.loop_at(head))
                    .or(location.map(|at| router.places.get(at)));
                let mut at = place.and_then(|mut place| place.frames.pop());
                let (mut owner, trips) = (index, head.map(|head| trips(&router, &flow, head)));
                let mut add = |owner: usize, at, cost: u128, samples: f64| {
                    let (key, new) =
                        describe(&program.functions[owner], (index, head), unit, at, trips);
                    let key = Some(key).filter(|_| unit != Unit::Loop || head.is_some());
                    let row = rows
                        .entry(key)
                        .or_insert(Row { user_code: user_code.clone().flatten(), ..new });
                    (row.cost, row.sampled) =
                        (row.cost.saturating_add(cost), row.sampled + samples);
                    if let Some((sum, trips)) = row.trips.as_mut().zip(trips) {
                        sum.entries += trips.entries;
                        sum.iterations += trips.iterations;
                    }
                };
                let is_library = at.as_ref().is_none_or(|at| at.origin.is_library);
                if let Some(((main, call), others)) = calls.split_first().filter(|_| is_library) {
                    // Trip counts cannot be divided, so a loop goes whole to its main caller.
                    let whole = (cost as f64, samples);
                    for (caller, call) in others.iter().filter(|_| unit != Unit::Loop) {
                        let part =
                            (((whole.0 * call.share) as u128).min(cost), whole.1 * call.share);
                        add(*caller, call.at.clone(), part.0, part.1);
                        (cost, samples) = (cost - part.0, samples - part.1);
                    }
                    (owner, at) = (*main, call.at.clone());
                }
                add(owner, at, cost, samples);
            }
        }
        for row in rows.values_mut() {
            let weight = if query.sort == Sort::Time { row.sampled } else { row.cost as f64 };
            row.share = weight * ranking.share(1);
            row.samples = ranking.samples(row.sampled.round() as u64, 0);
        }
        let share_outside = rows.remove(&None).map_or(0.0, |row| row.share);
        let mut rows = Vec::from_iter(rows.into_values());
        rows.sort_by(|one, other| {
            other.share.total_cmp(&one.share).then(other.cost.cmp(&one.cost))
        });
        let rest = rows.split_off(query.top.min(rows.len()));
        let share = rest.iter().fold(0.0, |sum, row| sum + row.share);
        Self { unit, rows, left_out: LeftOut { count: rest.len() as u64, share }, share_outside }
    }
}

/// The cost and samples at each location of each block that ran.
fn amounts(
    function: &Function,
    flow: &Flow,
    event: Option<&str>,
) -> Vec<(usize, Option<LocationId>, u128, f64)> {
    /// Samples are divided in parts of this size, so that rounding favours no line.
    const PARTS: u64 = 1 << 16;
    let mut amounts = Vec::new();
    for ((index, block), &runs) in function.map().blocks.iter().enumerate().zip(&flow.blocks) {
        let parts = line_cost::of_block(block).filter(|_| runs > 0);
        amounts
            .extend(parts.map(|(at, size)| (index, at, u128::from(runs) * u128::from(size), 0.0)));
    }
    for (&number, tally) in &function.paths {
        let Some((event, samples)) = event.and_then(|it| tally.samples.get_key_value(it)) else {
            continue;
        };
        let parts = line_cost::spread(
            function,
            &function.decode(number),
            tally,
            event,
            samples.saturating_mul(PARTS),
        );
        amounts.extend(
            parts
                .into_iter()
                .map(|(block, at, part)| (block as usize, at, 0, part as f64 / PARTS as f64)),
        );
    }
    amounts
}

fn trips(router: &Router, flow: &Flow, head: u32) -> Trips {
    Trips {
        entries: router.loops.preheaders(head).map(|from| u128::from(flow.edge(from, head))).sum(),
        iterations: flow.blocks[head as usize].into(),
        is_vectorized: router.block(head).vectorized,
        is_unrolled: router.block(head).unrolled,
    }
}

/// The empty row for some code of `function`. `compiled` is the index of the function that holds
/// the code, and the head of its loop.
fn describe(
    function: &Function,
    compiled: (usize, Option<u32>),
    unit: Unit,
    exact: Option<InlineFrame>,
    trips: Option<Trips>,
) -> (Key, Row) {
    let trips = trips.map(|trips| Trips { entries: 0, iterations: 0, ..trips });
    let has_line = exact.as_ref().is_some_and(|frame| frame.line > 0);
    let scope = function.map().scope;
    let own = scope.map(|scope| Places::new(&function.module, Library::Shown).origin(scope));
    let mut at = exact.or(own.map(|origin| InlineFrame { origin, line: 0, column: 0 }));
    let name = match &at {
        Some(frame) if unit == Unit::File => frame.origin.file_name(),
        None if unit == Unit::File => "(no debug info)".to_owned(),
        // Line tables name a function without its class, but the symbol has both.
        Some(frame) if unit != Unit::Function && Some(frame.origin.scope) != scope => {
            frame.origin.name().to_owned()
        }
        _ => short_name(&function.name),
    };
    let mut key = Key::default();
    if let Some(frame) = &mut at {
        match unit {
            Unit::Function | Unit::Inlined => frame.line = frame.origin.function_line,
            Unit::File => frame.line = 0,
            Unit::Line => {}
            Unit::Loop => key.column = frame.column,
        }
        (key.file, key.line) = (source::built_path(&frame.origin.file), frame.line);
    }
    match unit {
        Unit::File => {}
        Unit::Line if has_line => {}
        Unit::Loop if has_line => {
            key.transformed =
                trips.map(|it| (it.is_vectorized, it.is_unrolled)).unwrap_or_default();
        }
        Unit::Inlined | Unit::Line if at.is_some() => {
            key.name.extend(at.as_ref().map(|at| at.origin.name()))
        }
        _ => key.compiled = Some(compiled),
    }
    (key, Row { name, at, trips, ..Row::default() })
}
