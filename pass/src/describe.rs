//! Records what a reader needs to know of a function's blocks, before anything changes them.

use pathprof_profile::map::{self, Call, LocationId, Probe, Terminator};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::effects::{is_intrinsic, makes_no_code};
use crate::graph::Blocks;
use crate::llvm::{Analyses, Block, DebugLocation, Loop, Opcode, Value};
use crate::path_ends::Ending;
use crate::tables::Tables;

/// Intrinsics that the optimiser makes from a condition.
const BRANCH_FREE: [&str; 5] =
    ["llvm.smax.", "llvm.smin.", "llvm.umax.", "llvm.umin.", "llvm.abs."];

pub fn describe_blocks(
    blocks: &Blocks,
    analyses: &Analyses,
    tables: &mut Tables,
) -> Vec<map::Block> {
    let loops = analyses.loops().into_iter().filter(|each| each.is_innermost());
    let shapes: FxHashMap<_, _> = loops.map(|each| (each, LoopShape::of(each))).collect();
    let describe = |(block, ending): (Block, Ending)| {
        let shape = analyses.loops_around(block).next().and_then(|inner| shapes.get(&inner));
        // Phis and stack slots make no code, and have the line of a declaration far away.
        let is_code = |at: &Value| {
            !makes_no_code(*at) && !at.is(Opcode::LLVMPHI) && !at.is(Opcode::LLVMAlloca)
        };
        let code: Vec<_> = block.instructions().filter(is_code).collect();
        let locations = locations(&code, tables);
        map::Block {
            name: tables.name(block.name()),
            instructions: code.len() as u32,
            locations,
            calls: code.iter().filter_map(|&at| call(at, ending, tables)).collect(),
            selects: code.iter().filter_map(|&at| select(at, tables)).collect(),
            probes: block.instructions().filter_map(|at| probe(at, tables)).collect(),
            vectorized: shape.is_some_and(|shape| shape.is_vectorized),
            unrolled: shape.is_some_and(|shape| shape.is_unrolled),
            terminator: terminator(block.terminator(), blocks, tables),
        }
    };
    blocks.iter().map(describe).collect()
}

/// A digest of described blocks that does not depend on the rest of their module.
pub fn digest(blocks: &[map::Block], tables: &Tables) -> u64 {
    let shape = |block: &map::Block| {
        let locations: Vec<_> =
            block.locations.iter().map(|&at| tables.location_digest(at)).collect();
        (block.instructions, block.calls.len(), locations, block.terminator.targets())
    };
    pathprof_format::digest(&blocks.iter().map(shape).collect::<Vec<_>>())
}

fn locations(code: &[Value], tables: &mut Tables) -> Vec<LocationId> {
    let located: Vec<_> =
        code.iter().filter_map(|&at| Some((is_intrinsic(at), at.location()?))).collect();
    // LLVM gives intrinsics no discriminator, so one would pass for another block of its line.
    let line = |at: DebugLocation| (at.line(), at.inlined_at());
    let discriminated =
        located.iter().filter(|(intrinsic, at)| !intrinsic && at.discriminator() != 0);
    let discriminated: FxHashSet<_> = discriminated.map(|&(_, at)| line(at)).collect();
    let kept =
        located.iter().filter(|&&(intrinsic, at)| !intrinsic || !discriminated.contains(&line(at)));
    let mut locations: Vec<_> = kept.map(|&(_, at)| tables.location(at)).collect();
    locations.dedup();
    locations
}

fn probe(instruction: Value, tables: &mut Tables) -> Option<Probe> {
    if !instruction.calls("llvm.pseudoprobe") {
        return None;
    }
    let (function, index) = (instruction.operand(0), instruction.operand(1));
    let checksum = *tables.probe_checksums.get(&(function.as_integer()? as u64))?;
    let location = tables.location(instruction.any_location()?);
    Some(Probe { location, index: index.as_integer()? as u32, checksum })
}

fn locate(instruction: Value, tables: &mut Tables) -> Option<LocationId> {
    instruction.location().map(|at| tables.location(at))
}

/// A branch's own position is often that of the `||` or the `for`, so its condition's is better.
fn locate_decision(decision: Value, tables: &mut Tables) -> Option<LocationId> {
    let condition = Some(decision.operand(0)).filter(|value| !value.is(Opcode::LLVMPHI));
    condition.and_then(|value| locate(value, tables)).or_else(|| locate(decision, tables))
}

fn call(instruction: Value, ending: Ending, tables: &mut Tables) -> Option<Call> {
    let is_real =
        instruction.is_call() && !is_intrinsic(instruction) && !instruction.is_inline_assembly();
    is_real.then(|| Call {
        callee: instruction.callee_name().map(|name| tables.name(name)),
        location: locate(instruction, tables),
        after_path_end: instruction == ending.bottom
            && (ending.exit.is_some() || ending.is_tail_call()),
    })
}

fn select(instruction: Value, tables: &mut Tables) -> Option<LocationId> {
    if instruction.is(Opcode::LLVMSelect) {
        return locate_decision(instruction, tables);
    }
    let is_choice = BRANCH_FREE.iter().any(|name| instruction.calls(name));
    is_choice.then(|| locate(instruction, tables)).flatten()
}

fn terminator(instruction: Value, blocks: &Blocks, tables: &mut Tables) -> Terminator {
    let targets: Vec<_> = instruction.successors().map(|to| blocks.id(to).index() as u32).collect();
    match (instruction.opcode(), &targets[..]) {
        (_, []) => Terminator::Exit,
        (Some(Opcode::LLVMBr), &[target]) => Terminator::Jump(target),
        (Some(Opcode::LLVMBr), &[if_true, if_false]) => Terminator::Branch {
            condition: locate_decision(instruction, tables),
            if_true,
            if_false,
        },
        (Some(Opcode::LLVMSwitch), &[default, ref cases @ ..]) => {
            let value = |index| instruction.case_value(index).as_integer().unwrap_or_default();
            Terminator::Switch {
                condition: locate(instruction, tables)
                    .or_else(|| locate_decision(instruction, tables)),
                default,
                cases: cases.iter().zip(1..).map(|(&to, index)| (value(index), to)).collect(),
            }
        }
        (Some(Opcode::LLVMInvoke), &[normal, unwind]) => Terminator::Invoke { normal, unwind },
        _ => Terminator::Indirect { location: locate(instruction, tables), targets },
    }
}

struct LoopShape {
    is_vectorized: bool,
    is_unrolled: bool,
}

impl LoopShape {
    fn of(inner: Loop) -> Self {
        // The vectoriser marks its scalar remainder too.
        let is_vectorized = inner.has_attribute(c"llvm.loop.isvectorized")
            && inner.instructions().any(Value::is_vector);
        Self { is_vectorized, is_unrolled: !is_vectorized && looks_unrolled(inner) }
    }
}

/// The unroller leaves no mark on the loop that it makes. But that loop steps a counter by some
/// number, and repeats a memory access or call of the source that many times.
fn looks_unrolled(inner: Loop) -> bool {
    let mut repeats = FxHashMap::default();
    for at in inner.instructions() {
        let is_work = at.is(Opcode::LLVMLoad) || at.is(Opcode::LLVMStore) || at.is_call();
        if let (true, Some(location)) = (is_work && !makes_no_code(at), at.location()) {
            *repeats.entry((location, at.opcode().map(|code| code as u32))).or_insert(0) += 1;
        }
    }
    let counts_up = |at: &Value| at.is(Opcode::LLVMAdd) && at.operand(0).is(Opcode::LLVMPHI);
    let is_step = |at: &Value| at.operand(0).incoming().any(|each| each.0 == *at);
    let steps = inner.instructions().filter(counts_up).filter(is_step);
    steps
        .filter_map(|at| at.operand(1).as_integer().map(i64::unsigned_abs))
        .any(|step| step >= 2 && repeats.values().any(|&count| count == step))
}
