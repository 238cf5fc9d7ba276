//! Divides a path's cost among its source locations.

use pathprof_paths::Path;
use pathprof_profile::counts::Tally;
use pathprof_profile::map::{Block, LocationId};
use pathprof_profile::program::Function;

use crate::outside::nth_call;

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

/// Divides `amount`, which stands for a path's samples of `event`. Those taken inside a call go to
/// its location, and the rest as the path's cost does. Each part has its block, and none is zero.
pub fn spread(
    function: &Function,
    path: &Path,
    tally: &Tally,
    event: &str,
    amount: u64,
) -> Vec<(u32, Option<LocationId>, u64)> {
    let samples = u128::from(tally.samples.get(event).copied().unwrap_or(0).max(1));
    let (mut parts, mut own) = (Vec::new(), amount);
    for ((_, at), &inside) in tally.outside.iter().filter(|it| it.0.0 == event) {
        if let Some((site, call)) = at.call.and_then(|index| nth_call(function, index)) {
            let part = (u128::from(amount) * u128::from(inside) / samples).min(own.into()) as u64;
            parts.push((site.block, call.location, part));
            own -= part;
        }
    }
    let whole = u128::from(function.instructions(path));
    let (mut passed, mut given) = (0, 0);
    for &block in &path.blocks {
        for (location, instructions) in of_block(&function.map().blocks[block as usize]) {
            passed += u128::from(instructions);
            let due = (u128::from(own) * passed / whole) as u64;
            parts.push((block, location, due - std::mem::replace(&mut given, due)));
        }
    }
    parts.push((path.blocks[0], None, own - given));
    parts.retain(|part| part.2 != 0);
    parts
}
