//! Gives one counter to the paths that always end together.
//!
//! ```text
//! count(3)
//! %x = add %a, %b    =>    %x = add %a, %b
//! count(9)                 count(20)          ; the map lists word 20 under both paths
//! ```
//!
//! Inlining leaves such runs. Nothing between their counts can fail or be seen to run, so no reader
//! can find one counted without the others. A hashed path whose number has turned out to be a
//! constant gets a word in the same way.

use std::collections::HashMap;

use pathprof_format::limits::PATHS_PER_WORD;
use pathprof_profile::map::CounterArray;

use crate::ir::Unit;
use crate::ir::effects::count_can_sink_past;
use crate::ir::marker::{Marker, is_marker};
use crate::llvm::{Block, Builder, Function, Instruction};

/// A marker that adds one to a known path.
#[derive(Clone, Copy)]
struct KnownCount {
    call: Instruction,
    /// The path's word, or the first of its table.
    word: u64,
    hashed_path: Option<u64>,
}

impl KnownCount {
    fn of(call: Instruction) -> Option<Self> {
        let (word, hashed_path) = match Marker::of(call)? {
            Marker::Hash { table, key } => {
                (table.first_word, Some((key.as_integer()? as u64).checked_sub(1)?))
            }
            other => (other.incremented_word()?.as_integer()? as u64, None),
        };
        Some(Self { call, word, hashed_path })
    }

    /// The function and the path. In code that cannot run, a marker may name none.
    fn path(self, unit: &Unit) -> Option<(u32, u64)> {
        let (function, in_array) = unit.layout.owner_of(self.word)?;
        let paths = unit.map.functions[function as usize].numbering.possible_paths();
        Some((function, self.hashed_path.or(in_array).filter(|&path| path < paths)?))
    }
}

fn is_worth_a_word(run: &[KnownCount]) -> bool {
    run.len() > 1 || run.iter().any(|known| known.hashed_path.is_some())
}

pub fn merge_counts(functions: &[Function], unit: &mut Unit) {
    let blocks = functions.iter().flat_map(|function| function.blocks());
    let runs: Vec<_> = blocks.flat_map(runs_in).collect();
    let mut words = HashMap::new();
    let chunks = runs.iter().flat_map(|run| run.chunks(PATHS_PER_WORD));
    for run in chunks.filter(|run| is_worth_a_word(run)) {
        let paths = run.iter().map(|known| known.path(unit));
        let Some(mut paths) = paths.collect::<Option<Vec<_>>>() else { continue };
        paths.sort_unstable();
        let map = &mut unit.map;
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
}

fn runs_in(block: Block) -> Vec<Vec<KnownCount>> {
    let (mut runs, mut run) = (Vec::new(), Vec::new());
    for at in block.instructions() {
        if let Some(known) = KnownCount::of(at) {
            run.push(known);
        } else if !run.is_empty() && !is_marker(at) && !count_can_sink_past(at) {
            runs.push(std::mem::take(&mut run));
        }
    }
    runs.push(run);
    runs.retain(|run| is_worth_a_word(run));
    runs
}
