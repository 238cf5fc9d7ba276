//! Counts every string that is one terminal longer than a string in a trie, on the grammar.
//!
//! The trie's automaton remembers at most `depth` terminals. So past a rule's first `depth`
//! terminals, its head, the automaton does the same wherever the rule is used. That part is run
//! once and weighted by the rule's frequency; the head is run again by each rule that uses it.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::trie::{ROOT, Trie};
use crate::{Grammar, Run};

/// A string in the trie followed by one more terminal.
#[derive(Clone, Copy)]
pub struct Extension {
    pub last: u32,
    pub frequency: u64,
    /// Where `last` stands in the first occurrence, counting through all the sequences.
    pub first_end: u64,
}

/// How often each rule is expanded, and where first.
pub struct Usage {
    frequencies: Vec<u64>,
    first_starts: Vec<u64>,
}

impl Usage {
    pub fn of(grammar: &Grammar) -> Self {
        let mut first_starts = vec![u64::MAX; grammar.rule_count()];
        let place = |first_starts: &mut [u64], runs: &[Run], mut at: u64| {
            for run in runs {
                if let Some(rule) = run.symbol.as_rule() {
                    first_starts[rule] = first_starts[rule].min(at);
                }
                at = at.saturating_add(grammar.length_of(run.symbol) * u64::from(run.count));
            }
            at
        };
        (0..grammar.sequence_count())
            .fold(0, |at, sequence| place(&mut first_starts, grammar.sequence(sequence), at));
        for rule in (0..grammar.rule_count()).rev() {
            let start = first_starts[rule];
            place(&mut first_starts, grammar.rule(rule), start);
        }
        Self { frequencies: grammar.rule_frequencies(), first_starts }
    }
}

/// For each string in the trie, its extensions that occur, by ascending terminal.
pub fn take(grammar: &Grammar, usage: &Usage, trie: &Trie) -> Vec<Vec<Extension>> {
    let mut census = Census {
        depth: trie.prefixes.iter().map(|prefix| prefix.length).max().unwrap_or(0),
        automaton: Automaton { trie, links: trie.suffix_links(), moves: FxHashMap::default() },
        heads: Vec::new(),
        rules: Vec::with_capacity(grammar.rule_count()),
    };
    for rule in 0..grammar.rule_count() {
        census.add_rule(grammar.rule(rule), usage.frequencies[rule], usage.first_starts[rule]);
    }
    let mut start = 0;
    for sequence in 0..grammar.sequence_count() {
        census.run(grammar.sequence(sequence), 0, 1, start);
        start += grammar.sequence_length(sequence);
    }
    census.automaton.into_extensions()
}

struct Census<'a> {
    depth: usize,
    automaton: Automaton<'a>,
    heads: Vec<u32>,
    rules: Vec<Summary>,
}

struct Summary {
    head: Range<usize>,
    length: u64,
    last_state: u32,
}

impl Census<'_> {
    fn add_rule(&mut self, body: &[Run], frequency: u64, first_start: u64) {
        let (last_state, length) = self.run(body, self.depth as u64, frequency, first_start);
        let first = body[0].symbol.as_rule().map(|rule| self.rules[rule].head.clone());
        let head = first.filter(|head| head.len() == self.depth).unwrap_or_else(|| {
            let start = self.heads.len();
            for symbol in body.iter().flat_map(|run| (0..run.count).map(|_| run.symbol)) {
                let room = start + self.depth - self.heads.len();
                match symbol.as_rule().map(|rule| &self.rules[rule].head) {
                    _ if room == 0 => break,
                    Some(head) => {
                        self.heads.extend_from_within(head.start..head.end.min(head.start + room));
                    }
                    None => self.heads.push(symbol.bits()),
                }
            }
            start..self.heads.len()
        });
        self.rules.push(Summary { head, length, last_state });
    }

    /// Counts all but the first `uncounted` terminals. Returns the last state and the length.
    fn run(&mut self, runs: &[Run], uncounted: u64, weight: u64, start: u64) -> (u32, u64) {
        let (mut state, mut offset) = (ROOT, 0);
        for run in runs {
            let terminal = [run.symbol.bits()];
            let rule = run.symbol.as_rule().map(|rule| &self.rules[rule]);
            let head = rule.map_or(&terminal[..], |rule| &self.heads[rule.head.clone()]);
            let length = rule.map_or(1, |rule| rule.length);
            let (run_start, mut left) = (offset, u64::from(run.count));
            while left > 0 {
                // Once the automaton remembers nothing but this run, all further copies are alike.
                let copies = if offset - run_start >= self.depth as u64 { left } else { 1 };
                for (at, &terminal) in (offset..).zip(head) {
                    let weight = if at < uncounted { 0 } else { weight * copies };
                    state = self.automaton.step(state, terminal, weight, start.saturating_add(at));
                }
                if let Some(rule) = rule.filter(|_| length > head.len() as u64) {
                    state = rule.last_state;
                }
                offset += copies * length;
                left -= copies;
            }
        }
        (state, offset)
    }
}

struct Automaton<'a> {
    trie: &'a Trie,
    links: Vec<u32>,
    /// By state in the high half and terminal in the low.
    moves: FxHashMap<u64, Move>,
}

struct Move {
    target: u32,
    frequency: u64,
    first_end: u64,
}

impl Automaton<'_> {
    fn step(&mut self, state: u32, terminal: u32, weight: u64, position: u64) -> u32 {
        let taken =
            self.moves.entry(u64::from(state) << 32 | u64::from(terminal)).or_insert_with(|| {
                let target = self.trie.step(&self.links, state, terminal);
                Move { target, frequency: 0, first_end: u64::MAX }
            });
        if weight > 0 {
            taken.frequency += weight;
            taken.first_end = taken.first_end.min(position);
        }
        taken.target
    }

    /// A move from a state is also an occurrence for each of that state's suffixes.
    fn into_extensions(self) -> Vec<Vec<Extension>> {
        let mut extensions = vec![Vec::new(); self.links.len()];
        for (key, Move { frequency, first_end, .. }) in self.moves {
            if frequency > 0 {
                let extension = Extension { last: key as u32, frequency, first_end };
                extensions[(key >> 32) as usize].push(extension);
            }
        }
        for node in self.trie.shortest_first().into_iter().rev() {
            let mut own = std::mem::take(&mut extensions[node as usize]);
            own.sort_unstable_by_key(|extension| (extension.last, extension.first_end));
            own.dedup_by(|later, kept| {
                let is_same = later.last == kept.last;
                kept.frequency += if is_same { later.frequency } else { 0 };
                is_same
            });
            if node != ROOT {
                extensions[self.links[node as usize] as usize].extend(&own);
            }
            extensions[node as usize] = own;
        }
        extensions
    }
}
