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
