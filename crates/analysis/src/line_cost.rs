//! Divides a path's cost among its source locations.

use pathprof_paths::Path;
use pathprof_profile::map::{Block, LocationId};
use pathprof_profile::program::Function;

/// The cost of `count` runs of a path, in parts that add up to the whole. Code that has no line is
/// under `None`, and a location can appear more than once.
pub fn of_path(
    function: &Function,
    path: &Path,
    count: u64,
) -> impl Iterator<Item = (Option<LocationId>, u64)> {
    let parts =
        path.blocks.iter().flat_map(|&block| of_block(&function.map().blocks[block as usize]));
    parts.map(move |(location, instructions)| (location, count.saturating_mul(instructions)))
}

/// A map does not say how many instructions each location has, so a block's are divided evenly.
pub fn of_block(block: &Block) -> impl Iterator<Item = (Option<LocationId>, u64)> {
    let (instructions, parts) = (block.instructions as usize, block.locations.len().max(1));
    (0..parts.min(instructions)).map(move |part| {
        let share = instructions / parts + usize::from(part < instructions % parts);
        (block.locations.get(part).copied(), share as u64)
    })
}

/// Divides a path's samples, or any amount, as [`of_path`] divides its cost. No part is zero.
pub fn spread(function: &Function, path: &Path, amount: u64) -> Vec<(Option<LocationId>, u64)> {
    let whole = u128::from(function.instructions(path));
    let (mut passed, mut given) = (0, 0);
    let parts = of_path(function, path, 1).map(|(location, instructions)| {
        passed += u128::from(instructions);
        let due = (u128::from(amount) * passed / whole) as u64;
        (location, due - std::mem::replace(&mut given, due))
    });
    parts.chain((whole == 0).then_some((None, amount))).filter(|part| part.1 != 0).collect()
}
