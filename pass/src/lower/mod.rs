//! The second stage: turns markers into code.

mod access;
mod anchors;
mod bundle;
mod rotate;
pub mod sample;
mod short_cycle;
pub mod trace;

use pathprof_options::Link;
use rustc_hash::{FxHashMap, FxHashSet};

use self::access::Access;
use self::sample::Sampler;
use crate::llvm::{Analyses, Block, Builder, Module, Type, Value};
use crate::marker::{self, Marker};
use crate::promote::Stage;
use crate::{arch, descriptor, effects, promote, tail_calls};

/// Returns whether the module had markers.
pub fn run(module: Module, link: Link, is_o0: bool) -> bool {
    let Some(descriptor) = descriptor::pending(module) else { return false };
    if trace::is_traced(descriptor) {
        trace::lower(module, descriptor, link);
    } else {
        lower_counts(module, descriptor, link, is_o0);
    }
    descriptor.rename("__pathprof_module");
    true
}

fn lower_counts(module: Module, descriptor: Value, link: Link, is_o0: bool) {
    let sampler = Sampler::new(module, link);
    let mut functions = module.functions();
    functions.retain(|&function| marker::any_in(function));
    functions.iter().for_each(|&function| tail_calls::count_first(function, false));
    if !is_o0 {
        functions.iter().copied().for_each(short_cycle::run);
        if sampler.is_none() {
            bundle::run(module, &functions);
        }
    }
    let access = Access::new(module, descriptor, link);
    let attaching: FxHashSet<_> = functions.iter().copied().filter(|&each| counts(each)).collect();
    for function in functions {
        let needs_check = !has_attached_callers(function, &attaching);
        lower_function(
            function,
            &access,
            sampler.as_ref(),
            needs_check,
            !is_o0 && !function.has("optnone"),
        );
    }
    marker::remove_declarations(module);
}

fn counts(function: Value) -> bool {
    let mut markers = function.instructions().filter_map(Marker::of);
    markers.any(|marker| matches!(marker, Marker::Count { .. } | Marker::Hash { .. }))
}

/// Whether every call of the function comes from code that has already attached the thread.
fn has_attached_callers(function: Value, attaching: &FxHashSet<Value>) -> bool {
    let is_attached_call = |user: Value| {
        user.callee() == Some(function)
            && user.operands().filter(|&operand| operand == function).count() == 1
            && attaching.contains(&user.block().function())
            && !user.block().function().has("presplitcoroutine")
    };
    function.is_local() && function.users().all(is_attached_call)
}

fn lower_function(
    function: Value,
    access: &Access,
    sampler: Option<&Sampler>,
    needs_check: bool,
    is_optimized: bool,
) {
    // A coroutine may wake on any thread, so each of its counts finds the slab for itself.
    let changes_thread = function.has("presplitcoroutine");
    let mut preheaders = FxHashMap::default();
    if is_optimized {
        let mut analyses = Analyses::new(function);
        analyses.simplify_loops();
        let mut latches = promote::run(&analyses, Stage::Finished);
        let others = analyses
            .loops()
            .into_iter()
            .filter(|each| each.latch().is_some_and(|at| !latches.contains(&at)));
        let rotated: Vec<_> = others.filter_map(rotate::count_at_header).collect();
        latches.extend(rotated);
        preheaders = anchors::call_free_preheaders(&analyses);
        // Left in place, an empty latch would cost a jump on every turn.
        latches.into_iter().for_each(Block::remove_if_empty);
    }
    if let Some(sampler) = sampler {
        sampler.lower(function, &preheaders);
    }
    let anchored = anchors::anchors(function, &preheaders);
    let start = Builder::at_start(function);
    let attachment =
        (!changes_thread && counts(function)).then(|| access.attachment(start, needs_check));
    let slab_before = |instruction| {
        let found =
            attachment.unwrap_or_else(|| access.attachment(Builder::before(instruction), true));
        access.slab(&Builder::before(instruction), found)
    };
    let mut slabs = FxHashMap::default();
    for &(_, anchor) in &anchored {
        slabs.entry(anchor).or_insert_with(|| slab_before(anchor));
    }
    for (call, anchor) in anchored {
        let (builder, slab) = (Builder::before(call), slabs[&anchor]);
        match Marker::of(call) {
            Some(Marker::Count { word, amount }) => {
                arch::add_to_counter(&builder, builder.element(Type::Word, slab, word), amount);
            }
            Some(Marker::Hash { table, key }) => arch::add_to_table(&builder, slab, table, key),
            _ => unreachable!("only markers that count are anchored"),
        }
        call.erase();
    }
    effects::admit_side_effects(function);
}
