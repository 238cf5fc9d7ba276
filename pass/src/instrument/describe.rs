//! Records what a reader needs to know of a function's blocks, before anything changes them.

use std::hash::{Hash, Hasher};

use pathprof_profile::map::{self, Call, LocationId, Probe};
use rustc_hash::{FxHashMap, FxHashSet, FxHasher};

use super::graph::Blocks;
use super::path_ends::Ending;
use super::tables::Tables;
use crate::ir::effects::{is_intrinsic, is_listed_call, makes_no_code, memory_function};
use crate::llvm::{
    Analyses, Block, DebugLocation, Function, Instruction, Loop, Opcode, Terminator, Value,
};

/// Intrinsics that the optimiser makes from a condition.
const BRANCH_FREE: [&str; 5] =
    ["llvm.smax.", "llvm.smin.", "llvm.umax.", "llvm.umin.", "llvm.abs."];

pub fn describe_blocks(
    blocks: &Blocks,
    analyses: &Analyses,
    tables: &mut Tables,
) -> Vec<map::Block> {
    let loops = analyses.loops().filter(|each| each.is_innermost());
    let shapes: FxHashMap<_, _> = loops.map(|each| (each, LoopShape::of(each))).collect();
    let describe = |(block, ending): (Block, Ending)| {
        let shape = analyses.loop_of(block).and_then(|inner| shapes.get(&inner));
        // Phis and stack slots make no code, and have the line of a declaration far away.
        let is_code =
            |at: &Instruction| !makes_no_code(*at) && !at.is(Opcode::PHI) && !at.is(Opcode::ALLOCA);
        let code: Vec<_> = block.instructions().filter(is_code).collect();
        let locations = locations(&code, tables);
        map::Block {
            name: tables.name(block.as_value().name()),
            instructions: code.len() as u32,
            locations,
            calls: code.iter().filter_map(|&at| call(at, ending, tables)).collect(),
            selects: code.iter().filter_map(|&at| select(at, tables)).collect(),
            probes: block.instructions().filter_map(|at| probe(at, tables)).collect(),
            vectorized: shape.is_some_and(|shape| shape.is_vectorized),
            unrolled: shape.is_some_and(|shape| shape.is_unrolled),
            terminator: terminator(block, blocks, tables),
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

/// A digest of what the function computes: its operations, integers and external callees.
pub fn code_digest(function: Function) -> u64 {
    let mut hasher = FxHasher::default();
    for at in function.instructions().filter(|&at| !makes_no_code(at)) {
        (at.opcode(), at.predicate().map(|test| test as u32)).hash(&mut hasher);
        at.operands().filter_map(Value::as_integer).for_each(|each| each.hash(&mut hasher));
        let callee = at.as_call().and_then(|call| call.named_callee());
        callee.iter().filter(|it| !it.is_local()).for_each(|it| it.name().hash(&mut hasher));
    }
    hasher.finish()
}

fn locations(code: &[Instruction], tables: &mut Tables) -> Vec<LocationId> {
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

fn probe(instruction: Instruction, tables: &mut Tables) -> Option<Probe> {
    if !instruction.calls("llvm.pseudoprobe") {
        return None;
    }
    let (function, index) = (instruction.operand(0), instruction.operand(1));
    let checksum = *tables.probe_checksums.get(&(function.as_integer()? as u64))?;
    let location = tables.location(instruction.any_location()?);
    Some(Probe { location, index: index.as_integer()? as u32, checksum })
}

fn locate(instruction: Instruction, tables: &mut Tables) -> Option<LocationId> {
    instruction.location().map(|at| tables.location(at))
}

/// A branch's own position is often that of the `||` or the `for`, so its condition's is better.
fn locate_decision(decision: Instruction, tables: &mut Tables) -> Option<LocationId> {
    let condition = decision.operand(0).as_instruction().filter(|value| !value.is(Opcode::PHI));
    condition.and_then(|value| locate(value, tables)).or_else(|| locate(decision, tables))
}

fn call(instruction: Instruction, ending: Ending, tables: &mut Tables) -> Option<Call> {
    instruction.as_call().filter(|_| is_listed_call(instruction)).map(|call| Call {
        callee: match memory_function(instruction) {
            Some(name) => Some(tables.name(name.as_bytes())),
            None => call.named_callee().map(|callee| tables.name(callee.name())),
        },
        location: locate(instruction, tables),
        after_path_end: instruction == ending.bottom
            && (ending.exit.is_some() || ending.is_tail_call()),
    })
}

fn select(instruction: Instruction, tables: &mut Tables) -> Option<LocationId> {
    if instruction.is(Opcode::SELECT) {
        return locate_decision(instruction, tables);
    }
    let is_choice = BRANCH_FREE.iter().any(|name| instruction.calls(name));
    is_choice.then(|| locate(instruction, tables)).flatten()
}

fn terminator(block: Block, blocks: &Blocks, tables: &mut Tables) -> map::Terminator {
    let (end, id) = (block.terminator(), |to| blocks.id(to).index() as u32);
    match block.terminator_kind() {
        _ if block.successors().next().is_none() => map::Terminator::Exit,
        Terminator::Jump(to) => map::Terminator::Jump(id(to)),
        Terminator::Branch { if_true, if_false, .. } => map::Terminator::Branch {
            condition: locate_decision(end, tables),
            if_true: id(if_true),
            if_false: id(if_false),
        },
        Terminator::Switch(switch) => map::Terminator::Switch {
            condition: locate(end, tables).or_else(|| locate_decision(end, tables)),
            default: id(switch.default()),
            cases: switch.cases().map(|(value, to)| (value, id(to))).collect(),
        },
        Terminator::Invoke { normal, unwind } => {
            map::Terminator::Invoke { normal: id(normal), unwind: id(unwind) }
        }
        _ => {
            let targets = block.successors().map(id).collect();
            map::Terminator::Indirect { location: locate(end, tables), targets }
        }
    }
}

struct LoopShape {
    is_vectorized: bool,
    is_unrolled: bool,
}

impl LoopShape {
    fn of(inner: Loop) -> Self {
        // The vectoriser marks its scalar remainder too.
        let is_vectorized = inner.has_attribute("llvm.loop.isvectorized")
            && inner.instructions().any(|at| at.is_vector());
        Self { is_vectorized, is_unrolled: !is_vectorized && looks_unrolled(inner) }
    }
}

/// The unroller leaves no mark on the loop that it makes. But that loop steps a counter by some
/// number, and repeats a memory access or call of the source that many times.
fn looks_unrolled(inner: Loop) -> bool {
    let mut repeats = FxHashMap::default();
    for at in inner.instructions() {
        let is_work = at.is(Opcode::LOAD) || at.is(Opcode::STORE) || at.as_call().is_some();
        if let (true, Some(location)) = (is_work && !makes_no_code(at), at.location()) {
            *repeats.entry((location, at.opcode())).or_insert(0) += 1;
        }
    }
    let is_step = |at: &Instruction| {
        let counter = at.as_op(Opcode::ADD).and_then(|add| add.operand(0).as_phi());
        counter.is_some_and(|phi| phi.incoming().any(|each| each.0 == at.value()))
    };
    (inner.instructions().filter(is_step))
        .filter_map(|at| at.operand(1).as_integer().map(i64::unsigned_abs))
        .any(|step| step >= 2 && repeats.values().any(|&count| count == step))
}
