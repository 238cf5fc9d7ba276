//! Finds the markers after a call that show a path to begin after it.
//!
//! With `at=source`, the optimiser can reduce an inlined function or a loop's last iterations to nothing
//! but their markers. The call before them then looks like a tail call, but if it never returns
//! they never run.

use pathprof_paths::{EndKind, StartKind};
use pathprof_profile::map::FunctionMap;

use super::choice::{Choice, View};
use crate::ir::{Marker, TailCall, Unit};
use crate::llvm::{Module, Value};

/// Each one can multiply the number of values.
const MOST_NESTED_SUMS: u32 = 3;
const MOST_VALUES: usize = 256;

/// Given the markers between a call and the return, whether one surely belongs after the call.
pub fn starts_path_after_call(tail: &TailCall, markers: &[Marker], unit: &Unit) -> bool {
    let view = |value| Some(tail.on_route(value));
    let module = tail.call.function().module();
    let values = |value| possible_values(module, value, &view, MOST_NESTED_SUMS);
    markers.iter().any(|&marker| is_later(marker, unit, &values) == Some(true))
}

/// `None` if the paths that it can count are not known.
fn is_later(
    marker: Marker,
    unit: &Unit,
    values: &dyn Fn(Value) -> Option<Vec<u64>>,
) -> Option<bool> {
    let paths: Vec<(u32, u64)> = match marker {
        Marker::Entry { .. } => return Some(true),
        Marker::Call { .. } | Marker::AtCall { .. } => return None,
        Marker::Count { word, .. } => {
            let path = |word| unit.layout.owner_of(word).and_then(|(of, at)| Some((of, at?)));
            values(word)?.into_iter().filter_map(path).collect()
        }
        Marker::Hash { table, key } => {
            let function = unit.layout.owner_of(table.first_word)?.0;
            values(key)?.into_iter().map(|key| (function, key.wrapping_sub(1))).collect()
        }
        Marker::Path { function, number } => {
            let [function] = values(function)?[..] else { return None };
            values(number)?.into_iter().map(|number| (function as u32, number)).collect()
        }
    };
    let is_later = |&(function, number): &(u32, u64)| {
        shows_later_path(&unit.map.functions[function as usize], number)
    };
    let verdicts: Vec<bool> = paths.iter().filter_map(is_later).collect();
    Some(!verdicts.is_empty() && !verdicts.contains(&false))
}

/// `None` if there is no such path.
fn shows_later_path(function: &FunctionMap, number: u64) -> Option<bool> {
    let path = function.numbering.decode(number)?;
    let has_call = path.blocks.iter().any(|&at| !function.blocks[at as usize].calls.is_empty());
    // A cut can fall between a true tail call and its return.
    let is_whole = matches!(path.start, StartKind::Entry | StartKind::Loop);
    Some(path.end == EndKind::BackEdge || (is_whole && !has_call))
}

/// Every value that it can have, and perhaps others.
fn possible_values(module: Module, value: Value, view: View, sums: u32) -> Option<Vec<u64>> {
    if let Some(choice) = Choice::of(value, module, view) {
        return choice.constants().iter().map(|each| Some(each.as_integer()? as u64)).collect();
    }
    let value = view(value)?.as_instruction()?;
    let sums = sums.checked_sub(1).filter(|_| value.is_addition())?;
    let [left, right] =
        [0, 1].map(|index| possible_values(module, value.operand(index), view, sums));
    let (left, right) = (left?, right?);
    let all = left.iter().flat_map(|left| right.iter().map(|right| left.wrapping_add(*right)));
    (left.len() * right.len() <= MOST_VALUES).then(|| all.collect())
}
