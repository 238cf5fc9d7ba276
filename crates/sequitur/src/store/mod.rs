//! A grammar as entropy-coded bytes.
//!
//! The sequences are written in order, and each rule is spelled out where it first appears. Only a
//! complete rule can be named, so the bytes cannot describe a cycle.

mod model;
mod odds;
mod range;

use crate::{Grammar, InvalidGrammar, Run, Symbol};
use model::{Field, Handle, Model, SymbolPosition};
use range::{Decoder, Encoder};

/// The encoder pads its output to keep to this, so a small input cannot demand much memory.
const MAX_SYMBOLS_PER_BYTE: usize = 16;
const MAX_SYMBOLS: usize = 1 << 30;

/// A sequence, or a rule that is being spelled out.
struct Open {
    /// How many runs it has, and how many of them are coded.
    length: usize,
    done: usize,
    first: Option<Handle>,
}

impl Open {
    fn new(length: usize) -> Self {
        Self { length, done: 0, first: None }
    }

    fn place(&self, is_rule: bool) -> SymbolPosition {
        match (is_rule, self.done) {
            (false, _) => SymbolPosition::InSequence,
            (true, 0) => SymbolPosition::StartOfRule,
            (true, _) => SymbolPosition::LaterInRule,
        }
    }

    fn pass(&mut self, symbol: Handle) {
        self.first.get_or_insert(symbol);
        self.done += 1;
    }
}

/// Rules that no sequence reaches are left out. A [`crate::Builder`]'s grammar decodes unchanged.
pub fn encode(grammar: &Grammar) -> Vec<u8> {
    let symbols = grammar.symbol_count() + grammar.sequence_count();
    assert!(symbols <= MAX_SYMBOLS, "a builder closes its grammar before this");
    let mut model = Model::new(Encoder::new(), symbols);
    let mut handles: Vec<Option<Handle>> = vec![None; grammar.rule_count()];
    model.number(Field::Size, grammar.sequence_count() as u32);
    for sequence in 0..grammar.sequence_count() {
        let runs = grammar.sequence(sequence);
        model.number(Field::Size, runs.len() as u32);
        let mut stack = vec![(Open::new(runs.len()), runs, None)];
        while let Some((open, runs, rule)) = stack.last() {
            let handle = if let Some(run) = runs.get(open.done) {
                let inner = run.symbol.as_rule();
                let undefined = inner.filter(|&inner| handles[inner].is_none());
                model.is_definition(open.place(rule.is_some()), undefined.is_some());
                if let Some(inner) = undefined {
                    let body = grammar.rule(inner);
                    model.number(Field::RuleLength, body.len() as u32 - 1);
                    stack.push((Open::new(body.len()), body, Some(inner)));
                    continue;
                }
                model.reference(inner.and_then(|inner| handles[inner]), run.symbol.bits())
            } else {
                let (Some(rule), Some(first)) = (*rule, open.first) else { break };
                stack.pop();
                *handles[rule].insert(model.define(Symbol::rule(rule), first))
            };
            let (open, runs, _) = stack.last_mut().expect("the sequence is still open");
            model.count(handle, runs[open.done].count);
            open.pass(handle);
        }
    }
    let mut bytes = (symbols as u32).to_le_bytes().to_vec();
    bytes.extend(model.coder.finish());
    bytes.resize(bytes.len().max(symbols.div_ceil(MAX_SYMBOLS_PER_BYTE)), 0);
    bytes
}

/// Takes time and memory in proportion to the bytes, whatever they hold.
pub fn decode(bytes: &[u8]) -> Result<Grammar, InvalidGrammar> {
    let (symbols, coded) = bytes.split_first_chunk().ok_or(InvalidGrammar::Undecodable)?;
    let mut unclaimed = u32::from_le_bytes(*symbols) as usize;
    if unclaimed > MAX_SYMBOLS.min(bytes.len() * MAX_SYMBOLS_PER_BYTE) {
        return Err(InvalidGrammar::Undecodable);
    }
    let mut model = Model::new(Decoder::new(coded), unclaimed);
    let mut claim = |symbols: usize| {
        unclaimed = unclaimed.checked_sub(symbols).ok_or(InvalidGrammar::Undecodable)?;
        Ok(symbols)
    };
    let mut grammar = Grammar::default();
    for sequence in 0..claim(model.number(Field::Size, 0) as usize)? {
        let mut runs: Vec<Run> = Vec::new();
        let mut stack = vec![Open::new(claim(model.number(Field::Size, 0) as usize)?)];
        while let Some(open) = stack.last().filter(|_| !model.coder.failed) {
            let is_rule = stack.len() > 1;
            let handle = if open.done < open.length {
                if model.is_definition(open.place(is_rule), false) {
                    stack.push(Open::new(claim(model.number(Field::RuleLength, 0) as usize + 1)?));
                    continue;
                }
                model.reference(None, 0)
            } else {
                let Some(first) = open.first.filter(|_| is_rule) else { break };
                let start = runs.len() - open.length;
                let symbol = grammar.add_rule(&runs[start..])?;
                runs.truncate(start);
                stack.pop();
                model.define(symbol, first)
            };
            runs.push(Run { symbol: model.symbol(handle), count: model.count(handle, 0) });
            stack.last_mut().expect("the sequence is still open").pass(handle);
        }
        grammar.extend(sequence, runs)?;
    }
    if model.coder.failed { Err(InvalidGrammar::Undecodable) } else { Ok(grammar) }
}
