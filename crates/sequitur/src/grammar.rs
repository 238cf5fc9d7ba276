//! A finished grammar: sequences that share rules, each rule naming only earlier ones.

pub const MAX_TERMINAL: u32 = RULE_BIT - 1;
const RULE_BIT: u32 = 1 << 31;

/// A terminal or a rule.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Symbol(u32);

impl Symbol {
    pub const fn terminal(value: u32) -> Self {
        assert!(value <= MAX_TERMINAL);
        Self(value)
    }

    pub const fn rule(index: usize) -> Self {
        assert!(index < RULE_BIT as usize);
        Self(index as u32 | RULE_BIT)
    }

    pub fn as_rule(self) -> Option<usize> {
        (self.0 >= RULE_BIT).then_some((self.0 & !RULE_BIT) as usize)
    }

    pub(crate) fn bits(self) -> u32 {
        self.0
    }
}

impl std::fmt::Debug for Symbol {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.as_rule() {
            Some(rule) => write!(out, "rule{rule}"),
            None => write!(out, "{}", self.0),
        }
    }
}

/// A symbol, `count` times in a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Run {
    pub symbol: Symbol,
    pub count: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidGrammar {
    #[error("its grammar has a cycle: a rule is used before it is complete")]
    Cycle,
    #[error("its grammar has an empty rule or run")]
    Empty,
    #[error("its grammar expands to more than 2^63 items")]
    TooLong,
    #[error("its grammar's bytes do not decode")]
    Undecodable,
}

/// Always free of cycles, and shorter than 2^63 terminals in all.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Grammar {
    bodies: Vec<Run>,
    rules: Vec<Rule>,
    sequences: Vec<Sequence>,
    length: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Rule {
    /// Where its body ends in `bodies`, and the next rule's begins.
    end: usize,
    length: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Sequence {
    runs: Vec<Run>,
    length: u64,
}

impl Grammar {
    pub fn add_rule(&mut self, body: &[Run]) -> Result<Symbol, InvalidGrammar> {
        if body.is_empty() {
            return Err(InvalidGrammar::Empty);
        }
        let length = self.checked_length(body, 0)?;
        self.bodies.extend_from_slice(body);
        self.rules.push(Rule { end: self.bodies.len(), length });
        Ok(Symbol::rule(self.rules.len() - 1))
    }

    /// Adds to the end of a sequence. Sequences up to that one come into being, empty.
    pub fn extend(&mut self, sequence: usize, mut runs: Vec<Run>) -> Result<(), InvalidGrammar> {
        let total = self.checked_length(&runs, self.length)?;
        if self.sequences.len() <= sequence {
            self.sequences.resize_with(sequence + 1, Sequence::default);
        }
        let sequence = &mut self.sequences[sequence];
        if sequence.runs.is_empty() {
            sequence.runs = runs;
        } else {
            sequence.runs.append(&mut runs);
        }
        sequence.length += total - self.length;
        self.length = total;
        Ok(())
    }

    /// Takes in another grammar, whose sequence `i` continues this one's `continues[i]`.
    pub fn append(&mut self, other: &Self, continues: &[usize]) -> Result<(), InvalidGrammar> {
        assert_eq!(continues.len(), other.sequence_count());
        let base = self.rule_count();
        let moved = |run: &Run| match run.symbol.as_rule() {
            Some(rule) => Run { symbol: Symbol::rule(base + rule), ..*run },
            None => *run,
        };
        let bodies = self.bodies.len();
        self.bodies.extend(other.bodies.iter().map(moved));
        self.rules.extend(other.rules.iter().map(|rule| Rule { end: bodies + rule.end, ..*rule }));
        for (sequence, &target) in other.sequences.iter().zip(continues) {
            self.extend(target, sequence.runs.iter().map(moved).collect())?;
        }
        Ok(())
    }

    fn checked_length(&self, runs: &[Run], start: u64) -> Result<u64, InvalidGrammar> {
        runs.iter().try_fold(start, |sum, run| {
            if run.symbol.as_rule().is_some_and(|rule| rule >= self.rules.len()) {
                return Err(InvalidGrammar::Cycle);
            }
            if run.count == 0 {
                return Err(InvalidGrammar::Empty);
            }
            let sum =
                u128::from(sum) + u128::from(self.length_of(run.symbol)) * u128::from(run.count);
            if sum >= 1 << 63 { Err(InvalidGrammar::TooLong) } else { Ok(sum as u64) }
        })
    }

    pub fn rule_count(&self) -> usize {
        self.rules.len()
    }

    pub fn sequence_count(&self) -> usize {
        self.sequences.len()
    }

    /// The grammar's size: the runs in all its rules and sequences.
    pub fn symbol_count(&self) -> usize {
        self.bodies.len() + self.sequences.iter().map(|it| it.runs.len()).sum::<usize>()
    }

    pub fn rule(&self, index: usize) -> &[Run] {
        let start = index.checked_sub(1).map_or(0, |previous| self.rules[previous].end);
        &self.bodies[start..self.rules[index].end]
    }

    pub fn sequence(&self, index: usize) -> &[Run] {
        &self.sequences[index].runs
    }

    /// The number of terminals in all sequences together.
    pub fn length(&self) -> u64 {
        self.length
    }

    pub fn sequence_length(&self, index: usize) -> u64 {
        self.sequences[index].length
    }

    pub fn length_of(&self, symbol: Symbol) -> u64 {
        symbol.as_rule().map_or(1, |rule| self.rules[rule].length)
    }

    pub fn largest_terminal(&self) -> Option<u32> {
        let runs = self.bodies.iter().chain(self.sequences.iter().flat_map(|it| &it.runs));
        runs.filter(|run| run.symbol.as_rule().is_none()).map(|run| run.symbol.0).max()
    }

    /// How often each rule is expanded when all the sequences are.
    pub(crate) fn rule_frequencies(&self) -> Vec<u64> {
        let mut frequencies = vec![0; self.rules.len()];
        let add = |frequencies: &mut [u64], runs: &[Run], weight: u64| {
            for run in runs {
                if let Some(rule) = run.symbol.as_rule() {
                    frequencies[rule] += weight * u64::from(run.count);
                }
            }
        };
        for sequence in &self.sequences {
            add(&mut frequencies, &sequence.runs, 1);
        }
        for rule in (0..self.rules.len()).rev() {
            let weight = frequencies[rule];
            add(&mut frequencies, self.rule(rule), weight);
        }
        frequencies
    }

    /// How often each terminal below `terminals` occurs, which must be all of them.
    pub fn terminal_frequencies(&self, terminals: usize) -> Vec<u64> {
        let rules = self.rule_frequencies().into_iter().enumerate();
        let rules = rules.map(|(rule, weight)| (self.rule(rule), weight));
        let mut frequencies = vec![0; terminals];
        for (runs, weight) in rules.chain(self.sequences.iter().map(|it| (&it.runs[..], 1))) {
            for run in runs.iter().filter(|run| run.symbol.as_rule().is_none()) {
                frequencies[run.symbol.0 as usize] += weight * u64::from(run.count);
            }
        }
        frequencies
    }
}
