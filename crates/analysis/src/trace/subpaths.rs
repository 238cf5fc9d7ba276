//! Minimal hot subpaths (Larus, 1999): the shortest sequences of paths whose cost passes a limit.

use std::cmp::Reverse;

use pathprof_paths::EndKind;
use pathprof_profile::program::Function;
use pathprof_sequitur::Cursor;
use pathprof_sequitur::hot::{self, Query, Substring};

use super::Recording;
use super::activations::{self, Activation};
use crate::select::FunctionFilter;

/// Entries are not part of a subpath's length, and a deep recursion can have any number in a row.
const MOST_EVENTS_NESTED: usize = 1 << 20;

#[derive(Clone, Copy)]
pub enum MinCost {
    Instructions(u128),
    /// Of the cost of the functions that were asked for, from 0 to 1.
    Share(f64),
}

pub struct Search {
    pub min_length: usize,
    pub max_length: usize,
    pub min_cost: MinCost,
    pub keep_shifted_copies: bool,
    pub top: usize,
    /// Only the subpaths that hold a path of a matching function.
    pub functions: FunctionFilter,
}

pub struct HotSubpaths<'a> {
    pub recording: &'a Recording,
    pub query: Query,
    pub total_cost: u128,
    /// How many there were before the list was cut to [`Search::top`].
    pub found: usize,
    pub subpaths: Vec<Subpath>,
}

pub struct Subpath {
    /// Its paths, in the order in which they end.
    pub terminals: Vec<u32>,
    pub frequency: u64,
    /// Of one occurrence.
    pub instructions: u64,
    pub cost: u128,
    /// After how many paths it repeats itself. This is its length if it never does.
    pub period: usize,
    /// Of the trace's cost, with no instruction counted twice.
    pub share: f64,
    /// How many other subpaths are the same cycle, entered elsewhere.
    pub shifted_copies: usize,
    /// The thread and the position of its first occurrence.
    pub first: (usize, u64),
    /// The outermost calls of that occurrence.
    pub activations: Vec<Activation>,
}

impl<'a> HotSubpaths<'a> {
    pub fn find(recording: &'a Recording, search: &Search) -> Self {
        let paths = recording.paths();
        let grammar = paths.to_grammar();
        let costs = Costs::of(recording);
        let frequencies = grammar.terminal_frequencies(costs.0.len());
        let cost = |(&runs, &each): (&u64, &u32)| u128::from(runs) * u128::from(each);
        let total_cost: u128 = frequencies.iter().zip(&costs.0).map(cost).sum();
        let wanted = recording.program.functions.iter().filter(|it| search.functions.matches(it));
        let wanted_cost =
            if search.functions.is_empty() { total_cost } else { wanted.map(Function::cost).sum() };
        let min_cost = match search.min_cost {
            MinCost::Instructions(cost) => cost,
            MinCost::Share(share) => (share * wanted_cost as f64).ceil() as u128,
        };
        let query =
            Query { min_length: search.min_length, max_length: search.max_length, min_cost };
        let mut found = hot::find(&grammar, &costs.0, query);
        let is_wanted = Vec::from_iter(
            recording.program.functions.iter().map(|it| search.functions.matches(it)),
        );
        found.retain(|it| {
            it.terminals.iter().any(|&path| is_wanted[recording.function_index(path)])
        });
        let groups = if search.keep_shifted_copies {
            (0..found.len()).map(|index| vec![index]).collect()
        } else {
            hot::group_shifted_copies(&found)
        };
        let mut chosen = Vec::from_iter(groups.iter().filter_map(|group| {
            let copies = group.iter().map(|&index| &found[index]);
            Some((clearest(copies, recording, &costs)?, group.len() - 1))
        }));
        chosen.sort_by_cached_key(|(copy, _)| (Reverse(costs.covered(copy)), copy.first));

        let listed = &chosen[..chosen.len().min(search.top)];
        let starts = paths.seek(&Vec::from_iter(listed.iter().map(|(copy, _)| copy.first)));
        let subpaths =
            listed.iter().zip(starts).map(|(&(copy, shifted_copies), (position, at))| {
                let instructions = costs.sum(&copy.terminals);
                Subpath {
                    terminals: copy.terminals.clone(),
                    frequency: copy.frequency,
                    instructions,
                    cost: u128::from(copy.frequency) * u128::from(instructions),
                    period: hot::period(&copy.terminals),
                    share: costs.covered(copy) as f64 / total_cost.max(1) as f64,
                    shifted_copies,
                    first: (copy.first.0, position),
                    activations: activations_from(at, copy.terminals.len(), recording),
                }
            });
        Self { recording, query, total_cost, found: chosen.len(), subpaths: subpaths.collect() }
    }
}

/// Of a cycle's shifted copies that cover nearly the most, the one that reads best.
fn clearest<'s>(
    copies: impl Iterator<Item = &'s Substring> + Clone,
    recording: &Recording,
    costs: &Costs,
) -> Option<&'s Substring> {
    let most = copies.clone().map(|copy| costs.covered(copy)).max()?;
    // A copy that ends with a loop's turn holds the calls of that turn and no stray one, and
    // the first to occur starts where the cycle is entered.
    copies.filter(|copy| costs.covered(copy) >= most - most / 10).min_by_key(|copy| {
        let last = copy.terminals.last().and_then(|&last| recording.path(last));
        (last.is_none_or(|path| path.end != EndKind::BackEdge), copy.first)
    })
}

fn activations_from(start: Cursor, mut paths: usize, recording: &Recording) -> Vec<Activation> {
    let events = start.take(MOST_EVENTS_NESTED).take_while(|&terminal| {
        let is_within = paths > 0;
        paths -= usize::from(is_within && recording.number(terminal).is_some());
        is_within
    });
    activations::rebuild(recording, events)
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

    /// The least that a subpath's occurrences cost with no instruction counted twice. They may
    /// overlap, but they start at least a period apart.
    fn covered(&self, subpath: &Substring) -> u128 {
        let period = &subpath.terminals[..hot::period(&subpath.terminals)];
        u128::from(subpath.frequency) * u128::from(self.sum(period))
    }
}
