//! Decides where to load a value of the thread's that markers need, such as its slab's address.
//!
//! ```text
//! loop: br %rare, %slow, %next          loop: %a = phi [%first, %pre], [%b, %next]
//! slow: call @f()                  =>   slow: call @f(); %again = load
//! next: count(%w)                       next: %b = phi [%a, %loop], [%again, %slow]
//!                                             count(%w) through %b
//! ```
//!
//! The value is never kept across a call, because `fork` gives the child another, and a fiber may
//! come back on another thread. So every route from a call to a marker needs a load. The cheapest
//! such set of loads is a minimum cut between calls and markers, with block frequencies as the
//! capacities, as in Xue and Cai's speculative partial redundancy elimination.

use petgraph::Direction::{Incoming, Outgoing};
use petgraph::algo::dinics;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeRef;
use rustc_hash::FxHashMap;

use crate::llvm::{Analyses, Block, Builder, Function, Instruction, SsaUpdater, Value};

/// Finding the cut takes more than linear time, so in larger functions each block loads for itself.
const MOST_BLOCKS: usize = 10_000;
/// What a load's bytes are taken to cost, in runs for each call.
const COST_OF_SIZE: f64 = 0.02;
const UNCUTTABLE: u64 = 1 << 60;

/// What an instruction means for the value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Effect {
    pub uses: bool,
    /// Afterwards it must be loaded again.
    pub kills: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    /// The value that arrives in the block.
    Arriving,
    /// An index into the loads.
    Load(usize),
}

#[derive(Default)]
pub struct Placement {
    /// What each load goes before.
    pub loads: Vec<Instruction>,
    uses: Vec<(Instruction, Source)>,
    /// The load that reaches the bottom of a block.
    leaving: Vec<(Block, usize)>,
}

/// A block that may have the value at its top or its bottom.
struct Summary {
    block: Block,
    /// The first use, unless a call comes before it.
    exposed_use: Option<Instruction>,
    /// `None` if the value is dead at the bottom.
    bottom: Option<Source>,
}

impl Placement {
    /// With `start`, the first load goes before that instruction of the entry block, at no cost.
    pub fn new(
        function: Function,
        analyses: Option<&Analyses>,
        start: Option<Instruction>,
        effect: &dyn Fn(Instruction) -> Effect,
    ) -> Self {
        let mut it = Self { loads: Vec::from_iter(start), ..Self::default() };
        let analyses = analyses.filter(|_| function.blocks().nth(MOST_BLOCKS).is_none());
        let mut summaries = Vec::new();
        for block in function.blocks() {
            let top = match summaries.is_empty() {
                true => start.map(|_| Source::Load(0)),
                false => analyses.map(|_| Source::Arriving),
            };
            summaries.push(it.scan(block, top, effect));
        }
        if let Some(analyses) =
            analyses.filter(|_| summaries.iter().any(|it| it.exposed_use.is_some()))
        {
            it.cut(&mut summaries, analyses);
        }
        for Summary { block, bottom, .. } in summaries {
            if let Some(Source::Load(load)) = bottom {
                it.leaving.push((block, load));
            }
        }
        it
    }

    fn add_load(&mut self, before: Instruction) -> Source {
        self.loads.push(before);
        Source::Load(self.loads.len() - 1)
    }

    fn scan(
        &mut self,
        block: Block,
        mut current: Option<Source>,
        effect: &dyn Fn(Instruction) -> Effect,
    ) -> Summary {
        let mut exposed_use = None;
        for at in block.instructions() {
            let Effect { uses, kills } = effect(at);
            if uses {
                let source = *current.get_or_insert_with(|| self.add_load(at));
                exposed_use = exposed_use.or((source == Source::Arriving).then_some(at));
                self.uses.push((at, source));
            }
            current = current.filter(|_| !kills);
        }
        Summary { block, exposed_use, bottom: current }
    }

    /// Each block has a node for its top and one for its bottom. What flows is the lack of a value.
    fn cut(&mut self, summaries: &mut [Summary], analyses: &Analyses) {
        let mut network = DiGraph::<(), u64>::new();
        let [calls, uses] = [(); 2].map(|()| network.add_node(()));
        let ends = |each: &Summary| (each.block, [(); 2].map(|()| network.add_node(())));
        let nodes: FxHashMap<_, _> = summaries.iter().map(ends).collect();
        for &Summary { block, exposed_use, bottom: source } in &*summaries {
            let [top, bottom] = nodes[&block];
            let cost = ((analyses.frequency(block).min(1e9) + COST_OF_SIZE) * 256.0) as u64;
            if exposed_use.is_some() {
                network.add_edge(top, uses, cost);
            }
            match source {
                None if block.terminator().as_call().is_some() => {
                    network.add_edge(calls, bottom, UNCUTTABLE)
                }
                None => network.add_edge(calls, bottom, cost),
                Some(Source::Arriving) if exposed_use.is_none() => {
                    network.add_edge(top, bottom, cost)
                }
                Some(_) => continue,
            };
            for to in block.successors() {
                network.add_edge(bottom, nodes[&to][0], UNCUTTABLE);
            }
        }
        let has_value = sink_side(&network, calls, uses);
        let mut own_loads = FxHashMap::default();
        for each in summaries {
            let [at_top, at_bottom] = nodes[&each.block].map(|node| has_value[node.index()]);
            let passes_on = each.bottom == Some(Source::Arriving);
            if let Some(first) = each.exposed_use.filter(|_| !at_top) {
                let load = self.add_load(first);
                own_loads.insert(each.block, load);
                each.bottom = if passes_on { Some(load) } else { each.bottom };
            } else if at_bottom && passes_on && !at_top {
                each.bottom = Some(self.add_load(each.block.terminator()));
            }
            if at_bottom && each.bottom.is_none() {
                each.bottom = Some(self.add_load(each.block.terminator()));
            }
        }
        for (at, source) in self.uses.iter_mut().filter(|each| each.1 == Source::Arriving) {
            *source = own_loads.get(&at.block()).copied().unwrap_or(Source::Arriving);
        }
    }

    /// Inserts the loads, and returns each use with its value. `load` is told which load it is.
    pub fn build(self, load: impl Fn(&Builder, usize) -> Value) -> Vec<(Instruction, Value)> {
        let loads = self.loads.iter().enumerate();
        let values: Vec<_> = loads.map(|(index, &at)| load(&Builder::before(at), index)).collect();
        let Some(&first) = values.first() else { return Vec::new() };
        let updater = SsaUpdater::new(first);
        self.leaving.iter().for_each(|&(block, load)| updater.define(block, values[load]));
        let mut arriving = FxHashMap::default();
        let resolve = |(at, source): (Instruction, Source)| match source {
            Source::Load(load) => (at, values[load]),
            Source::Arriving => {
                (at, *arriving.entry(at.block()).or_insert_with(|| updater.at_top(at.block())))
            }
        };
        self.uses.into_iter().map(resolve).collect()
    }
}

/// For each node, whether it is past the minimum cut that is nearest the sink. Loading as late as
/// that keeps the value in a register for the shortest time.
fn sink_side(network: &DiGraph<(), u64>, source: NodeIndex, sink: NodeIndex) -> Vec<bool> {
    let (_, flows) = dinics(network, source, sink);
    let mut reaches_sink = vec![false; network.node_count()];
    let mut pending = vec![sink];
    while let Some(node) = pending.pop() {
        if !std::mem::replace(&mut reaches_sink[node.index()], true) {
            let with_room = network.edges_directed(node, Incoming);
            let with_room = with_room.filter(|edge| flows[edge.id().index()] < *edge.weight());
            let in_use = network.edges_directed(node, Outgoing);
            let in_use = in_use.filter(|edge| flows[edge.id().index()] > 0);
            pending.extend(
                with_room.map(|edge| edge.source()).chain(in_use.map(|edge| edge.target())),
            );
        }
    }
    reaches_sink
}
