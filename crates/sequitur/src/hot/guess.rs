//! Guesses from a sample which strings are worth counting. A bad guess costs time, never a result.

use super::Search;
use super::trie::{ROOT, Trie};
use crate::{Cursor, Grammar};

/// The sample is sized to meet the rarest string that could be hot this many times.
const EXPECTED_HITS: u64 = 16;
const MIN_HITS: usize = 3;
/// A string met this often, and at twice the cost asked for, is taken to be hot.
const CONVINCING_HITS: usize = 32;
const MAX_SAMPLED_TERMINALS: u64 = 1 << 24;

pub fn likely_prefixes(grammar: &Grammar, search: &Search) -> Trie {
    let width = search.query.max_length - 1;
    let mut trie = Trie::new();
    let Some(rarest) = search.least_hot_frequency().filter(|_| width > 0) else { return trie };
    let most_windows =
        (MAX_SAMPLED_TERMINALS / width as u64).min(4 * grammar.symbol_count() as u64);
    let stride = (rarest / EXPECTED_HITS).max(grammar.length() / most_windows.max(1)).max(1);
    let terminals = sample(grammar, stride, width);
    let mut windows: Vec<&[u32]> = terminals.chunks(width).collect();
    let mut groups = vec![(ROOT, 0, &mut windows[..])];
    while let Some((parent, cost, group)) = groups.pop() {
        let at = trie.length(parent);
        group.sort_unstable_by_key(|window| window[at]);
        for alike in group.chunk_by_mut(|a, b| a[at] == b[at]) {
            let (last, hits) = (alike[0][at], alike.len());
            if last == PAST_END || hits < MIN_HITS {
                continue;
            }
            let cost = cost + search.cost_of(last);
            let estimate = (hits as u64).saturating_mul(stride);
            if hits >= CONVINCING_HITS && search.is_hot(at + 1, cost, estimate / 2)
                || !search.may_become_hot(at + 1, cost, estimate.saturating_mul(4))
            {
                continue;
            }
            let node = trie.add(parent, last);
            if at + 1 < width {
                groups.push((node, cost, alike));
            }
        }
    }
    trie
}

const PAST_END: u32 = u32::MAX;

/// Windows of `width` terminals, about `stride` apart. Uneven steps keep out of step with loops.
fn sample(grammar: &Grammar, stride: u64, width: usize) -> Vec<u32> {
    let mut terminals = Vec::new();
    let (mut random, mut next) = (0_u64, 0);
    for sequence in 0..grammar.sequence_count() {
        let (mut cursor, mut at) = (Cursor::new(grammar, sequence), 0);
        while next < grammar.sequence_length(sequence) {
            cursor.advance(next - at);
            terminals.extend(cursor.clone().chain(std::iter::repeat(PAST_END)).take(width));
            random = random.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(0x1405_7b7e_f767_814f);
            at = next;
            next += 1 + stride / 2 + (random >> 16) % stride;
        }
        next -= grammar.sequence_length(sequence);
    }
    terminals
}
