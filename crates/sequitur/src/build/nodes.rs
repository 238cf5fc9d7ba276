//! The rules of a growing grammar, as circular lists in one array.
//!
//! Each list has a guard node, whose index is also the rule's name.

use crate::{Grammar, Run, Symbol};

/// No run is this long, so a larger `count` marks a guard.
pub const GUARD: u32 = 1 << 31;
const SEQUENCE_GUARD: u32 = u32::MAX;
const NO_FOLLOWER: Symbol = Symbol::terminal(0);

#[derive(Clone, Copy)]
pub struct Node {
    pub previous: u32,
    pub next: u32,
    /// A free node has count 0. In a rule's guard, the symbol is the one expected to follow the
    /// rule, and the count is [`GUARD`] plus the number of nodes that name the rule.
    pub run: Run,
}

impl Node {
    pub fn is_guard(&self) -> bool {
        self.run.count >= GUARD
    }

    pub fn is_rule_guard(&self) -> bool {
        self.is_guard() && self.run.count != SEQUENCE_GUARD
    }

    pub fn is_run(&self) -> bool {
        (1..GUARD).contains(&self.run.count)
    }
}

pub struct Nodes {
    /// Node 0 is never used, so 0 can mean none.
    nodes: Vec<Node>,
    first_free: u32,
}

impl std::ops::Index<u32> for Nodes {
    type Output = Node;

    fn index(&self, node: u32) -> &Node {
        &self.nodes[node as usize]
    }
}

impl std::ops::IndexMut<u32> for Nodes {
    fn index_mut(&mut self, node: u32) -> &mut Node {
        &mut self.nodes[node as usize]
    }
}

impl Nodes {
    pub fn new() -> Self {
        let unused = Node { previous: 0, next: 0, run: Run { symbol: NO_FOLLOWER, count: 0 } };
        Self { nodes: vec![unused], first_free: 0 }
    }

    pub fn count(&self) -> usize {
        self.nodes.len()
    }

    /// A node that is linked to itself.
    fn allocate(&mut self, run: Run) -> u32 {
        let mut node = self.first_free;
        if node == 0 {
            node = self.nodes.len() as u32;
            self.nodes.push(Node { previous: node, next: node, run });
        } else {
            self.first_free = self[node].next;
            self[node] = Node { previous: node, next: node, run };
        }
        node
    }

    pub fn new_sequence(&mut self) -> u32 {
        self.allocate(Run { symbol: NO_FOLLOWER, count: SEQUENCE_GUARD })
    }

    pub fn new_rule(&mut self) -> u32 {
        self.allocate(Run { symbol: NO_FOLLOWER, count: GUARD })
    }

    pub fn insert_between(&mut self, previous: u32, run: Run, next: u32) -> u32 {
        if let Some(rule) = run.symbol.as_rule() {
            self.nodes[rule].run.count += 1;
        }
        let node = self.allocate(run);
        self.link(previous, node);
        self.link(node, next);
        node
    }

    pub fn link(&mut self, first: u32, second: u32) {
        self[first].next = second;
        self[second].previous = first;
    }

    /// Frees a run or a guard, which the caller unlinks.
    pub fn free(&mut self, node: u32) {
        if let Some(rule) = self[node].run.symbol.as_rule().filter(|_| self[node].is_run()) {
            self.nodes[rule].run.count -= 1;
        }
        self[node].run.count = 0;
        self[node].next = self.first_free;
        self.first_free = node;
    }

    /// The guard of the rule that this node names, if nothing else uses that rule.
    pub fn sole_use(&self, node: u32) -> Option<u32> {
        let run = self[node].run;
        let rule = run.symbol.as_rule().filter(|_| run.count == 1)?;
        (self.nodes[rule].run.count == GUARD + 1).then_some(rule as u32)
    }

    /// Numbers the rules in the order in which reading the sequences completes them.
    pub fn into_grammar(mut self, sequences: &[u32]) -> Grammar {
        const VALID: &str = "SEQUITUR makes no cycle and no empty rule";
        let mut grammar = Grammar::default();
        for (index, &guard) in sequences.iter().enumerate() {
            let mut runs = Vec::new();
            // For each open rule, the node that names it and where its body starts in `runs`.
            let mut open: Vec<(u32, usize)> = Vec::new();
            let mut at = self[guard].next;
            while at != guard {
                let Node { next, run, .. } = self[at];
                if self[at].is_guard() {
                    let (user, start) = open.pop().expect("a guard ends an open rule");
                    let symbol = grammar.add_rule(&runs[start..]).expect(VALID);
                    runs.truncate(start);
                    // From here on the guard holds the rule's new name.
                    self[at].run = Run { symbol, count: 0 };
                    at = user;
                    continue;
                }
                match run.symbol.as_rule().map(|rule| self.nodes[rule]) {
                    Some(unvisited) if unvisited.is_guard() => {
                        open.push((at, runs.len()));
                        at = unvisited.next;
                        continue;
                    }
                    Some(renamed) => runs.push(Run { symbol: renamed.run.symbol, ..run }),
                    None => runs.push(run),
                }
                at = next;
            }
            grammar.extend(index, runs).expect(VALID);
        }
        grammar
    }
}
