//! Predicts each symbol of a grammar from the terminals that come just before it.
//!
//! A symbol is coded as its first terminal, given the last two, and then as one of the symbols
//! that start with that terminal. Any change here changes the stored format.

use rustc_hash::FxHashMap;

use super::odds::{Bit, Numbers, Successors, Weights};
use super::range::Coder;
use crate::{MAX_TERMINAL, Symbol};

const NEW_SYMBOL_WEIGHT: u32 = 2;
const USE_WEIGHT: u32 = 3;
/// Bounds the model's memory when the input is noise.
const MAX_PAIR_CONTEXTS: usize = 1 << 17;

/// What a number is, which keeps their odds apart.
#[derive(Clone, Copy)]
pub enum Field {
    Size,
    RuleLength,
    NewTerminal,
    RuleRepeats,
    TerminalRepeats,
}

/// Terminals are known here by their rank: the order in which they first appeared.
struct Terminal {
    value: u32,
    successors: Successors,
    /// The terminal itself, then the rules that start with it.
    starts: Vec<u32>,
    weights: Weights,
    precedes_definition: [Bit; 3],
    rules_repeat: Bit,
}

/// A terminal or a complete rule.
#[derive(Clone, Copy)]
struct Known {
    symbol: Symbol,
    first: u32,
    /// Its place in its first terminal's `starts`.
    place: u32,
    /// Its last two terminals. A terminal has only the second.
    ending: [u32; 2],
    repeats: Bit,
}

/// Names a [`Known`] symbol.
#[derive(Clone, Copy)]
pub struct Handle(u32);

/// Where a symbol stands, which bears on whether it is a rule's first appearance.
#[derive(Clone, Copy)]
pub enum SymbolPosition {
    InSequence,
    StartOfRule,
    LaterInRule,
}

pub struct Model<C> {
    pub coder: C,
    numbers: Numbers,
    terminals: Vec<Terminal>,
    ranks: FxHashMap<u32, u32>,
    known: Vec<Known>,
    after_pair: FxHashMap<[u32; 2], Successors>,
    any_terminal: Weights,
    is_new_terminal: Bit,
    is_definition: [Bit; 3],
    /// The last two terminals of all that has been coded.
    recent: [u32; 2],
}

impl<C: Coder> Model<C> {
    pub fn new(coder: C, symbols: usize) -> Self {
        Self {
            coder,
            numbers: Numbers::new((symbols.max(1).ilog2() + 4).min(20)),
            terminals: Vec::new(),
            ranks: FxHashMap::default(),
            known: Vec::new(),
            after_pair: FxHashMap::default(),
            any_terminal: Weights::default(),
            is_new_terminal: Bit::EVEN,
            is_definition: [Bit::EVEN; 3],
            recent: [0; 2],
        }
    }

    pub fn symbol(&self, handle: Handle) -> Symbol {
        self.known[handle.0 as usize].symbol
    }

    pub fn number(&mut self, field: Field, number: u32) -> u32 {
        self.numbers.code(&mut self.coder, field as u64, number)
    }

    /// Whether the next symbol is a rule that is spelled out here.
    pub fn is_definition(&mut self, place: SymbolPosition, is_definition: bool) -> bool {
        let general = &mut self.is_definition[place as usize];
        let Some(last) = self.terminals.get_mut(self.recent[1] as usize) else {
            return general.code(&mut self.coder, is_definition);
        };
        let coded = last.precedes_definition[place as usize].code(&mut self.coder, is_definition);
        general.learn(coded);
        coded
    }

    /// Makes a rule that has just been spelled out available to later symbols.
    pub fn define(&mut self, symbol: Symbol, first_in_body: Handle) -> Handle {
        self.add_known(symbol, self.known[first_in_body.0 as usize].first)
    }

    fn add_known(&mut self, symbol: Symbol, first: u32) -> Handle {
        let handle = self.known.len() as u32;
        let terminal = &mut self.terminals[first as usize];
        let (place, repeats) = (terminal.starts.len() as u32, terminal.rules_repeat.offspring());
        self.known.push(Known { symbol, first, place, ending: self.recent, repeats });
        terminal.starts.push(handle);
        terminal.weights.push(NEW_SYMBOL_WEIGHT);
        Handle(handle)
    }

    /// Codes a complete rule, or else the terminal. A decoder may pass anything.
    pub fn reference(&mut self, rule: Option<Handle>, terminal: u32) -> Handle {
        let (first, place) = match rule.map(|handle| self.known[handle.0 as usize]) {
            Some(known) => (known.first, known.place),
            None => (self.ranks.get(&terminal).copied().unwrap_or(u32::MAX), 0),
        };
        let first = self.first_terminal(first, terminal);
        let terminal = &mut self.terminals[first as usize];
        let place = terminal.weights.code(&mut self.coder, place as usize, USE_WEIGHT);
        let handle = terminal.starts[place];
        self.recent =
            if place == 0 { [self.recent[1], first] } else { self.known[handle as usize].ending };
        Handle(handle)
    }

    /// Tries the context of two terminals, then of one, then none.
    fn first_terminal(&mut self, rank: u32, value: u32) -> u32 {
        let recent = self.recent;
        if let Some(pair) = self.after_pair.get_mut(&recent)
            && let Some(rank) = pair.code(&mut self.coder, rank)
        {
            return rank;
        }
        let last = self.terminals.get_mut(recent[1] as usize);
        let rank =
            last.and_then(|it| it.successors.code(&mut self.coder, rank)).unwrap_or_else(|| {
                let rank = self.unexpected_terminal(rank, value);
                self.terminals[recent[1] as usize].successors.add(rank);
                rank
            });
        if self.after_pair.len() < MAX_PAIR_CONTEXTS {
            self.after_pair.entry(recent).or_default().add(rank);
        } else if let Some(pair) = self.after_pair.get_mut(&recent) {
            pair.add(rank);
        }
        rank
    }

    fn unexpected_terminal(&mut self, rank: u32, value: u32) -> u32 {
        if !self.terminals.is_empty()
            && !self.is_new_terminal.code(&mut self.coder, rank == u32::MAX)
        {
            return self.any_terminal.code(&mut self.coder, rank as usize, 1) as u32;
        }
        // Callers tend to number terminals as they meet them, which makes this step 0.
        let expected = self.terminals.last().map_or(0, |last| last.value + 1);
        let step = self.number(Field::NewTerminal, value.wrapping_sub(expected) & MAX_TERMINAL);
        let value = expected.wrapping_add(step) & MAX_TERMINAL;
        let rank = self.terminals.len() as u32;
        self.ranks.insert(value, rank);
        self.any_terminal.push(1);
        self.terminals.push(Terminal {
            value,
            successors: Successors::default(),
            starts: Vec::new(),
            weights: Weights::default(),
            precedes_definition: self.is_definition.map(Bit::offspring),
            rules_repeat: Bit::RARE,
        });
        self.add_known(Symbol::terminal(value), rank);
        rank
    }

    /// How many times the symbol that was just coded stands in a row.
    pub fn count(&mut self, handle: Handle, count: u32) -> u32 {
        let known = &mut self.known[handle.0 as usize];
        let repeats = known.repeats.code(&mut self.coder, count > 1);
        let field = if known.place == 0 {
            Field::TerminalRepeats
        } else {
            self.terminals[known.first as usize].rules_repeat.learn(repeats);
            Field::RuleRepeats
        };
        if !repeats {
            return 1;
        }
        if known.place == 0 {
            self.recent = [known.first; 2];
        }
        let context = u64::from(known.first) << 8 | field as u64;
        self.numbers.code(&mut self.coder, context, count.saturating_sub(2)).saturating_add(2)
    }
}
