//! The call graph: one edge for each call site and callee.

mod estimate;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use pathprof_profile::context::CallSite;
use pathprof_profile::names::are_aliases;
use pathprof_profile::program::Function;

use super::symbols::Symbols;
use super::{Amount, CallTree, call_at, counts};
use crate::select::FunctionFilter;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Callee<'a> {
    /// An index into the program's functions.
    Function(usize),
    /// The symbol of a function that is not instrumented.
    Uninstrumented(&'a [u8]),
    /// Whatever an indirect call reached, where no context says.
    Unknown,
}

pub struct CallEdge<'a> {
    /// An index into the program's functions.
    pub caller: usize,
    pub site: Option<CallSite>,
    pub callee: Callee<'a>,
    /// Whether the site does not name the callee: a call through a pointer, or a callback.
    pub is_indirect: bool,
    /// For a callback, the function that the site does name.
    pub through: Option<&'a [u8]>,
    pub calls: u64,
    /// Whether the callee was already running, so that the work is counted at its outer call.
    pub is_recursive: bool,
    pub inclusive: Amount<'a>,
}

#[derive(Default)]
pub struct FunctionCosts<'a> {
    pub calls: u64,
    /// The calls that no edge explains, such as the first of `main` or of a thread.
    pub calls_from_elsewhere: u64,
    pub own: Amount<'a>,
    pub inclusive: Amount<'a>,
    /// Indices into the graph's edges.
    pub callers: Vec<usize>,
    pub callees: Vec<usize>,
}

pub struct CallGraph<'a> {
    pub tree: &'a CallTree<'a>,
    /// In the order of the program's.
    pub functions: Vec<FunctionCosts<'a>>,
    pub edges: Vec<CallEdge<'a>>,
}

/// A function with its callers and callees, heaviest first.
pub struct Ranked<'a> {
    pub index: usize,
    pub function: &'a Function,
    pub costs: &'a FunctionCosts<'a>,
    pub callers: Vec<&'a CallEdge<'a>>,
    pub callees: Vec<&'a CallEdge<'a>>,
}

impl<'a> CallGraph<'a> {
    pub fn of(tree: &'a CallTree<'a>) -> Self {
        let program = tree.program;
        let mut functions =
            Vec::from_iter(program.functions.iter().map(|_| FunctionCosts::default()));
        for node in &tree.nodes {
            let costs = &mut functions[node.function];
            // Something called a root that did any work, even if `exit` ended its first path.
            let least = node.parent.is_none() && node.inclusive != Amount::default();
            costs.calls = costs.calls.saturating_add(node.entries.max(least.into()));
            costs.own += &node.own;
        }
        let mut graph = Self { tree, functions, edges: edges(tree) };
        for (index, edge) in graph.edges.iter().enumerate() {
            graph.functions[edge.caller].callees.push(index);
            if let Callee::Function(callee) = edge.callee {
                graph.functions[callee].callers.push(index);
            }
        }
        for costs in &mut graph.functions {
            let known = costs.callers.iter().map(|&edge| graph.edges[edge].calls);
            let known = known.fold(0, u64::saturating_add);
            // A call whose first path never finished has no entry, but its caller counted it.
            costs.calls = costs.calls.max(known);
            costs.calls_from_elsewhere = costs.calls - known;
        }
        if program.contexts.is_empty() {
            estimate::inclusive_amounts(&mut graph);
        } else {
            graph.sum_inclusive_amounts();
        }
        graph
    }

    /// A function that is twice on one chain counts once, at the outer place.
    fn sum_inclusive_amounts(&mut self) {
        let (nodes, contexts) = (&self.tree.nodes, &self.tree.program.contexts);
        let (mut chain, mut open) = (Vec::new(), vec![0usize; self.functions.len()]);
        for id in contexts.preorder().chain(contexts.len()..nodes.len()) {
            while let Some(left) = chain.pop_if(|last: &mut usize| Some(*last) != nodes[id].parent)
            {
                open[nodes[left].function] -= 1;
            }
            if open[nodes[id].function] == 0 {
                self.functions[nodes[id].function].inclusive += &nodes[id].inclusive;
            }
            open[nodes[id].function] += 1;
            chain.push(id);
        }
    }

    /// The matching functions that ran, by their inclusive samples of `event` or else cost.
    pub fn ranked(&self, filter: &FunctionFilter, event: Option<&str>) -> Vec<Ranked<'_>> {
        let weight = |amount: &Amount| Reverse((amount.weight(event), amount.cost));
        let sorted = |edges: &[usize]| {
            let mut edges = Vec::from_iter(edges.iter().map(|&edge| &self.edges[edge]));
            edges.sort_by_key(|edge| (weight(&edge.inclusive), Reverse(edge.calls)));
            edges
        };
        let mut ranked = Vec::new();
        for (index, (function, costs)) in
            self.tree.program.functions.iter().zip(&self.functions).enumerate()
        {
            let ran = !function.paths.is_empty() || costs.calls > 0 || !costs.callees.is_empty();
            if ran && filter.matches(function) {
                let (callers, callees) = (sorted(&costs.callers), sorted(&costs.callees));
                ranked.push(Ranked { index, function, costs, callers, callees });
            }
        }
        ranked.sort_by_key(|it| (weight(&it.costs.inclusive), Reverse(it.costs.own.cost)));
        ranked
    }
}

fn edges<'a>(tree: &'a CallTree<'a>) -> Vec<CallEdge<'a>> {
    let (nodes, functions) = (&tree.nodes, &tree.program.functions);
    let named_at = |caller: usize, site| {
        let name = call_at(&functions[caller], site)?.callee?;
        Some(&functions[caller].module[name])
    };
    let mut edges = BTreeMap::new();
    let mut add = |caller, site, callee, calls, inclusive: Option<&Amount<'a>>, is_recursive| {
        let edge = edges.entry((caller, site, callee)).or_insert_with(|| {
            let named = named_at(caller, site);
            let through = named.filter(|symbol| {
                matches!(callee, Callee::Function(it) if !are_aliases(functions[it].symbol(), symbol))
            });
            let (is_indirect, inclusive) = (named.is_none() || through.is_some(), Amount::default());
            CallEdge { caller, site, callee, is_indirect, through, calls: 0, is_recursive, inclusive }
        });
        edge.calls = edge.calls.saturating_add(calls);
        edge.is_recursive |= is_recursive;
        inclusive.into_iter().for_each(|amount| edge.inclusive += amount);
    };
    let (links, unlinked) = counts::links(tree);
    for link in links.into_iter().filter(|link| link.calls > 0) {
        let (caller, callee) = (nodes[link.caller].function, &nodes[link.callee]);
        let inclusive = (!link.is_recursive).then_some(&callee.inclusive);
        add(
            caller,
            link.site,
            Callee::Function(callee.function),
            link.calls,
            inclusive,
            link.is_recursive,
        );
    }
    let symbols = Symbols::of(tree.program);
    for (context, site, calls) in unlinked.into_iter().filter(|it| it.2 > 0) {
        let caller = nodes[context].function;
        let callee = named_at(caller, Some(site)).map_or(Callee::Unknown, |symbol| {
            symbols
                .resolve(&functions[caller], symbol)
                .map_or(Callee::Uninstrumented(symbol), Callee::Function)
        });
        add(caller, Some(site), callee, calls, None, false);
    }
    edges.into_values().collect()
}
