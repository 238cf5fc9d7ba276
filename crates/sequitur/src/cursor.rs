//! Reads a sequence from any position, without expanding what comes before it.

use crate::{Grammar, Run, Symbol};

/// An iterator over the terminals of one sequence.
#[derive(Clone)]
pub struct Cursor<'a> {
    grammar: &'a Grammar,
    /// What is left of the sequence and of each rule being expanded, innermost last.
    stack: Vec<Frame<'a>>,
}

#[derive(Clone)]
struct Frame<'a> {
    runs: &'a [Run],
    /// How many copies of the first run's symbol are behind the cursor, or begun.
    used: u32,
}

impl<'a> Cursor<'a> {
    pub fn new(grammar: &'a Grammar, sequence: usize) -> Self {
        Self { grammar, stack: vec![Frame { runs: grammar.sequence(sequence), used: 0 }] }
    }

    /// Moves past `count` terminals, or to the end.
    pub fn advance(&mut self, count: u64) {
        let grammar = self.grammar;
        self.advance_by_weight(count, |symbol| grammar.length_of(symbol));
    }

    /// Moves as far as it can without passing more than `weight`, and says how many terminals that
    /// was. A rule must weigh what its body does.
    pub(crate) fn advance_by_weight(
        &mut self,
        mut weight: u64,
        weigh: impl Fn(Symbol) -> u64,
    ) -> u64 {
        let mut passed = 0;
        while let Some(frame) = self.stack.last_mut() {
            let Some((run, rest)) = frame.runs.split_first() else {
                self.stack.pop();
                continue;
            };
            let (each, left) = (weigh(run.symbol), u64::from(run.count - frame.used));
            let copies = if each * left <= weight { left } else { weight / each };
            weight -= copies * each;
            passed += copies * self.grammar.length_of(run.symbol);
            if copies == left {
                *frame = Frame { runs: rest, used: 0 };
                continue;
            }
            frame.used += copies as u32;
            let Some(rule) = run.symbol.as_rule() else { break };
            frame.used += 1;
            self.stack.push(Frame { runs: self.grammar.rule(rule), used: 0 });
        }
        passed
    }
}

impl Iterator for Cursor<'_> {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        loop {
            let frame = self.stack.last_mut()?;
            match frame.runs.split_first() {
                None => drop(self.stack.pop()),
                Some((run, rest)) if frame.used == run.count => {
                    *frame = Frame { runs: rest, used: 0 };
                }
                Some((run, _)) => {
                    frame.used += 1;
                    match run.symbol.as_rule() {
                        Some(rule) => {
                            self.stack.push(Frame { runs: self.grammar.rule(rule), used: 0 });
                        }
                        None => return Some(run.symbol.bits()),
                    }
                }
            }
        }
    }
}
