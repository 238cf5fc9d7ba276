//! Counts and finds some of a grammar's terminals, as if the others were not there.

use crate::{Cursor, Grammar, Run, Symbol};

pub struct Selection<'a> {
    grammar: &'a Grammar,
    is_selected: Box<dyn Fn(u32) -> bool + 'a>,
    /// How many selected terminals each rule expands to.
    counts: Vec<u64>,
}

impl<'a> Selection<'a> {
    pub fn new(grammar: &'a Grammar, is_selected: impl Fn(u32) -> bool + 'a) -> Self {
        let mut selection =
            Self { grammar, is_selected: Box::new(is_selected), counts: Vec::new() };
        for rule in 0..grammar.rule_count() {
            selection.counts.push(selection.count_in(grammar.rule(rule)));
        }
        selection
    }

    fn count_of(&self, symbol: Symbol) -> u64 {
        match symbol.as_rule() {
            Some(rule) => self.counts[rule],
            None => u64::from((self.is_selected)(symbol.bits())),
        }
    }

    fn count_in(&self, runs: &[Run]) -> u64 {
        runs.iter().map(|run| self.count_of(run.symbol) * u64::from(run.count)).sum()
    }

    pub fn count(&self, sequence: usize) -> u64 {
        self.count_in(self.grammar.sequence(sequence))
    }

    /// For each sequence and `n`, the position of its `n`th selected terminal, counting from 0, and
    /// a cursor there. It passes through each sequence once.
    pub fn seek(&self, places: &[(usize, u64)]) -> Vec<(u64, Cursor<'a>)> {
        let mut order: Vec<usize> = (0..places.len()).collect();
        order.sort_by_key(|&index| places[index]);
        let mut found = vec![None; places.len()];
        for together in order.chunk_by(|&a, &b| places[a].0 == places[b].0) {
            let mut cursor = Cursor::new(self.grammar, places[together[0]].0);
            let (mut position, mut passed) = (0, 0);
            for &index in together {
                let nth = places[index].1;
                position += cursor.advance_by_weight(nth - passed, |symbol| self.count_of(symbol));
                passed = nth;
                found[index] = Some((position, cursor.clone()));
            }
        }
        found.into_iter().flatten().collect()
    }

    /// The same sequences with only the selected terminals.
    pub fn to_grammar(&self) -> Grammar {
        let mut result = Grammar::default();
        let mut renamed: Vec<Option<Symbol>> = Vec::with_capacity(self.counts.len());
        let kept = |run: &Run, renamed: &[Option<Symbol>]| match run.symbol.as_rule() {
            Some(rule) => renamed[rule].map(|symbol| Run { symbol, ..*run }),
            None => (self.is_selected)(run.symbol.bits()).then_some(*run),
        };
        let mut body = Vec::new();
        for rule in 0..self.counts.len() {
            body.clear();
            body.extend(self.grammar.rule(rule).iter().filter_map(|run| kept(run, &renamed)));
            renamed.push(result.add_rule(&body).ok());
        }
        for sequence in 0..self.grammar.sequence_count() {
            let runs = self.grammar.sequence(sequence).iter().filter_map(|run| kept(run, &renamed));
            result.extend(sequence, runs.collect()).expect("a part of a valid grammar is valid");
        }
        result
    }
}
