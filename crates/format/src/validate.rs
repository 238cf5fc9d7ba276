//! Checks a module's maps, so that no later index into them can be out of range.

use pathprof_paths::Input;
use pathprof_profile::map::{Block, FunctionMap, LocationId, ModuleMap, NameId, ScopeId};

use crate::layout::SlabLayout;
use crate::{Error, limits};

type Checked = Result<(), &'static str>;

/// Checks that every id and block index is in range, that every path follows the edges of its
/// function, and that the counters fit in the slab.
pub fn validate(map: &ModuleMap) -> Result<(), Error> {
    descriptions(map)?;
    SlabLayout::of(map).map(drop)
}

/// The same, but for the counters.
pub(crate) fn descriptions(map: &ModuleMap) -> Result<(), Error> {
    let invalid = |cause| Error::damaged(format!("a path map is invalid: {cause}"));
    check_tables(map).map_err(invalid)?;
    Error::check_limit("the inlining depth", inline_depth(map), limits::INLINE_DEPTH.into())?;
    for function in &map.functions {
        check_name(map, function.symbol).map_err(invalid)?;
        check_function(map, function).map_err(|cause| {
            let symbol = map[function.symbol].escape_ascii();
            Error::damaged(format!("the path map of {symbol} is invalid: {cause}"))
        })?;
    }
    Ok(())
}

fn check_tables(map: &ModuleMap) -> Checked {
    for scope in &map.scopes {
        check_name(map, scope.symbol)?;
        below(scope.file.0, map.files.len(), "it names a file that it lacks")?;
    }
    for (index, location) in map.locations.iter().enumerate() {
        check_scope(map, location.scope)?;
        if let Some(call) = location.inlined_at {
            below(call.0, index, "its inlined calls are out of order")?;
        }
    }
    map.skipped.iter().try_for_each(|skipped| check_name(map, skipped.symbol))
}

pub(crate) fn inline_depth(map: &ModuleMap) -> u64 {
    let mut depths: Vec<u64> = Vec::with_capacity(map.locations.len());
    for location in &map.locations {
        depths.push(location.inlined_at.map_or(0, |call| depths[call.0 as usize] + 1));
    }
    depths.into_iter().max().unwrap_or(0)
}

fn check_function(map: &ModuleMap, function: &FunctionMap) -> Checked {
    function.scope.map_or(Ok(()), |scope| check_scope(map, scope))?;
    below(0, function.blocks.len(), "it has no entry block")?;
    let check_index = |index| below(index, function.blocks.len(), "it names a block it lacks");

    let mut edges = Vec::new();
    for (from, block) in (0..).zip(&function.blocks) {
        check_block(map, block)?;
        for to in block.terminator.successors() {
            check_index(to)?;
            edges.push((from, to));
        }
    }
    edges.sort_unstable();
    let check_edge = |from: u32, to: u32| {
        edges.binary_search(&(from, to)).map(drop).map_err(|_| "a path leaves its graph")
    };

    let nodes = function.numbering.nodes();
    for node in nodes {
        check_index(node.block)?;
        for input in &node.inputs {
            if let Input::Node(from) = *input {
                check_edge(nodes[from as usize].block, node.block)?;
            }
        }
    }
    for end in function.numbering.ends() {
        if let Some(next) = end.next_block {
            check_edge(nodes[end.node as usize].block, next)?;
        }
    }
    Ok(())
}

fn check_block(map: &ModuleMap, block: &Block) -> Checked {
    check_name(map, block.name)?;
    for callee in block.calls.iter().filter_map(|call| call.callee) {
        check_name(map, callee)?;
    }
    block.probes.iter().try_for_each(|probe| check_location(map, probe.location))?;
    let decision = block.terminator.decision();
    let calls = block.calls.iter().filter_map(|call| call.location);
    let mut all =
        block.locations.iter().chain(&block.selects).copied().chain(calls).chain(decision);
    all.try_for_each(|location| check_location(map, location))
}

fn check_name(map: &ModuleMap, id: NameId) -> Checked {
    below(id.0, map.names.len(), "it uses a name that it lacks")
}

fn check_scope(map: &ModuleMap, id: ScopeId) -> Checked {
    below(id.0, map.scopes.len(), "it names a scope that it lacks")
}

fn check_location(map: &ModuleMap, id: LocationId) -> Checked {
    below(id.0, map.locations.len(), "it names a location that it lacks")
}

fn below(index: u32, length: usize, cause: &'static str) -> Checked {
    if (index as usize) < length { Ok(()) } else { Err(cause) }
}
