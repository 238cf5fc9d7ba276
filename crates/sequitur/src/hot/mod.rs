//! Finds minimal hot substrings (Larus, "Whole Program Paths", PLDI 1999) on the grammar.
//!
//! A string's cost is its frequency, overlapping occurrences included, times the sum of its
//! terminals' costs. It is hot if its length is in range and its cost is high enough, and minimal
//! if no prefix of it is hot.
//!
//! Each round counts, exactly, the extensions of the strings in a trie. Those that are not hot but
//! might lead to a hot string join the trie, until none does. Seeding the trie from a sample makes
//! one round enough for most grammars.

mod census;
mod guess;
mod shifts;
mod trie;

use crate::Grammar;
pub use shifts::{group_shifted_copies, period};
use trie::ROOT;

#[derive(Clone, Copy, Debug)]
pub struct Query {
    pub min_length: usize,
    /// At least 1.
    pub max_length: usize,
    pub min_cost: u128,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Substring {
    pub terminals: Vec<u32>,
    pub frequency: u64,
    /// The sequence in which it first occurs, and where in that.
    pub first: (usize, u64),
}

/// The minimal hot substrings in lexical order. `costs` has an entry for every terminal.
pub fn find(grammar: &Grammar, costs: &[u32], query: Query) -> Vec<Substring> {
    let search = Search::new(grammar, costs, query);
    let usage = census::Usage::of(grammar);
    let mut sequence_starts = vec![0];
    for sequence in 0..grammar.sequence_count() {
        sequence_starts.push(sequence_starts[sequence] + grammar.sequence_length(sequence));
    }
    let mut trie = guess::likely_prefixes(grammar, &search);
    loop {
        let extensions = census::take(grammar, &usage, &trie);
        let mut found = Vec::new();
        let mut open = vec![(ROOT, 0)];
        while let Some((node, cost)) = open.pop() {
            let length = trie.length(node) + 1;
            for extension in &extensions[node as usize] {
                let cost = cost + search.cost_of(extension.last);
                if search.is_hot(length, cost, extension.frequency) {
                    found.push((node, *extension));
                } else if search.may_become_hot(length, cost, extension.frequency) {
                    match trie.child(node, extension.last) {
                        Some(child) => open.push((child, cost)),
                        None => drop(trie.add(node, extension.last)),
                    }
                }
            }
        }
        if trie.prefixes.len() > extensions.len() {
            continue;
        }
        let spell = |(node, extension): (u32, census::Extension)| {
            let mut terminals = trie.spell(node);
            let start = extension.first_end - terminals.len() as u64;
            let sequence = sequence_starts.partition_point(|&other| other <= start) - 1;
            terminals.push(extension.last);
            let first = (sequence, start - sequence_starts[sequence]);
            Substring { terminals, frequency: extension.frequency, first }
        };
        let mut found: Vec<_> = found.into_iter().map(spell).collect();
        found.sort_unstable();
        return found;
    }
}

struct Search<'a> {
    query: Query,
    costs: &'a [u32],
    /// Frequency and cost of each terminal that costs more than all commoner ones, commonest first.
    /// A string holds no terminal that is rarer than itself.
    dearest: Vec<(u64, u64)>,
}

impl<'a> Search<'a> {
    fn new(grammar: &Grammar, costs: &'a [u32], query: Query) -> Self {
        let frequencies = grammar.terminal_frequencies(costs.len()).into_iter();
        let mut dearest: Vec<_> =
            frequencies.zip(costs.iter().map(|&cost| u64::from(cost))).collect();
        dearest.retain(|&(frequency, _)| frequency > 0);
        dearest.sort_unstable_by(|a, b| b.cmp(a));
        dearest.dedup_by(|rarer, kept| rarer.1 <= kept.1);
        Self { query, costs, dearest }
    }

    fn cost_of(&self, terminal: u32) -> u64 {
        u64::from(self.costs[terminal as usize])
    }

    fn is_hot(&self, length: usize, cost: u64, frequency: u64) -> bool {
        length >= self.query.min_length
            && u128::from(cost) * u128::from(frequency) >= self.query.min_cost
    }

    /// Whether a longer string that starts with this one could be hot.
    fn may_become_hot(&self, length: usize, cost: u64, frequency: u64) -> bool {
        let room = (self.query.max_length - length) as u128;
        room > 0
            && self.dearest.iter().any(|&(most, each)| {
                let longest = u128::from(cost) + room * u128::from(each);
                longest.saturating_mul(u128::from(frequency.min(most))) >= self.query.min_cost
            })
    }

    /// No rarer string is hot. `None` if no string is.
    fn least_hot_frequency(&self) -> Option<u64> {
        let needed = |&(most, each): &(u64, u64)| {
            let longest = self.query.max_length as u128 * u128::from(each);
            let needed = self.query.min_cost.div_ceil(longest.max(1));
            u64::try_from(needed).ok().filter(|&needed| needed <= most)
        };
        self.dearest.iter().filter_map(needed).min()
    }
}
