//! Builds grammars from sequences that arrive in pieces, within a memory limit.

mod digrams;
mod look_ahead;
mod nodes;
mod rules;

use std::collections::BTreeMap;

use crate::Grammar;
use look_ahead::LookAhead;
use rules::Rules;

/// How far ahead the builder sees. It decides the grammar; the sizes of the pieces do not.
const WINDOW: usize = 1 << 18;
/// With more terminals than this waiting in all sequences together, they do without look-ahead.
const MAX_WAITING: usize = 8 * WINDOW;
/// Keeps every count, and every node's index, below [`nodes::GUARD`].
const MAX_LENGTH: usize = (nodes::GUARD / 2) as usize;
/// The memory in use is checked once in this many appends.
const CHECK_EVERY: usize = 64;

/// A finished grammar, and the caller's name for each of its sequences, in ascending order.
pub type Part = (Grammar, Vec<usize>);

/// Sequences share their rules. At the memory limit the grammar is handed to `on_part`, and the
/// sequences go on in a new one.
pub struct Builder<F> {
    on_part: F,
    memory_limit: usize,
    rules: Rules,
    look_ahead: LookAhead,
    /// The guard of each sequence that the current grammar has a part of.
    guards: BTreeMap<usize, u32>,
    length: usize,
    appends: usize,
    waiting: BTreeMap<usize, Vec<u32>>,
    waiting_total: usize,
}

impl<F: FnMut(Part)> Builder<F> {
    pub fn new(memory_limit: usize, on_part: F) -> Self {
        Self {
            on_part,
            memory_limit,
            rules: Rules::new(),
            look_ahead: LookAhead::default(),
            guards: BTreeMap::new(),
            length: 0,
            appends: 0,
            waiting: BTreeMap::new(),
            waiting_total: 0,
        }
    }

    /// Adds to the end of a sequence. No terminal may pass [`crate::MAX_TERMINAL`].
    pub fn push(&mut self, sequence: usize, terminals: &[u32]) {
        for piece in terminals.chunks(WINDOW) {
            let waiting = self.waiting.entry(sequence).or_default();
            waiting.extend_from_slice(piece);
            self.waiting_total += piece.len();
            if waiting.len() >= 3 * WINDOW {
                self.consume(sequence, WINDOW);
            }
            if self.waiting_total > MAX_WAITING {
                self.consume_all();
            }
        }
    }

    /// Hands over the last grammar, unless it is empty.
    pub fn finish(mut self) {
        self.consume_all();
        self.close_part();
    }

    fn consume_all(&mut self) {
        while let Some(&sequence) = self.waiting.keys().next() {
            self.consume(sequence, 0);
        }
    }

    /// Moves waiting terminals into the grammar until no more than `keep` are left.
    fn consume(&mut self, sequence: usize, keep: usize) {
        let mut waiting = self.waiting.remove(&sequence).unwrap_or_default();
        let mut done = 0;
        while waiting.len() - done > keep {
            let guard =
                *self.guards.entry(sequence).or_insert_with(|| self.rules.nodes.new_sequence());
            while waiting.len() - done > keep {
                let ahead = &waiting[done..waiting.len().min(done + WINDOW)];
                let (run, covered) = self.look_ahead.next_run(&self.rules.nodes, guard, ahead);
                self.rules.append(guard, run);
                done += covered;
                self.length += covered;
                self.appends += 1;
                if self.appends.is_multiple_of(CHECK_EVERY) && self.is_full() {
                    self.close_part();
                    break;
                }
            }
        }
        self.waiting_total -= done;
        waiting.drain(..done);
        if !waiting.is_empty() {
            self.waiting.insert(sequence, waiting);
        }
    }

    fn is_full(&self) -> bool {
        self.length >= MAX_LENGTH || self.rules.peak_bytes(2 * CHECK_EVERY) > self.memory_limit
    }

    fn close_part(&mut self) {
        let (names, guards): (Vec<_>, Vec<_>) =
            std::mem::take(&mut self.guards).into_iter().unzip();
        let nodes = std::mem::replace(&mut self.rules, Rules::new()).into_nodes();
        self.length = 0;
        if !names.is_empty() {
            (self.on_part)((nodes.into_grammar(&guards), names));
        }
    }
}
