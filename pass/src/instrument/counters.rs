//! Gives each site that counts a part of the module's slab.

use std::ops::RangeInclusive;

use pathprof_abi::table;
use pathprof_paths::Site;
use pathprof_profile::map::{CounterArray, CounterTable, Counters};

/// A site with this few paths always has an array, which keeps the slab linear in the code's size.
const ALWAYS_AN_ARRAY: u64 = 16;
/// Larger arrays share about this many words in a module, so that a thread's memory stays small.
const WORDS_PER_MODULE: usize = 1 << 17;
const WORDS_PER_BLOCK: RangeInclusive<usize> = 2..=16;
/// A function has the budget of this many blocks more than it has.
const BLOCKS_PER_FUNCTION: usize = 32;

/// The most paths that an edge may bring to be counted on it rather than further on.
pub const EARLY_COUNT_LIMIT: u64 = 1 << 20;

#[derive(Clone, Copy, Debug)]
pub enum CounterLocation {
    Array { first_word: u64 },
    Table(CounterTable),
}

pub struct FunctionLayout {
    /// For each site.
    pub locations: Vec<CounterLocation>,
    pub counters: Counters,
}

/// A module's slab, as far as it has been laid out.
pub struct SlabAllocator {
    pub words: u64,
    words_per_block: usize,
    blocks_per_function: usize,
}

impl SlabAllocator {
    pub fn for_module(blocks: usize) -> Self {
        let (least, most) = WORDS_PER_BLOCK.into_inner();
        Self {
            words: 0,
            words_per_block: (WORDS_PER_MODULE / blocks.max(1)).clamp(least, most),
            blocks_per_function: BLOCKS_PER_FUNCTION,
        }
    }

    /// Each of a function's contexts has a copy of its counters, so they must be few.
    pub fn for_contexts() -> Self {
        Self { words: 0, words_per_block: 4, blocks_per_function: 4 }
    }

    /// Adds one function to the slab.
    pub fn allocate(&mut self, sites: &[Site], blocks: usize) -> FunctionLayout {
        let budget = self.words_per_block * (blocks + self.blocks_per_function);
        let has_array = choose_arrays(sites, budget as u64);
        let slab_words = &mut self.words;
        let mut take = |words| std::mem::replace(slab_words, *slab_words + words);
        let mut counters = Counters::default();
        let mut locations = vec![CounterLocation::Array { first_word: 0 }; sites.len()];
        // Small arrays side by side touch the fewest pages.
        let mut order: Vec<_> = (0..sites.len()).collect();
        order.sort_by_key(|&index| {
            (sites[index].paths.max(ALWAYS_AN_ARRAY), sites[index].first_path)
        });
        for index in order {
            let Site { first_path, paths, .. } = sites[index];
            locations[index] = if has_array[index] {
                let first_word = take(paths);
                match counters.arrays.last_mut() {
                    Some(last)
                        if last.first_path + last.paths == first_path
                            && last.first_word + last.paths == first_word =>
                    {
                        last.paths += paths;
                    }
                    _ => counters.arrays.push(CounterArray { first_path, paths, first_word }),
                }
                CounterLocation::Array { first_word }
            } else {
                CounterLocation::Table(*counters.table.get_or_insert_with(|| {
                    let bits = table_bits(budget);
                    CounterTable { first_word: take(table::words(bits)), bits }
                }))
            };
        }
        FunctionLayout { locations, counters }
    }
}

/// Spends the budget on the sites that save the most hashing for each word.
fn choose_arrays(sites: &[Site], mut budget: u64) -> Vec<bool> {
    let worth = |index: &usize| sites[*index].weight / sites[*index].paths as f64;
    let mut has_array: Vec<_> = sites.iter().map(|site| site.paths <= ALWAYS_AN_ARRAY).collect();
    let mut larger: Vec<_> = (0..sites.len()).filter(|&index| !has_array[index]).collect();
    larger.sort_by(|a, b| worth(b).total_cmp(&worth(a)));
    for index in larger {
        if let Some(rest) = budget.checked_sub(sites[index].paths) {
            (has_array[index], budget) = (true, rest);
        }
    }
    has_array
}

/// A table takes about half as many words again as the arrays.
fn table_bits(budget: usize) -> u8 {
    ((budget / 8).next_power_of_two().ilog2() as u8).clamp(3, 11)
}
