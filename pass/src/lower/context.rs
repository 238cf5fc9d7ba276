//! Keeps each frame's node in the calling context tree. [`pathprof_abi::context`] describes the tree.
//!
//! ```text
//!                       %incoming = site
//!                       %node = the slot at %incoming, or the runtime's answer if that is not ours
//! count(%w)             add 1 to base + %node + %w
//! call(2); @f()    =>   site = the slot of call 2 in %node; @f()
//! ret                   site = %incoming; ret
//! ```
//!
//! A caller that keeps contexts sets the site before each call. Any other, such as `qsort`, relies on
//! its callee to put the site back, so that the next callback finds the same one.

use pathprof_abi::context::{
    ContextFunction, MAX_SLAB_BYTES, SLOT_BYTES, function_id, symbol_hash,
};
use pathprof_abi::symbol;
use pathprof_profile::map::CounterTable;
use rustc_hash::FxHashSet;

use super::count::{add_to_slab, slab_effect};
use super::placement::Placement;
use super::symbols::UnitSymbols;
use crate::ir::effects::is_real_call;
use crate::ir::marker::{self, Marker};
use crate::ir::{Node, TailCall, Unit};
use crate::llvm::{
    Analyses, Block, Builder, Call, Function, Instruction, Module, Storage, Terminator, Value,
    Variable,
};
use crate::target::{Image, Target};

/// The largest page of any processor.
const ARENA_ALIGNMENT: u32 = 64 << 10;

/// Where an executable's threads count until they are attached.
pub fn define_arena(module: Module) -> Variable {
    let zeros = module.zero_words(MAX_SLAB_BYTES / 8);
    module.variable(symbol!(context_arena)).unwrap_or_else(|| {
        let arena = module.define(symbol!(context_arena), zeros, Storage::Variable);
        arena.set_alignment(ARENA_ALIGNMENT);
        arena.share(symbol!(context_arena));
        arena
    })
}

/// The local functions after which the site is always set again before it is read.
pub fn need_no_restoring(units: &[Unit]) -> FxHashSet<Function> {
    let with_nodes: FxHashSet<_> =
        units.iter().flat_map(|unit| unit.nodes.keys().copied()).collect();
    let sets_site_again = |call: Call| {
        with_nodes.contains(&call.function())
            && TailCall::past_markers(call.block()).is_none_or(|tail| tail.call != call)
    };
    let qualifies = |function: &Function| {
        function.local_calls().is_some_and(|calls| calls.into_iter().all(sets_site_again))
    };
    with_nodes.iter().copied().filter(qualifies).collect()
}

pub struct ContextLowering<'a> {
    pub symbols: &'a UnitSymbols<'a>,
    pub target: &'static dyn Target,
    pub image: Image,
}

pub struct ContextPlan<'a> {
    node: &'a Node,
    placement: Placement,
}

impl ContextLowering<'_> {
    pub fn plan<'a>(
        &self,
        of: Function,
        node: &'a Node,
        analyses: Option<&Analyses>,
    ) -> ContextPlan<'a> {
        let start = Builder::at_start(of).position;
        ContextPlan { node, placement: Placement::new(of, analyses, Some(start), &slab_effect) }
    }

    /// Returns the frame's node.
    pub fn lower(&self, function: Function, plan: ContextPlan, restores_site: bool) -> Value {
        let Self { target, image, .. } = *self;
        let start = Builder::before(plan.placement.loads[0]);
        let (description, id) = self.describe(function, plan.node);
        let entered = target.enter_context(&start, image, description.value(), id);
        let load = |builder: &Builder, index| match index {
            0 => entered.address,
            _ => target.load_node_address(builder, image, entered.node),
        };
        // The node's first word is the function's id.
        let shift = 1u64.wrapping_sub(plan.node.words.start);
        for (call, address) in plan.placement.build(load) {
            let builder = Builder::before(call);
            let marker = match Marker::of(call) {
                Some(Marker::Count { word, amount }) => {
                    Marker::Count { word: builder.plus(word, shift), amount }
                }
                Some(Marker::Hash { table, key }) => {
                    let first_word = table.first_word.wrapping_add(shift);
                    Marker::Hash { table: CounterTable { first_word, ..table }, key }
                }
                _ => unreachable!("only markers that count use the slab"),
            };
            add_to_slab(target, &builder, marker, address);
            call.erase();
        }
        let exits = self.set_sites(function, entered.node);
        if restores_site && !exits.is_empty() {
            // Entering leaves the site alone.
            let incoming = target.load_site(&Builder::before(entered.first));
            exits
                .into_iter()
                .for_each(|exit| target.store_site(&Builder::before(exit), incoming, 0));
        }
        entered.node
    }

    fn describe(&self, function: Function, node: &Node) -> (Variable, u64) {
        let (module, build) = (self.symbols.module, self.symbols.build);
        let id = function_id(build, node.index);
        let pair = |low: u32, high: u32| u64::from(low) | u64::from(high) << 32;
        let fields: [u64; size_of::<ContextFunction>() / 8] = [
            id,
            build,
            pair(node.index, symbol_hash(function.name())),
            pair(node.calls, (node.words.end - node.words.start) as u32),
            node.words.start,
        ];
        let fields = module.structure(&fields.map(|field| module.word(field)));
        (self.symbols.define("__pathprof_function", fields, Storage::Constant), id)
    }

    /// Stores each call's site. Returns the places where the function may leave with the site changed.
    fn set_sites(&self, function: Function, node: Value) -> Vec<Instruction> {
        let mut tail_calls = FxHashSet::default();
        let mut after_calls = Vec::new();
        for (at, marker) in marker::collect(function.instructions()) {
            let Marker::Call { index } = marker else { continue };
            let call = at.following().filter_map(|it| it.as_call()).find(|&it| is_real_call(*it));
            let call = call.expect("the marker stands before a call");
            let mut site = u64::from(SLOT_BYTES * (index + 1)).wrapping_neg();
            match TailCall::ending(call.block()).filter(|tail| tail.call == call) {
                Some(tail) => {
                    tail.duplicate_epilogue();
                    tail_calls.insert(call.block());
                    site = site.wrapping_add(u64::from(callee_hash(call)) << 32);
                }
                None => after_calls.push(call.block()),
            }
            self.target.store_site(&Builder::before(*call), node, site);
            at.erase();
        }
        let mut seen: FxHashSet<Block> = FxHashSet::default();
        while let Some(block) = after_calls.pop() {
            if seen.insert(block) {
                after_calls.extend(block.successors());
            }
        }
        let exit = |block: Block| match block.terminator_kind() {
            // An intrinsic such as `memcpy` can be a tail call too.
            Terminator::Return(_) => {
                Some(TailCall::ending(block).map_or(block.terminator(), |it| *it.call))
            }
            Terminator::Resume => Some(block.terminator()),
            _ => None,
        };
        function
            .blocks()
            .filter(|at| seen.contains(at) && !tail_calls.contains(at))
            .filter_map(exit)
            .collect()
    }
}

/// 0 where the function that will run may have another name.
fn callee_hash(call: Call) -> u32 {
    // A C++ constructor or destructor is often an alias of its twin.
    let may_be_alias = |callee: Function| {
        let is_structor = |it: &[u8]| matches!(it, [b'C' | b'D', b'0'..=b'2', b'E' | b'I' | b'B']);
        !callee.is_defined()
            && callee.name().starts_with(b"_Z")
            && callee.name().windows(3).any(is_structor)
    };
    let callee = call.callee().as_function().filter(|&callee| !may_be_alias(callee));
    callee.map_or(0, |callee| symbol_hash(callee.name()))
}
