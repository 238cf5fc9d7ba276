//! SEQUITUR (Nevill-Manning and Witten, 1997) with run lengths. After each append:
//!
//! - neighbouring runs have different symbols, so no two digrams overlap;
//! - no digram, a pair of neighbouring runs, occurs twice;
//! - every rule is expanded from two places, or by a run of two or more.

use super::digrams::{self, Digrams};
use super::nodes::{Node, Nodes};
use crate::{Run, Symbol};

pub struct Rules {
    pub nodes: Nodes,
    digrams: Digrams,
    /// Nodes that may start a digram that is not in `digrams`. Stale entries do no harm.
    unchecked: Vec<u32>,
}

impl Rules {
    pub fn new() -> Self {
        Self { nodes: Nodes::new(), digrams: Digrams::new(), unchecked: Vec::new() }
    }

    /// The most memory that it takes until `more` runs have been appended.
    pub fn peak_bytes(&self, more: usize) -> usize {
        (self.nodes.count() + more) * size_of::<Node>() + self.digrams.peak_bytes(more)
    }

    pub fn into_nodes(self) -> Nodes {
        self.nodes
    }

    pub fn append(&mut self, sequence: u32, run: Run) {
        let last = self.nodes[sequence].previous;
        self.nodes.insert_between(last, run, sequence);
        self.check(last);
        while let Some(node) = self.unchecked.pop() {
            self.check(node);
        }
    }

    fn digram(&self, node: u32) -> Option<(Run, Run)> {
        let first = &self.nodes[node];
        let second = &self.nodes[first.next];
        (first.is_run() && second.is_run()).then_some((first.run, second.run))
    }

    /// Must come before any change to the digram that starts at this node.
    fn forget(&mut self, node: u32) {
        if let Some((first, second)) = self.digram(node) {
            self.digrams.remove(digrams::hash(first, second), node);
        }
    }

    fn check(&mut self, node: u32) {
        let Some((first, second)) = self.digram(node) else { return };
        if first.symbol == second.symbol {
            self.expect_after(first.symbol, second.symbol);
            return self.join_runs(node);
        }
        let nodes = &self.nodes;
        let is_equal =
            |other: u32| nodes[other].run == first && nodes[nodes[other].next].run == second;
        match self.digrams.find_or_add(digrams::hash(first, second), node, is_equal) {
            Some(other) if other != node => {
                self.expect_after(first.symbol, second.symbol);
                self.share(node, other);
            }
            _ => {}
        }
    }

    fn expect_after(&mut self, symbol: Symbol, follower: Symbol) {
        if let Some(rule) = symbol.as_rule() {
            self.nodes[rule as u32].run.symbol = follower;
        }
    }

    fn join_runs(&mut self, node: u32) {
        let Node { previous, next: second, .. } = self.nodes[node];
        self.forget(previous);
        self.forget(second);
        let Node { next, run, .. } = self.nodes[second];
        self.nodes[node].run.count += run.count;
        self.nodes.link(node, next);
        self.nodes.free(second);
        self.unchecked.extend([node, previous]);
    }

    /// Makes two equal digrams into uses of one rule. Only `known` is in the table.
    fn share(&mut self, new: u32, known: u32) {
        let (rule, copy) = if let Some(rule) = self.rule_of_just(known) {
            (rule, new)
        } else if let Some(rule) = self.rule_of_just(new) {
            self.forget(known);
            self.unchecked.push(new);
            (rule, known)
        } else {
            (self.move_into_rule(known), new)
        };
        let second = self.replace_digram(copy, rule);
        self.nodes.free(copy);
        self.nodes.free(second);
        let Node { next: first, previous: last, .. } = self.nodes[rule];
        self.inline_if_sole_use(first);
        self.inline_if_sole_use(last);
    }

    /// The rule whose whole body is the digram at this node.
    fn rule_of_just(&self, node: u32) -> Option<u32> {
        let Node { previous, next, .. } = self.nodes[node];
        (self.nodes[next].next == previous && self.nodes[previous].is_rule_guard())
            .then_some(previous)
    }

    /// The nodes themselves move, so their entry in the table stays right.
    fn move_into_rule(&mut self, node: u32) -> u32 {
        let rule = self.nodes.new_rule();
        let second = self.replace_digram(node, rule);
        let after = self.nodes[self.nodes[second].next];
        if after.is_run() {
            self.nodes[rule].run.symbol = after.run.symbol;
        }
        self.nodes.link(rule, node);
        self.nodes.link(second, rule);
        rule
    }

    /// Puts a use of the rule in a digram's place, and returns the digram's second node.
    fn replace_digram(&mut self, node: u32, rule: u32) -> u32 {
        let Node { previous, next: second, .. } = self.nodes[node];
        self.forget(previous);
        self.forget(second);
        let run = Run { symbol: Symbol::rule(rule as usize), count: 1 };
        let user = self.nodes.insert_between(previous, run, self.nodes[second].next);
        self.unchecked.extend([user, previous]);
        second
    }

    fn inline_if_sole_use(&mut self, node: u32) {
        let Some(rule) = self.nodes.sole_use(node) else { return };
        let Node { previous, next, .. } = self.nodes[node];
        self.forget(previous);
        self.forget(node);
        let Node { next: first, previous: last, .. } = self.nodes[rule];
        self.nodes.link(previous, first);
        self.nodes.link(last, next);
        self.nodes.free(node);
        self.nodes.free(rule);
        self.unchecked.extend([last, previous]);
    }
}
