//! Carries out a plan: builds the path register in SSA form, and calls back where paths end.

use std::collections::BTreeMap;

use pathprof_paths::{BlockId, Number, Place, Plan, Update};
use rustc_hash::FxHashMap;

use crate::graph::{Blocks, has_unsplittable_edges};
use crate::llvm::{Block, Builder, Opcode, Predicate, Type, Value};

type EdgeId = (BlockId, BlockId);

/// Counts one path. It gets the index of the site, and a way to compute the path's number plus any
/// constant in a single addition.
pub type Count<'a> = dyn FnMut(&Builder, usize, &dyn Fn(u64) -> Value) + 'a;

/// `is_optimized` says that only the code generator is still to come.
pub fn apply(plan: &Plan, blocks: &Blocks, is_optimized: bool, count: &mut Count) {
    let terminators = blocks.iter().map(|(block, _)| block.terminator()).collect();
    let mut applier = Applier {
        plan,
        blocks,
        is_optimized,
        terminators,
        spots: FxHashMap::default(),
        middles: FxHashMap::default(),
        registers: FxHashMap::default(),
    };
    applier.make_room();
    applier.build_register();
    applier.count_paths(count);
}

struct Applier<'a> {
    plan: &'a Plan,
    blocks: &'a Blocks,
    is_optimized: bool,
    /// Blocks get split, so a block's terminator is what identifies its edges.
    terminators: Vec<Value>,
    /// What an edge's code goes before, if it has a place that runs only when it is taken.
    spots: FxHashMap<EdgeId, Value>,
    /// The blocks that were put on edges.
    middles: FxHashMap<EdgeId, Block>,
    /// The register at the bottom of each block that has one.
    registers: FxHashMap<BlockId, Value>,
}

impl Applier<'_> {
    fn terminator(&self, block: BlockId) -> Value {
        self.terminators[block.index()]
    }

    /// The block that an edge now arrives from.
    fn source(&self, edge: EdgeId) -> Block {
        self.middles.get(&edge).copied().unwrap_or_else(|| self.terminator(edge.0).block())
    }

    /// Makes every change to the edges, before any phi depends on them.
    fn make_room(&mut self) {
        for site in &self.plan.sites {
            if let Place::Edge(from, to) = site.place {
                self.find_spot((from, to));
            }
        }
        for (&edge, update) in &self.plan.updates {
            // A constant is loaded before the branch, which is cheap only if there are few.
            let is_costly_constant = matches!(update, Update::Set(_))
                && (self.terminator(edge.0).is(Opcode::LLVMSwitch)
                    || self.blocks.ir(edge.1).is_landing_pad());
            let is_addition = matches!(update, Update::Add(1..));
            if is_costly_constant || (is_addition && !self.can_sink_onto(edge)) {
                self.find_spot(edge);
            }
        }
        let mut bypassing: BTreeMap<BlockId, Vec<BlockId>> = BTreeMap::new();
        for &(from, to) in &self.plan.bypasses {
            bypassing.entry(to).or_default().push(from);
        }
        for site in &self.plan.sites {
            if let Place::Arrival(to) = site.place {
                let sources = bypassing[&to].iter().map(|&from| self.source((from, to)));
                self.blocks.ir(to).bypass(&sources.collect::<Vec<_>>());
            }
        }
    }

    /// Whether an addition can go before the branch, although the edge would need a block of its
    /// own for it. The code generator then makes that block, in less time than it takes over ours.
    fn can_sink_onto(&self, (from, to): EdgeId) -> bool {
        let branch = self.terminator(from);
        self.is_optimized
            && branch.is(Opcode::LLVMBr)
            && branch.successors().count() == 2
            && self.blocks.ir(to).predecessors().nth(1).is_some()
    }

    fn find_spot(&mut self, edge: EdgeId) {
        let (terminator, to) = (self.terminator(edge.0), self.blocks.ir(edge.1));
        if self.spots.contains_key(&edge) || has_unsplittable_edges(terminator) {
            return;
        }
        let from = terminator.block();
        let is_only_way_out = !terminator.is_call() && terminator.successors().all(|at| at == to);
        let is_only_way_in = to.predecessors().all(|at| at == from);
        let spot = if is_only_way_out && self.blocks.ending(edge.0).exit.is_none() {
            self.blocks.ending(edge.0).bottom
        } else if is_only_way_in {
            to.top()
        } else if to.is_landing_pad() {
            return self.split_landing_pad(edge.1);
        } else {
            let middle = from.split_edge(to);
            self.middles.insert(edge, middle);
            middle.terminator()
        };
        self.spots.insert(edge, spot);
    }

    fn split_landing_pad(&mut self, pad: BlockId) {
        let throwers: Vec<_> = self.blocks.ir(pad).predecessors().collect();
        self.blocks.ir(pad).split_landing_pad();
        for from in throwers {
            let own_pad = from.terminator().successors().last().expect("an invoke has a pad");
            self.middles.insert((self.blocks.id(from), pad), own_pad);
            self.spots.insert((self.blocks.id(from), pad), own_pad.terminator());
        }
    }

    fn build_register(&mut self) {
        let mut updates_into: FxHashMap<BlockId, Vec<(BlockId, Update)>> = FxHashMap::default();
        for (&(from, to), &update) in &self.plan.updates {
            updates_into.entry(to).or_default().push((from, update));
        }
        for &id in &self.plan.register_blocks {
            let block = self.blocks.ir(id);
            let updates = updates_into.remove(&id).unwrap_or_default();
            let arriving = updates.into_iter().map(|(from, update)| {
                (self.source((from, id)), self.updated_register((from, id), update))
            });
            let mut register = match self.plan.on_entry.filter(|_| id.index() == 0) {
                Some(value) => block.function().module().word(value),
                None => merge(block, &arriving.collect()),
            };
            if let Some(&restart) = self.plan.on_second_return.get(&id) {
                for call in self.blocks.ending(id).reentry_points() {
                    register = restart_on_second_return(call, register, restart);
                }
            }
            self.registers.insert(id, register);
        }
    }

    fn updated_register(&self, edge: EdgeId, update: Update) -> Value {
        match update {
            Update::Set(value) => self.blocks.ir(edge.1).function().module().word(value),
            Update::Add(0) => self.registers[&edge.0],
            Update::Add(value) => {
                let spot = self.spots.get(&edge).copied().unwrap_or(self.terminator(edge.0));
                Builder::before(spot).plus(self.registers[&edge.0], value)
            }
        }
    }

    fn count_paths(&self, count: &mut Count) {
        let mut on_unsplittable_edges = Vec::new();
        for (index, site) in self.plan.sites.iter().enumerate() {
            let (block, spot) = match site.place {
                Place::Exit(block) => (block, self.blocks.ending(block).bottom),
                Place::Arrival(block) => (block, self.blocks.ir(block).terminator()),
                Place::Edge(from, to) if self.spots.contains_key(&(from, to)) => {
                    (from, self.spots[&(from, to)])
                }
                Place::Edge(from, to) => {
                    // The target learns from a phi whether it was reached this way. 0 means no.
                    let before_jump = Builder::before(self.terminator(from));
                    let key = self.number(&before_jump, from, site.number, 1);
                    let arriving = FxHashMap::from_iter([(self.source((from, to)), key)]);
                    on_unsplittable_edges.push((index, to, merge(self.blocks.ir(to), &arriving)));
                    continue;
                }
            };
            let builder = Builder::before(spot);
            count(&builder, index, &|plus| self.number(&builder, block, site.number, plus));
        }
        for (index, to, key) in on_unsplittable_edges {
            let builder = Builder::before(self.blocks.ir(to).top());
            let came_this_way = builder.compare(Predicate::LLVMIntNE, key, builder.word(0));
            let builder = builder.rarely(came_this_way);
            count(&builder, index, &|plus| builder.plus(key, plus.wrapping_sub(1)));
        }
    }

    fn number(&self, builder: &Builder, block: BlockId, number: Number, plus: u64) -> Value {
        match number {
            Number::Known(value) => builder.word(value.wrapping_add(plus)),
            Number::RegisterPlus(value) => {
                builder.plus(self.registers[&block], value.wrapping_add(plus))
            }
        }
    }
}

/// The word that arrives in `block`, which is 0 from any predecessor that is not listed.
fn merge(block: Block, arriving: &FxHashMap<Block, Value>) -> Value {
    let zero = block.function().module().word(0);
    let from = |source| (arriving.get(&source).copied().unwrap_or(zero), source);
    let incoming: Vec<_> = block.predecessors().map(from).collect();
    match incoming.first() {
        Some(first) if incoming.iter().all(|each| each.0 == first.0) => first.0,
        _ => Builder::phi(block, Type::Word, &incoming),
    }
}

/// After `longjmp` the register is stale, or garbage. A flag in the frame tells the two returns
/// apart, and the second starts a new path.
fn restart_on_second_return(call: Value, register: Value, restart: u64) -> Value {
    let entry = call.block().function().blocks().next().expect("a function has an entry");
    let has_returned = Builder::before(entry.top()).stack_slot(Type::Word);
    let before = Builder::before(call);
    before.store_volatile(has_returned, before.word(0));
    let after = Builder::before(call.next().expect("a call is not a terminator"));
    let flag = after.load_volatile(Type::Word, has_returned);
    after.store_volatile(has_returned, after.word(1));
    let is_second = after.compare(Predicate::LLVMIntNE, flag, after.word(0));
    after.select(is_second, after.word(restart), register)
}
