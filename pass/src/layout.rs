//! Gives each place that counts a part of the module's slab.

use pathprof_abi::table;
use pathprof_format::map::{CounterArray, CounterTable, Counters};
use pathprof_paths::Site;

/// A site with this few paths always has an array, which keeps the slab linear in the code's size.
const ALWAYS_AN_ARRAY: u64 = 16;
/// Further array words for each function, and for each of its blocks.
const WORDS_PER_FUNCTION: u64 = 256;
const WORDS_PER_BLOCK: u64 = 8;

/// The most paths that an edge may bring to be counted on it rather than further on.
pub const EARLY_COUNT_LIMIT: u64 = 1 << 20;

#[derive(Clone, Copy, Debug)]
pub enum Home {
    /// The word of the site's first path.
    Array(u64),
    Table(CounterTable),
}

pub struct Layout {
    /// For each site.
    pub homes: Vec<Home>,
    pub counters: Counters,
}

/// Lays out one function from `slab_words` on, and advances that.
pub fn lay_out(sites: &[Site], blocks: usize, slab_words: &mut u64) -> Layout {
    let has_array = choose_arrays(sites, WORDS_PER_FUNCTION + WORDS_PER_BLOCK * blocks as u64);
    let mut take = |words| std::mem::replace(slab_words, *slab_words + words);
    let mut counters = Counters::default();
    let mut homes = vec![Home::Array(0); sites.len()];
    // Small arrays side by side touch the fewest pages.
    let mut order: Vec<_> = (0..sites.len()).collect();
    order.sort_by_key(|&index| (sites[index].paths.max(ALWAYS_AN_ARRAY), sites[index].first_path));
    for index in order {
        let Site { first_path, paths, .. } = sites[index];
        homes[index] = if has_array[index] {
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
            Home::Array(first_word)
        } else {
            Home::Table(*counters.table.get_or_insert_with(|| {
                let bits = table_bits(blocks);
                CounterTable { first_word: take(table::words(bits)), bits }
            }))
        };
    }
    Layout { homes, counters }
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

/// Few functions run more different paths than they have blocks.
fn table_bits(blocks: usize) -> u8 {
    (blocks.next_power_of_two().ilog2() as u8).clamp(6, 11)
}
