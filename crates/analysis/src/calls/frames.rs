//! The call tree as the source has it, with a frame for each inlined function.

use std::collections::{BTreeMap, HashMap};

use pathprof_profile::counts::Tally;
use pathprof_profile::map::{LocationId, ScopeId};
use pathprof_profile::program::Function;

use super::{Amount, CallGraph, CallTree, call_at, costs_by_location};

pub struct Frame<'a> {
    /// Always a lower index.
    pub parent: Option<usize>,
    /// An index into the tree's nodes: the context whose code it is, with its paths and its calls.
    pub node: usize,
    /// The source function, in the module of the node's function, if it is an inlined one.
    pub inlined: Option<ScopeId>,
    /// The call that led to it, in the module of its parent's function.
    pub called_at: Option<LocationId>,
    /// Its division between a function and what was inlined into it is an estimate.
    pub own: Amount<'a>,
    pub inclusive: Amount<'a>,
}

/// One call that was inlined into a function, summed over the function's contexts.
pub struct InlinedCost<'a> {
    /// How many inlined calls it is inside.
    pub depth: usize,
    pub scope: ScopeId,
    pub called_at: LocationId,
    pub own: Amount<'a>,
    pub inclusive: Amount<'a>,
}

#[derive(Default)]
struct Frames<'a> {
    all: Vec<Frame<'a>>,
    /// By the frame of the function that they were inlined into, and their call.
    inlined: HashMap<(usize, LocationId), usize>,
}

impl<'a> Frames<'a> {
    /// Adds a node's own frame, which it returns, and those of the code inlined into it.
    fn add(
        &mut self,
        function: &'a Function,
        node: usize,
        paths: &'a BTreeMap<u64, Tally>,
        parent: Option<usize>,
        called_at: Option<LocationId>,
    ) -> usize {
        let host = self.all.len();
        let (own, inclusive) = Default::default();
        self.all.push(Frame { parent, node, inlined: None, called_at, own, inclusive });
        for (location, amount) in costs_by_location(function, paths) {
            let frame = self.holding(function, host, location);
            self.all[frame].own += &amount;
        }
        host
    }

    /// The innermost frame at a location of the function whose frame is `host`.
    fn holding(&mut self, function: &Function, host: usize, location: Option<LocationId>) -> usize {
        let stack = location.into_iter().flat_map(|id| function.module.inline_stack(id));
        let calls = Vec::from_iter(stack.filter_map(|at| Some((at.scope, at.inlined_at?))));
        calls.into_iter().rev().fold(host, |parent, (scope, call)| {
            *self.inlined.entry((host, call)).or_insert_with(|| {
                let (node, (own, inclusive)) = (self.all[host].node, Default::default());
                let (parent, inlined, called_at) = (Some(parent), Some(scope), Some(call));
                self.all.push(Frame { parent, node, inlined, called_at, own, inclusive });
                self.all.len() - 1
            })
        })
    }

    fn summed(mut self) -> Vec<Frame<'a>> {
        for id in (0..self.all.len()).rev() {
            let (earlier, [frame, ..]) = self.all.split_at_mut(id) else {
                unreachable!("id is a frame")
            };
            frame.inclusive += &frame.own;
            if let Some(parent) = frame.parent {
                earlier[parent].inclusive += &frame.inclusive;
            }
        }
        self.all
    }
}

impl CallTree<'_> {
    /// What a flame graph shows.
    pub fn frames(&self) -> Vec<Frame<'_>> {
        let (mut frames, mut hosts) = (Frames::default(), Vec::new());
        for (id, node) in self.nodes.iter().enumerate() {
            let caller =
                node.parent.map(|parent| (self.function(&self.nodes[parent]), hosts[parent]));
            let at = caller.and_then(|(caller, _)| call_at(caller, node.site)?.location);
            let parent = caller.map(|(caller, host)| frames.holding(caller, host, at));
            hosts.push(frames.add(self.function(node), id, &node.paths, parent, at));
        }
        frames.summed()
    }
}

impl<'a> CallGraph<'a> {
    /// The calls that were inlined into a function and ran. Each comes before those inside it, and
    /// the costliest come first.
    pub fn inlined_into(&self, index: usize) -> Vec<InlinedCost<'a>> {
        let function = &self.tree.program.functions[index];
        let mut frames = Frames::default();
        let host = frames.add(function, 0, &function.paths, None, None);
        for &edge in &self.functions[index].callees {
            let edge = &self.edges[edge];
            let at = call_at(function, edge.site).and_then(|call| call.location);
            let frame = frames.holding(function, host, at);
            frames.all[frame].inclusive += &edge.inclusive;
        }
        let frames = frames.summed();
        let mut children = vec![Vec::new(); frames.len()];
        let mut cheapest_first = Vec::from_iter(1..frames.len());
        cheapest_first.sort_by_key(|&id| frames[id].inclusive.cost);
        cheapest_first
            .into_iter()
            .for_each(|id| children[frames[id].parent.unwrap_or(host)].push(id));
        let (mut listed, mut pending) = (Vec::new(), vec![(host, 0)]);
        while let Some((id, depth)) = pending.pop() {
            let Frame { inlined, called_at, own, inclusive, .. } = &frames[id];
            if let Some((scope, called_at)) = inlined.zip(*called_at) {
                let (own, inclusive) = (own.clone(), inclusive.clone());
                listed.push(InlinedCost { depth: depth - 1, scope, called_at, own, inclusive });
            }
            pending.extend(children[id].iter().map(|&child| (child, depth + 1)));
        }
        listed
    }
}
