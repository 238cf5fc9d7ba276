//! The calls that hot code makes into code that is not instrumented, whose work no cost includes.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use pathprof_profile::flow::Flow;
use pathprof_profile::names::demangle;
use pathprof_profile::program::Program;
use pathprof_profile::short_name::short_name;

use super::hot::HotFunction;

/// A callee matters if, at this many instructions a call, it would add 1% to the cost.
const LIKELY_INSTRUCTIONS: u128 = 100;

/// Each callee's name and its calls from `functions`, most called first. A rare call counts too if
/// it is on one of the `top` paths, since one call can do any amount of work.
pub(super) fn calls(
    program: &Program,
    functions: &[HotFunction],
    top: usize,
    cost: u128,
) -> Vec<(String, u128)> {
    let mut callees: BTreeMap<&[u8], (u128, bool)> = BTreeMap::new();
    for hot in functions {
        let top_paths = hot.paths.iter().filter(|path| path.rank <= top && path.share >= 0.01);
        let top_blocks: HashSet<u32> =
            top_paths.flat_map(|path| &path.path.blocks).copied().collect();
        let runs = Flow::of(hot.function).blocks;
        for ((index, block), runs) in (0..).zip(&hot.function.map().blocks).zip(runs) {
            for callee in block.calls.iter().filter_map(|call| call.callee) {
                let (calls, is_on_top_path) =
                    callees.entry(&hot.function.module[callee]).or_default();
                *calls += u128::from(runs);
                *is_on_top_path |= top_blocks.contains(&index);
            }
        }
    }
    program.functions.iter().for_each(|function| _ = callees.remove(function.symbol()));
    callees.retain(|_, &mut (calls, is_on_top_path)| {
        calls > 0 && (is_on_top_path || calls * LIKELY_INSTRUCTIONS * 100 >= cost)
    });
    let mut named: BTreeMap<String, u128> = BTreeMap::new();
    for (symbol, (calls, _)) in callees {
        *named.entry(short_name(&demangle(symbol))).or_default() += calls;
    }
    let mut callees = Vec::from_iter(named);
    callees.sort_by_key(|(_, calls)| Reverse(*calls));
    callees
}
