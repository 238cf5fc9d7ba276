//! `wpp hot`: the sequences of paths that cost most. These types are its JSON schema.

mod collage;
pub mod html;
mod nesting;
pub mod text;

use std::cmp::Reverse;

use pathprof_paths::EndKind;
use pathprof_sequitur::Cursor;
use pathprof_sequitur::hot::{self, Query, Substring};
use serde::Serialize;

use super::{PathJson, Recording};
use collage::Studio;
use pathprof_analysis::source::Sources;
use pathprof_profile::program::Incomplete;
use pathprof_render::drawing::Drawing;

/// Entries are not part of a subpath's length, and a deep recursion can have any number in a row.
const MOST_EVENTS_NESTED: usize = 1 << 20;

#[derive(Clone, Copy)]
pub enum MinCost {
    Instructions(u128),
    /// Of the cost of the whole trace, from 0 to 1.
    Share(f64),
}

pub struct Search {
    pub min_length: usize,
    pub max_length: usize,
    pub min_cost: MinCost,
    pub keep_shifted_copies: bool,
    pub top: usize,
}

#[derive(Serialize)]
pub struct HotSubpaths<'a> {
    schema: u32,
    min_length: usize,
    max_length: usize,
    min_cost: u128,
    total_cost: u128,
    /// Before the list was cut to `--top`.
    found: usize,
    subpaths: Vec<Subpath<'a>>,
    incomplete: &'a [Incomplete],
}

#[derive(Serialize)]
struct Subpath<'a> {
    length: usize,
    frequency: u64,
    instructions: u64,
    cost: u128,
    period: usize,
    share: f64,
    shifted_copies: usize,
    first: Occurrence,
    /// In the order of their events.
    paths: Vec<PathJson<'a>>,
    /// In the order in which they begin.
    steps: Vec<Step>,
    /// The paths' names, with runs and cycles folded.
    #[serde(skip)]
    formula: String,
    #[serde(skip)]
    drawing: Drawing,
}

#[derive(Serialize)]
struct Occurrence {
    thread: usize,
    position: u64,
}

#[derive(Serialize)]
struct Step {
    /// An index into `paths`.
    path: usize,
    /// How many calls deep it is.
    depth: usize,
    /// Where its function was called, if the calling path is in the subpath.
    call_line: Option<u32>,
    file: Option<String>,
    line: Option<u32>,
    route: String,
}

impl<'a> HotSubpaths<'a> {
    pub fn find(recording: &'a Recording, sources: &'a Sources, search: &Search) -> Self {
        let paths = recording.paths();
        let grammar = paths.to_grammar();
        let costs = Costs::of(recording);
        let frequencies = grammar.terminal_frequencies(costs.0.len());
        let total_cost: u128 = frequencies
            .iter()
            .zip(&costs.0)
            .map(|(&n, &cost)| u128::from(n) * u128::from(cost))
            .sum();
        let min_cost = match search.min_cost {
            MinCost::Instructions(cost) => cost,
            MinCost::Share(share) => (share * total_cost as f64).ceil() as u128,
        };
        let Search { min_length, max_length, .. } = *search;
        let found = hot::find(&grammar, &costs.0, Query { min_length, max_length, min_cost });
        let groups = if search.keep_shifted_copies {
            (0..found.len()).map(|index| vec![index]).collect()
        } else {
            hot::group_shifted_copies(&found)
        };
        // A copy that ends with a loop's turn holds the calls of that turn and no stray one, and
        // the first to occur starts where the cycle is entered.
        let clarity = |copy: &&Substring| {
            let last = copy.terminals.last().and_then(|&last| recording.path(last));
            (last.is_none_or(|path| path.end != EndKind::BackEdge), copy.first)
        };
        let mut chosen: Vec<_> = groups
            .iter()
            .filter_map(|group| {
                let copies = group.iter().map(|&index| &found[index]);
                let most = copies.clone().map(|copy| costs.covered(copy)).max()?;
                let nearly_most = copies.filter(|copy| costs.covered(copy) >= most - most / 10);
                Some((nearly_most.min_by_key(clarity)?, group.len() - 1))
            })
            .collect();
        chosen.sort_by_cached_key(|(copy, _)| (Reverse(costs.covered(copy)), copy.first));
        let shown = &chosen[..chosen.len().min(search.top)];
        let starts = paths.seek(&shown.iter().map(|(copy, _)| copy.first).collect::<Vec<_>>());
        let studio = Studio::new(recording, sources);
        let mut describer = Describer { recording, costs, total_cost, studio };
        let describe = |(&(copy, copies), start)| describer.describe(copy, copies, start);
        Self {
            schema: 1,
            min_length,
            max_length,
            min_cost,
            total_cost,
            found: chosen.len(),
            subpaths: shown.iter().zip(starts).map(describe).collect(),
            incomplete: &recording.program.incomplete,
        }
    }
}

/// The instructions on each terminal's path.
struct Costs(Vec<u32>);

impl Costs {
    fn of(recording: &Recording) -> Self {
        let cost = |terminal| {
            let path = recording.path(terminal);
            let cost = path.map_or(0, |path| recording.function(terminal).instructions(&path));
            u32::try_from(cost).unwrap_or(u32::MAX)
        };
        Self((0..recording.trace.events.len() as u32).map(cost).collect())
    }

    fn sum(&self, terminals: &[u32]) -> u64 {
        terminals.iter().map(|&terminal| u64::from(self.0[terminal as usize])).sum()
    }

    /// The least that its occurrences cost with no instruction counted twice: they may overlap,
    /// but they start at least a period apart.
    fn covered(&self, found: &Substring) -> u128 {
        let period = &found.terminals[..hot::period(&found.terminals)];
        u128::from(found.frequency) * u128::from(self.sum(period))
    }
}

struct Describer<'a> {
    recording: &'a Recording,
    costs: Costs,
    total_cost: u128,
    studio: Studio<'a>,
}

impl<'a> Describer<'a> {
    fn describe(
        &mut self,
        found: &Substring,
        shifted_copies: usize,
        (position, cursor): (u64, Cursor),
    ) -> Subpath<'a> {
        let Substring { terminals, frequency, first: (thread, _) } = found;
        let mut paths_left = terminals.len();
        let events = cursor.take(MOST_EVENTS_NESTED).take_while(|&terminal| {
            let is_within = paths_left > 0;
            paths_left -= usize::from(is_within && self.recording.number(terminal).is_some());
            is_within
        });
        let (steps, drawing) = self.studio.draw(&nesting::rebuild(self.recording, events));
        let (instructions, period) = (self.costs.sum(terminals), hot::period(terminals));
        Subpath {
            length: terminals.len(),
            frequency: *frequency,
            instructions,
            cost: u128::from(*frequency) * u128::from(instructions),
            period,
            share: self.costs.covered(found) as f64 / self.total_cost.max(1) as f64,
            shifted_copies,
            first: Occurrence { thread: *thread, position },
            paths: terminals.iter().map(|&terminal| self.recording.json(terminal, true)).collect(),
            steps,
            formula: self.formula(terminals, period),
            drawing,
        }
    }

    /// Such as `(f#1 g#0×2)×2 f#1`.
    fn formula(&self, terminals: &[u32], period: usize) -> String {
        let spell = |terminals: &[u32]| {
            let runs = terminals.chunk_by(u32::eq).map(|run| match run.len() {
                1 => self.recording.label(run[0]),
                times => format!("{}×{times}", self.recording.label(run[0])),
            });
            runs.collect::<Vec<_>>().join(" ")
        };
        let cycles = terminals.len() / period;
        if period == 1 || cycles == 1 {
            return spell(terminals);
        }
        let (cycle, rest) = (spell(&terminals[..period]), spell(&terminals[cycles * period..]));
        format!("({cycle})×{cycles} {rest}").trim_end().to_owned()
    }
}
