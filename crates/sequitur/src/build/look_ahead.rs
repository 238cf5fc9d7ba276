//! Chooses the next run to append by looking at the input to come.
//!
//! Plain SEQUITUR rebuilds a rule from its terminals each time that it recurs, at several hash
//! operations a terminal. Here each rule remembers what last followed it. If the input bears that
//! guess out, the whole of it is appended at once. A wrong guess costs only the comparison.

use super::nodes::Nodes;
use crate::{Run, Symbol};

#[derive(Default)]
pub struct LookAhead {
    /// For each rule being compared, the node that names it and where in the input it began.
    open: Vec<(u32, usize)>,
}

impl LookAhead {
    /// A run that expands to the start of `input`, and how many terminals it covers.
    pub fn next_run(&mut self, nodes: &Nodes, sequence: u32, input: &[u32]) -> (Run, usize) {
        let (symbol, length) = expected_rule(nodes, sequence)
            .and_then(|rule| self.longest_prefix_rule(nodes, rule, input))
            .unwrap_or_else(|| (Symbol::terminal(input[0]), 1));
        let repeated = input[length..].iter().zip(input).take_while(|(a, b)| a == b).count();
        let count = if repeated < length { 1 } else { 1 + repeated / length };
        (Run { symbol, count: count as u32 }, count * length)
    }

    /// The longest that starts the input, among `rule`, its first symbol, that one's first, and so on.
    fn longest_prefix_rule(
        &mut self,
        nodes: &Nodes,
        rule: u32,
        input: &[u32],
    ) -> Option<(Symbol, usize)> {
        self.open.clear();
        let (mut longest, mut matched) = (None, 0);
        let mut at = nodes[rule].next;
        loop {
            let (mut node, mut start) = (&nodes[at], matched);
            if node.is_guard() {
                let Some((user, began)) = self.open.pop() else {
                    return Some((Symbol::rule(rule as usize), matched));
                };
                (node, start) = (&nodes[user], began);
                if start == 0 {
                    longest = Some((node.run.symbol, matched));
                }
            } else if let Some(inner) = node.run.symbol.as_rule() {
                self.open.push((at, matched));
                at = nodes[inner as u32].next;
                continue;
            } else if input.get(matched) == Some(&node.run.symbol.bits()) {
                matched += 1;
            } else {
                return longest;
            }
            if node.run.count > 1 {
                // One copy matched, so the others can be compared with the input itself.
                let rest = (matched - start) * (node.run.count as usize - 1);
                match input.get(matched..matched + rest) {
                    Some(copies) if copies == &input[start..start + rest] => matched += rest,
                    _ => return longest,
                }
            }
            at = node.next;
        }
    }
}

/// The guess may be of a rule that has since gone; whatever rule has its name now will do.
fn expected_rule(nodes: &Nodes, sequence: u32) -> Option<u32> {
    let last = nodes[nodes[sequence].previous].run.symbol.as_rule()?;
    let follower = nodes[last as u32].run.symbol.as_rule()? as u32;
    nodes[follower].is_rule_guard().then_some(follower)
}
