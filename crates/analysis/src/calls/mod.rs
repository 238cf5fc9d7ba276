//! Who called each function, and what its calls cost in all.
//!
//! A [`CallTree`] is the calling contexts with their costs, and a [`CallGraph`] sums it by call
//! site. Without contexts the tree has only roots, and the graph is estimated from the paths.

mod callers;
mod counts;
mod frames;
mod graph;
mod symbols;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::AddAssign;

use pathprof_paths::StartKind;
use pathprof_profile::context::{CallSite, ContextId};
use pathprof_profile::counts::Tally;
use pathprof_profile::map::{Call, Location, LocationId};
use pathprof_profile::program::{Function, Program};

pub use self::callers::{Caller, Callers, Specialization};
pub use self::frames::{Frame, InlinedCost};
pub use self::graph::{CallEdge, CallGraph, Callee, FunctionCosts, Ranked};
use crate::line_cost;

/// Cost, and each event's samples.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Amount<'a> {
    pub cost: u128,
    pub samples: BTreeMap<&'a str, u64>,
}

impl<'a> AddAssign<&Amount<'a>> for Amount<'a> {
    fn add_assign(&mut self, other: &Self) {
        self.cost = self.cost.saturating_add(other.cost);
        for (event, &samples) in &other.samples {
            self.add_samples(event, samples);
        }
    }
}

impl<'a> Amount<'a> {
    pub fn samples_of(&self, event: &str) -> u64 {
        self.samples.get(event).copied().unwrap_or(0)
    }

    /// The samples of `event`, or else the cost.
    pub fn weight(&self, event: Option<&str>) -> u128 {
        event.map_or(self.cost, |event| self.samples_of(event).into())
    }

    fn add_samples(&mut self, event: &'a str, samples: u64) {
        let sum = self.samples.entry(event).or_default();
        *sum = sum.saturating_add(samples);
    }
}

/// One function in one calling context.
pub struct Node<'a> {
    /// Always a lower index.
    pub parent: Option<ContextId>,
    pub site: Option<CallSite>,
    /// An index into the program's functions.
    pub function: usize,
    pub paths: Cow<'a, BTreeMap<u64, Tally>>,
    /// How many of its paths began at the function's entry. Recursive calls are among them.
    pub entries: u64,
    pub own: Amount<'a>,
    /// With the nodes under it. Work that recursion takes back to an ancestor is that ancestor's.
    pub inclusive: Amount<'a>,
}

pub struct CallTree<'a> {
    pub program: &'a Program,
    /// The program's contexts, then a root for each function's counts that have no context.
    pub nodes: Vec<Node<'a>>,
}

impl<'a> CallTree<'a> {
    pub fn of(program: &'a Program) -> Self {
        let mut unplaced: Vec<_> =
            program.functions.iter().map(|f| Cow::Borrowed(&f.paths)).collect();
        let mut nodes = Vec::new();
        for context in program.contexts.iter() {
            let left = unplaced[context.function].to_mut();
            for (path, tally) in &context.paths {
                // Only sums that saturated leave too little.
                if left.get_mut(path).is_some_and(|it| it.subtract(tally).is_err() || it.is_empty())
                {
                    left.remove(path);
                }
            }
            let node = Node::root(program, context.function, Cow::Borrowed(&context.paths));
            nodes.push(Node { parent: context.parent, site: context.site, ..node });
        }
        let unplaced = unplaced.into_iter().enumerate().filter(|(_, paths)| !paths.is_empty());
        nodes.extend(unplaced.map(|(function, paths)| Node::root(program, function, paths)));
        for id in (0..nodes.len()).rev() {
            let (earlier, [node, ..]) = nodes.split_at_mut(id) else {
                unreachable!("id is a node")
            };
            node.inclusive += &node.own;
            if let Some(parent) = node.parent {
                earlier[parent].inclusive += &node.inclusive;
            }
        }
        Self { program, nodes }
    }

    /// Whether every count is in its own calling context.
    pub fn is_exact(&self) -> bool {
        let contexts = &self.program.contexts;
        !contexts.is_empty()
            && contexts.len() == self.nodes.len()
            && contexts.iter().all(|context| !context.is_truncated)
    }

    pub fn function(&self, node: &Node) -> &'a Function {
        &self.program.functions[node.function]
    }

    /// The whole program's, without the samples that are on no path.
    pub fn total(&self) -> Amount<'a> {
        let mut total = Amount::default();
        self.nodes.iter().for_each(|node| total += &node.own);
        total
    }
}

impl<'a> Node<'a> {
    fn root(program: &'a Program, index: usize, paths: Cow<'a, BTreeMap<u64, Tally>>) -> Self {
        let (function, mut own, mut entries) = (&program.functions[index], Amount::default(), 0u64);
        for (&number, tally) in paths.iter() {
            let path = function.decode(number);
            let cost = u128::from(tally.count) * u128::from(function.instructions(&path));
            own.cost = own.cost.saturating_add(cost);
            entries = entries.saturating_add(if path.start == StartKind::Entry {
                tally.count
            } else {
                0
            });
            // The program holds each event's name for longer than `paths` may.
            for event in function.paths.get(&number).into_iter().flat_map(|it| it.samples.keys()) {
                own.add_samples(event, tally.samples.get(event).copied().unwrap_or(0));
            }
        }
        let inclusive = Amount::default();
        Self { parent: None, site: None, function: index, paths, entries, own, inclusive }
    }
}

/// The cost and samples of some of a function's paths, divided as [`line_cost`] says.
pub fn costs_by_location<'a>(
    function: &Function,
    paths: &'a BTreeMap<u64, Tally>,
) -> BTreeMap<Option<LocationId>, Amount<'a>> {
    let mut amounts = BTreeMap::<_, Amount>::new();
    for (&number, tally) in paths {
        let path = function.decode(number);
        for (location, cost) in line_cost::of_path(function, &path, tally.count) {
            amounts.entry(location).or_default().cost += u128::from(cost);
        }
        for (event, &samples) in &tally.samples {
            for (_, location, samples) in line_cost::spread(function, &path, tally, event, samples)
            {
                amounts.entry(location).or_default().add_samples(event, samples);
            }
        }
    }
    amounts
}

/// The call at a site. Copies of a function can differ in their calls, so there may be none.
pub fn call_at(function: &Function, site: Option<CallSite>) -> Option<&Call> {
    let site = site?;
    function.map().blocks.get(site.block as usize)?.calls.get(site.call as usize)
}

/// Where a site is: in the function's own source, and then in each function inlined there.
pub fn locations_of(function: &Function, site: Option<CallSite>) -> Vec<&Location> {
    let location = call_at(function, site).and_then(|call| call.location);
    let mut stack: Vec<_> =
        location.into_iter().flat_map(|id| function.module.inline_stack(id)).collect();
    stack.reverse();
    stack
}
