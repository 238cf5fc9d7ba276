//! Divides a path's cost among its source locations.

use pathprof_paths::Path;
use pathprof_profile::map::LocationId;
use pathprof_profile::program::Function;

/// The cost of `count` runs of a path, in parts that add up to the whole. Code that has no line is
/// under `None`, and a location can appear more than once.
///
/// A map does not say how many instructions each location has, so a block's are divided evenly.
pub fn of_path(
    function: &Function,
    path: &Path,
    count: u64,
) -> impl Iterator<Item = (Option<LocationId>, u64)> {
    path.blocks.iter().flat_map(move |&block| {
        let block = &function.map().blocks[block as usize];
        let (instructions, parts) = (block.instructions as usize, block.locations.len().max(1));
        (0..parts.min(instructions)).map(move |part| {
            let share = instructions / parts + usize::from(part < instructions % parts);
            (block.locations.get(part).copied(), count.saturating_mul(share as u64))
        })
    })
}
