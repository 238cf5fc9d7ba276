//! Finds the markers after a call that show a path to begin after it.
//!
//! With `at=source`, the optimiser can reduce an inlined function or a loop's last turns to nothing
//! but their markers. The call before them then looks like a tail call, but if it never returns
//! they never run.

use std::cell::RefCell;

use pathprof_format::layout::SlabLayout;
use pathprof_paths::{EndKind, StartKind};
use pathprof_profile::map::{FunctionMap, ModuleMap};

use crate::choice::{Choice, View};
use crate::descriptor;
use crate::llvm::{Module, Value};
use crate::marker::Marker;

/// Each one can multiply the number of values.
const MOST_NESTED_SUMS: u32 = 3;
const MOST_VALUES: usize = 256;

struct Decoded {
    build: u64,
    map: ModuleMap,
    layout: SlabLayout,
}

thread_local! {
    /// The optimiser hands over one function at a time, and a large map is slow to decode.
    static LATEST: RefCell<Option<Decoded>> = const { RefCell::new(None) };
}

/// Given the markers between a call and the return, whether one surely belongs after the call.
/// `on_route` resolves the phis on the way.
pub fn any(module: Module, markers: &[Marker], on_route: &dyn Fn(Value) -> Value) -> bool {
    if markers.iter().any(|marker| matches!(marker, Marker::Entry { .. })) {
        return true;
    }
    let view = |value| {
        Some(on_route(value))
            .filter(|value| value.opcode().is_some() || value.as_integer().is_some())
    };
    let values = |value| possible_values(module, value, &view, MOST_NESTED_SUMS);
    LATEST.with_borrow_mut(|latest| {
        let build = descriptor::build(module);
        if latest.as_ref().is_none_or(|decoded| decoded.build != build) {
            *latest = descriptor::map(module)
                .and_then(|map| Some(Decoded { build, layout: SlabLayout::of(&map).ok()?, map }));
        }
        let Some(decoded) = latest else { return false };
        markers.iter().any(|&marker| decoded.is_later(marker, &values) == Some(true))
    })
}

impl Decoded {
    /// `None` if the paths that it can count are not known.
    fn is_later(&self, marker: Marker, values: &dyn Fn(Value) -> Option<Vec<u64>>) -> Option<bool> {
        let paths: Vec<(u32, u64)> = match marker {
            Marker::Entry { .. } => return None,
            Marker::Count { word, .. } => {
                let path = |word| self.layout.owner_of(word).and_then(|(of, at)| Some((of, at?)));
                values(word)?.into_iter().filter_map(path).collect()
            }
            Marker::Hash { table, key } => {
                let function = self.layout.owner_of(table.first_word)?.0;
                values(key)?.into_iter().map(|key| (function, key.wrapping_sub(1))).collect()
            }
            Marker::Path { function, number } => {
                let [function] = values(function)?[..] else { return None };
                values(number)?.into_iter().map(|number| (function as u32, number)).collect()
            }
        };
        let is_later = |&(function, number): &(u32, u64)| {
            shows_later_path(&self.map.functions[function as usize], number)
        };
        let verdicts: Vec<bool> = paths.iter().filter_map(is_later).collect();
        Some(!verdicts.is_empty() && !verdicts.contains(&false))
    }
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
    let value = view(value)?;
    let sums = sums.checked_sub(1).filter(|_| value.is_addition())?;
    let [left, right] =
        [0, 1].map(|index| possible_values(module, value.operand(index), view, sums));
    let (left, right) = (left?, right?);
    let all = left.iter().flat_map(|left| right.iter().map(|right| left.wrapping_add(*right)));
    (left.len() * right.len() <= MOST_VALUES).then(|| all.collect())
}
