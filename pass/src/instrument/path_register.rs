//! Carries out a plan: builds the path register in SSA form, and calls back where paths end.
//!
//! ```text
//! a: br %c, %b, %j         a: br %c, %b, %j
//! b: br %j            =>   b: br %j
//! j: ret                   j: %r = phi [0, %a], [1, %b]
//!                             count(%r)
//!                             ret
//! ```
//!
//! Each update is an operand of the target's phi, so it takes effect only when its edge is taken,
//! wherever it is computed. A count has an effect, so it needs a place of its own on the edge.

use std::collections::BTreeMap;

use pathprof_paths::{BlockId, Number, Place, Plan, Update};
use rustc_hash::FxHashMap;

use super::graph::Blocks;
use crate::llvm::{Block, Builder, Instruction, Opcode, Terminator, Type, Value};

type EdgeId = (BlockId, BlockId);

/// Counts one path. It gets the index of the site, and a way to compute the path's number plus any
/// constant in a single addition.
pub type CountPath<'a> = dyn FnMut(&Builder, usize, &dyn Fn(u64) -> Value) + 'a;

/// Where the register lives, which depends on what will run after the pass.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Register {
    ToBeOptimized,
    /// Only the code generator is still to come.
    Final,
    /// In one stack slot. At `-O0` each phi would get a slot of its own.
    InMemory,
}

pub fn build(plan: &Plan, blocks: &Blocks, register: Register, count: &mut CountPath) {
    let start = || Builder::at_start(blocks.ir(BlockId::new(0)).function());
    let needs_slot = register == Register::InMemory && !plan.register_blocks.is_empty();
    let slot = needs_slot.then(|| start().stack_slot(Type::WORD));
    let terminators = blocks.iter().map(|(block, _)| block.terminator()).collect();
    let mut builder = RegisterBuilder {
        plan,
        blocks,
        is_optimized: register == Register::Final,
        slot,
        terminators,
        points: FxHashMap::default(),
        middles: FxHashMap::default(),
        registers: FxHashMap::default(),
    };
    builder.split_edges();
    if let Some(slot) = slot {
        // A count on an edge reads the slot before that edge's update is stored.
        builder.count_paths(count);
        plan.on_entry.inspect(|&value| {
            start().store(slot, start().word(value));
        });
        builder.store_updates(slot);
    } else {
        builder.build_register();
        builder.count_paths(count);
    }
}

struct RegisterBuilder<'a> {
    plan: &'a Plan,
    blocks: &'a Blocks,
    is_optimized: bool,
    /// The register's address, if it is in memory.
    slot: Option<Value>,
    /// Blocks get split, so a block's terminator is what identifies its edges.
    terminators: Vec<Instruction>,
    /// What an edge's code goes before, if it has a place that runs only when it is taken.
    points: FxHashMap<EdgeId, Instruction>,
    /// The blocks that were put on edges.
    middles: FxHashMap<EdgeId, Block>,
    /// The register at the bottom of each block that has one.
    registers: FxHashMap<BlockId, Value>,
}

impl RegisterBuilder<'_> {
    fn terminator(&self, block: BlockId) -> Instruction {
        self.terminators[block.index()]
    }

    /// The block that an edge now arrives from.
    fn source(&self, edge: EdgeId) -> Block {
        self.middles.get(&edge).copied().unwrap_or_else(|| self.terminator(edge.0).block())
    }

    /// Makes every change to the edges, before any phi depends on them.
    fn split_edges(&mut self) {
        for site in &self.plan.sites {
            if let Place::Edge(from, to) = site.place {
                self.find_insertion_point((from, to));
            }
        }
        for (&edge, update) in &self.plan.updates {
            // A constant is loaded before the branch, which is cheap only if there are few.
            let is_costly_constant = matches!(update, Update::Set(_))
                && (self.terminator(edge.0).is(Opcode::SWITCH)
                    || self.blocks.ir(edge.1).is_landing_pad());
            let is_addition = matches!(update, Update::Add(1..));
            let is_store = self.slot.is_some() && *update != Update::Add(0);
            if is_store || is_costly_constant || (is_addition && !self.can_sink_onto(edge)) {
                self.find_insertion_point(edge);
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
        self.is_optimized
            && matches!(self.terminator(from).block().terminator_kind(), Terminator::Branch { .. })
            && self.blocks.ir(to).is_join()
    }

    fn find_insertion_point(&mut self, edge: EdgeId) {
        let (from, to) = (self.terminator(edge.0).block(), self.blocks.ir(edge.1));
        if self.points.contains_key(&edge) || from.has_unsplittable_edges() {
            return;
        }
        let is_only_way_out =
            from.terminator().as_call().is_none() && from.successors().all(|at| at == to);
        // In memory the order of accesses matters, so each edge needs a point of its own.
        let is_only_way_in = self.slot.is_none() && to.predecessors().all(|at| at == from);
        let point = if is_only_way_out && self.blocks.ending(edge.0).exit.is_none() {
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
        self.points.insert(edge, point);
    }

    fn split_landing_pad(&mut self, pad: BlockId) {
        let throwers: Vec<_> = self.blocks.ir(pad).predecessors().collect();
        self.blocks.ir(pad).split_landing_pad();
        for from in throwers {
            let own_pad = from.successors().last().expect("an invoke has a pad");
            self.middles.insert((self.blocks.id(from), pad), own_pad);
            self.points.insert((self.blocks.id(from), pad), own_pad.terminator());
        }
    }

    fn updates_by_target(&self) -> FxHashMap<BlockId, Vec<(BlockId, Update)>> {
        let mut updates_into: FxHashMap<BlockId, Vec<(BlockId, Update)>> = FxHashMap::default();
        for (&(from, to), &update) in &self.plan.updates {
            updates_into.entry(to).or_default().push((from, update));
        }
        updates_into
    }

    fn build_register(&mut self) {
        let mut updates_into = self.updates_by_target();
        for &id in &self.plan.register_blocks {
            let block = self.blocks.ir(id);
            let updates = updates_into.remove(&id).unwrap_or_default();
            let arriving = updates.into_iter().map(|(from, update)| {
                (self.source((from, id)), self.updated_register((from, id), update))
            });
            let mut register = match self.plan.on_entry.filter(|_| id.index() == 0) {
                Some(value) => block.function().module().word(value).value(),
                None => merge(block, &arriving.collect()),
            };
            if let Some(&restart) = self.plan.on_second_return.get(&id) {
                for call in self.blocks.ending(id).reentry_points() {
                    let (after, is_second) = detect_second_return(call);
                    register = after.select(is_second, after.word(restart), register);
                }
            }
            self.registers.insert(id, register);
        }
    }

    fn store_updates(&self, slot: Value) {
        let updated = |builder: &Builder, update| match update {
            Update::Set(value) => builder.word(value),
            Update::Add(value) => builder.plus(builder.load(Type::WORD, slot), value),
        };
        let mut updates_into = self.updates_by_target();
        for &id in &self.plan.register_blocks {
            let mut updates = updates_into.remove(&id).unwrap_or_default();
            for (from, update) in updates.iter_mut().filter(|each| each.1 != Update::Add(0)) {
                if let Some(&point) = self.points.get(&(*from, id)) {
                    let builder = Builder::before(point);
                    builder
                        .store(slot, updated(&builder, std::mem::replace(update, Update::Add(0))));
                }
            }
            // What is left is on edges that cannot be split, and arrives by a phi.
            if updates.iter().any(|each| each.1 != Update::Add(0)) {
                let arriving = updates.into_iter().map(|(from, update)| {
                    let source = self.source((from, id));
                    (source, updated(&Builder::before(source.terminator()), update))
                });
                let register = merge(self.blocks.ir(id), &arriving.collect());
                Builder::before(self.blocks.ir(id).top()).store(slot, register);
            }
            if let Some(&restart) = self.plan.on_second_return.get(&id) {
                for call in self.blocks.ending(id).reentry_points() {
                    let (after, is_second) = detect_second_return(call);
                    let register = after.load(Type::WORD, slot);
                    after.store(slot, after.select(is_second, after.word(restart), register));
                }
            }
        }
    }

    fn updated_register(&self, edge: EdgeId, update: Update) -> Value {
        match update {
            Update::Set(value) => self.blocks.ir(edge.1).function().module().word(value).value(),
            Update::Add(0) => self.registers[&edge.0],
            Update::Add(value) => {
                let point = self.points.get(&edge).copied().unwrap_or(self.terminator(edge.0));
                Builder::before(point).plus(self.registers[&edge.0], value)
            }
        }
    }

    fn count_paths(&self, count: &mut CountPath) {
        let mut on_unsplittable_edges = Vec::new();
        for (index, site) in self.plan.sites.iter().enumerate() {
            let (block, point) = match site.place {
                Place::Exit(block) => (block, self.blocks.ending(block).bottom),
                Place::Arrival(block) => (block, self.blocks.ir(block).terminator()),
                Place::Edge(from, to) if self.points.contains_key(&(from, to)) => {
                    (from, self.points[&(from, to)])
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
            let builder = Builder::before(point);
            count(&builder, index, &|plus| self.number(&builder, block, site.number, plus));
        }
        for (index, to, key) in on_unsplittable_edges {
            let builder = Builder::before(self.blocks.ir(to).top());
            let came_this_way = builder.is_nonzero(key);
            let builder = builder.rarely(came_this_way);
            count(&builder, index, &|plus| builder.plus(key, plus.wrapping_sub(1)));
        }
    }

    fn number(&self, builder: &Builder, block: BlockId, number: Number, plus: u64) -> Value {
        match number {
            Number::Known(value) => builder.word(value.wrapping_add(plus)),
            Number::RegisterPlus(value) => {
                let load = |slot| builder.load(Type::WORD, slot);
                let register = self.slot.map_or_else(|| self.registers[&block], load);
                builder.plus(register, value.wrapping_add(plus))
            }
        }
    }
}

/// The word that arrives in `block`, which is 0 from any predecessor that is not listed.
fn merge(block: Block, arriving: &FxHashMap<Block, Value>) -> Value {
    let zero = block.function().module().word(0).value();
    let from = |source| (arriving.get(&source).copied().unwrap_or(zero), source);
    let incoming: Vec<_> = block.predecessors().map(from).collect();
    match incoming.first() {
        Some(first) if incoming.iter().all(|each| each.0 == first.0) => first.0,
        _ => Builder::phi(block, Type::WORD, &incoming).value(),
    }
}

/// After `longjmp` the register is stale, or garbage. A flag in the frame tells the two returns
/// apart, and the second starts a new path. Returns a builder after the call, and that condition.
fn detect_second_return(call: Instruction) -> (Builder, Value) {
    let has_returned = Builder::before(call.function().entry().top()).stack_slot(Type::WORD);
    let before = Builder::before(call);
    before.store_volatile(has_returned, before.word(0));
    let after = Builder::before(call.next().expect("a call is not a terminator"));
    let flag = after.load_volatile(Type::WORD, has_returned);
    after.store_volatile(has_returned, after.word(1));
    let is_second = after.is_nonzero(flag);
    (after, is_second)
}
