//! Gives one counter to the paths that always end together.
//!
//! Inlining leaves runs of counts with next to nothing between them. A run gets a word of its own,
//! which the map lists under each of its paths, and so costs one instruction. So does a
//! path that would be hashed, where its number has turned out to be known.

use std::collections::HashMap;

use pathprof_format::layout::SlabLayout;
use pathprof_format::limits::PATHS_PER_WORD;
use pathprof_profile::map::{CounterArray, ModuleMap};

use crate::descriptor;
use crate::effects::can_be_waited_for;
use crate::llvm::{Block, Builder, Module, Value};
use crate::marker::{Marker, is_marker};

/// A marker that adds one to a known path.
#[derive(Clone, Copy)]
struct Known {
    call: Value,
    /// The path's word, or the first of its table.
    word: u64,
    hashed_path: Option<u64>,
}

impl Known {
    fn of(call: Value) -> Option<Self> {
        let (word, hashed_path) = match Marker::of(call)? {
            Marker::Count { word, amount } if amount.as_integer() == Some(1) => {
                (word.as_integer()? as u64, None)
            }
            Marker::Hash { table, key } => {
                (table.first_word, Some((key.as_integer()? as u64).checked_sub(1)?))
            }
            _ => return None,
        };
        Some(Self { call, word, hashed_path })
    }

    /// The function and the path. In code that cannot run, a marker may name none.
    fn path(self, map: &ModuleMap, layout: &SlabLayout) -> Option<(u32, u64)> {
        let (function, in_array) = layout.owner_of(self.word)?;
        let paths = map.functions[function as usize].numbering.possible_paths();
        Some((function, self.hashed_path.or(in_array).filter(|&path| path < paths)?))
    }
}

fn is_worth_a_word(run: &[Known]) -> bool {
    run.len() > 1 || run.iter().any(|known| known.hashed_path.is_some())
}

pub fn run(module: Module, functions: &[Value]) {
    let blocks = functions.iter().flat_map(|function| function.blocks());
    let runs: Vec<_> = blocks.flat_map(runs_in).collect();
    let map = (!runs.is_empty()).then(|| descriptor::map(module)).flatten();
    let Some(mut map) = map else { return };
    let layout = SlabLayout::of(&map).expect("a map that decodes has a layout");
    let mut words = HashMap::new();
    for run in
        runs.iter().flat_map(|run| run.chunks(PATHS_PER_WORD)).filter(|run| is_worth_a_word(run))
    {
        let paths = run.iter().map(|known| known.path(&map, &layout));
        let Some(mut paths) = paths.collect::<Option<Vec<_>>>() else { continue };
        paths.sort_unstable();
        let word = *words.entry(paths).or_insert_with_key(|paths| {
            let first_word = map.slab_words;
            map.slab_words += 1;
            for &(function, first_path) in paths {
                let arrays = &mut map.functions[function as usize].counters.arrays;
                arrays.push(CounterArray { first_path, paths: 1, first_word });
            }
            first_word
        });
        // At the last, so that no count comes before its path has ended.
        let builder = Builder::before(run[run.len() - 1].call);
        Marker::Count { word: builder.word(word), amount: builder.word(1) }.insert(&builder);
        run.iter().for_each(|known| known.call.erase());
    }
    descriptor::replace_map(module, &map);
}

fn runs_in(block: Block) -> Vec<Vec<Known>> {
    let (mut runs, mut run) = (Vec::new(), Vec::new());
    for at in block.instructions() {
        if let Some(known) = Known::of(at) {
            run.push(known);
        } else if !run.is_empty() && !is_marker(at) && !can_be_waited_for(at) {
            runs.push(std::mem::take(&mut run));
        }
    }
    runs.push(run);
    runs.retain(|run| is_worth_a_word(run));
    runs
}
