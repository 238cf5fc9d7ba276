//! Each property is checked against the plain sequences, by code that shares nothing with the crate.

use std::collections::{BTreeMap, HashSet};

use pathprof_sequitur::hot::{self, Query, Substring};
use pathprof_sequitur::{Builder, Cursor, Grammar, InvalidGrammar, Run, Selection, Symbol, store};
use proptest::collection::vec;
use proptest::prelude::*;

const TERMINALS: u32 = 5;

/// Nested repeats with noise between them, like the trace of loops within loops.
fn sequence() -> impl Strategy<Value = Vec<u32>> {
    let noise = (2..=TERMINALS).prop_flat_map(|alphabet| vec(0..alphabet, 0..12));
    noise.prop_recursive(3, 40, 4, |inner| {
        (vec(inner, 1..4), vec((any::<prop::sample::Index>(), 1..5_usize), 1..6)).prop_map(
            |(pieces, uses)| {
                let repeated =
                    uses.iter().flat_map(|(piece, times)| piece.get(&pieces).repeat(*times));
                repeated.take(3000).collect()
            },
        )
    })
}

/// The sequences arrive interleaved, `piece` terminals at a time.
fn parts(sequences: &[Vec<u32>], piece: usize, memory_limit: usize) -> Vec<(Grammar, Vec<usize>)> {
    let mut parts = Vec::new();
    let mut builder = Builder::new(memory_limit, |part| parts.push(part));
    for round in 0..sequences.iter().map(|it| it.len().div_ceil(piece)).max().unwrap_or(0) {
        for (name, sequence) in sequences.iter().enumerate() {
            builder.push(name, sequence.chunks(piece).nth(round).unwrap_or_default());
        }
    }
    builder.finish();
    parts
}

fn joined(sequences: &[Vec<u32>], memory_limit: usize) -> Grammar {
    let mut whole = Grammar::default();
    whole.extend(sequences.len() - 1, Vec::new()).unwrap();
    for (part, names) in parts(sequences, 7, memory_limit) {
        assert_invariants(&part);
        assert_eq!(store::decode(&store::encode(&part)).as_ref(), Ok(&part));
        whole.append(&part, &names).unwrap();
    }
    whole
}

fn assert_invariants(grammar: &Grammar) {
    let rules = (0..grammar.rule_count()).map(|rule| grammar.rule(rule));
    let mut digrams = HashSet::new();
    let mut uses = vec![0; grammar.rule_count()];
    for body in rules.chain((0..grammar.sequence_count()).map(|it| grammar.sequence(it))) {
        for pair in body.windows(2) {
            assert_ne!(pair[0].symbol, pair[1].symbol, "a run is split");
            assert!(digrams.insert(pair), "{pair:?} occurs twice");
        }
        for run in body {
            run.symbol.as_rule().into_iter().for_each(|rule| uses[rule] += run.count);
        }
    }
    assert!(uses.iter().all(|&uses| uses >= 2), "a rule is used once");
}

fn brute_force(sequences: &[Vec<u32>], costs: &[u32], query: Query) -> Vec<Substring> {
    let mut seen: BTreeMap<&[u32], (u64, (usize, u64))> = BTreeMap::new();
    for (index, sequence) in sequences.iter().enumerate() {
        for length in query.min_length..=query.max_length {
            for (start, window) in (0..).zip(sequence.windows(length)) {
                seen.entry(window).or_insert((0, (index, start))).0 += 1;
            }
        }
    }
    let is_hot = |string: &[u32]| {
        let cost: u128 = string.iter().map(|&it| u128::from(costs[it as usize])).sum();
        cost * u128::from(seen[string].0) >= query.min_cost
    };
    seen.iter()
        .filter(|(it, _)| is_hot(it) && !(query.min_length..it.len()).any(|n| is_hot(&it[..n])))
        .map(|(it, &(frequency, first))| Substring { terminals: it.to_vec(), frequency, first })
        .collect()
}

/// The smaller limit closes the grammar at every check.
fn memory_limit() -> impl Strategy<Value = usize> {
    prop_oneof![Just(0), Just(usize::MAX)]
}

fn noise(length: usize, alphabet: u64) -> Vec<u32> {
    let states = std::iter::successors(Some(1_u64), |state| {
        Some(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1))
    });
    states.map(|state| ((state >> 33) % alphabet) as u32).take(length).collect()
}

proptest! {
    #[test]
    fn expands_to_the_input_from_any_position(
        sequences in vec(sequence(), 1..4), limit in memory_limit(), skips in vec(0..200_usize, 4),
    ) {
        let grammar = joined(&sequences, limit);
        for (index, sequence) in sequences.iter().enumerate() {
            prop_assert_eq!(&Cursor::new(&grammar, index).collect::<Vec<_>>(), sequence);
            let (mut cursor, mut plain) = (Cursor::new(&grammar, index), sequence.iter().copied());
            for &skip in &skips {
                cursor.advance(skip as u64);
                prop_assert_eq!(cursor.next(), plain.nth(skip));
            }
        }
    }

    #[test]
    fn counts_and_selects_terminals(sequences in vec(sequence(), 1..4), dropped in 0..TERMINALS) {
        let grammar = joined(&sequences, usize::MAX);
        let count = |terminal| sequences.iter().flatten().filter(|&&it| it == terminal).count() as u64;
        let expected: Vec<_> = (0..TERMINALS).map(count).collect();
        prop_assert_eq!(grammar.terminal_frequencies(TERMINALS as usize), expected);
        let selection = Selection::new(&grammar, |terminal| terminal != dropped);
        let filtered = selection.to_grammar();
        for (index, sequence) in sequences.iter().enumerate() {
            let kept = sequence.iter().copied().filter(|&it| it != dropped);
            prop_assert!(Cursor::new(&filtered, index).eq(kept));
            let positions: Vec<_> = (0..).zip(sequence).filter(|it| *it.1 != dropped).collect();
            prop_assert_eq!(selection.count(index), positions.len() as u64);
            let nths = (0..positions.len()).rev().step_by(13);
            let places: Vec<_> = nths.clone().map(|nth| (index, nth as u64)).collect();
            let found = selection.seek(&places).into_iter().map(|(at, mut rest)| (at, rest.next()));
            prop_assert!(found.eq(nths.map(|nth| (positions[nth].0, Some(*positions[nth].1)))));
        }
    }

    #[test]
    fn hot_substrings_equal_a_brute_force_search(
        sequences in vec(sequence(), 1..4),
        limit in memory_limit(),
        costs in vec(0..20_u32, TERMINALS as usize),
        min_length in 1..6_usize,
        extra in 0..10_usize,
        percent in 0..150_u128,
    ) {
        let total: u128 = sequences.iter().flatten().map(|&it| u128::from(costs[it as usize])).sum();
        let query = Query { min_length, max_length: min_length + extra, min_cost: total * percent / 100 };
        let found = hot::find(&joined(&sequences, limit), &costs, query);
        prop_assert_eq!(found, brute_force(&sequences, &costs, query));
    }

    #[test]
    fn damaged_bytes_never_panic(
        sequence in sequence(), damage in vec((any::<prop::sample::Index>(), any::<u8>()), 1..4),
    ) {
        let mut bytes = store::encode(&joined(&[sequence], usize::MAX));
        for (place, byte) in damage {
            *place.get_mut(&mut bytes) = byte;
        }
        if let Ok(grammar) = store::decode(&bytes) {
            prop_assert!(grammar.symbol_count() <= 16 * bytes.len());
        }
    }
}

#[test]
fn noise_keeps_the_invariants_across_memory_limits() {
    for (alphabet, limit) in [(2, usize::MAX), (3, 1 << 16), (1000, 1 << 20), (1 << 31, 1 << 20)] {
        let sequences = [noise(60_000, alphabet)];
        assert!(Cursor::new(&joined(&sequences, limit), 0).eq(sequences[0].iter().copied()));
    }
    assert!(parts(&[noise(60_000, 1000)], 1000, 1 << 18).len() > 4);
}

#[test]
fn the_size_of_the_pieces_does_not_change_the_grammar() {
    let sequences = [noise(700, 4).repeat(2500)];
    let whole = parts(&sequences, usize::MAX, usize::MAX);
    assert_eq!(parts(&sequences, 9973, usize::MAX), whole);
    assert!(whole[0].0.symbol_count() < 700);
    assert!(Cursor::new(&whole[0].0, 0).eq(sequences[0].iter().copied()));
}

#[test]
fn a_rule_cannot_name_itself_or_expand_without_bound() {
    let mut grammar = Grammar::default();
    let many = |symbol| [Run { symbol, count: u32::MAX }];
    assert_eq!(grammar.add_rule(&many(Symbol::rule(0))), Err(InvalidGrammar::Cycle));
    let rule = grammar.add_rule(&many(Symbol::terminal(0))).unwrap();
    assert_eq!(grammar.add_rule(&many(rule)), Err(InvalidGrammar::TooLong));
}

#[test]
fn skips_and_searches_what_could_never_be_expanded() {
    let run = |symbol, count| Run { symbol, count };
    let mut grammar = Grammar::default();
    let turn = grammar.add_rule(&[run(Symbol::terminal(0), 1 << 30), run(Symbol::terminal(1), 1)]);
    grammar.extend(0, vec![run(turn.unwrap(), 1 << 30)]).unwrap();
    let mut cursor = Cursor::new(&grammar, 0);
    cursor.advance(grammar.length() - 3);
    assert_eq!(cursor.collect::<Vec<_>>(), [0, 0, 1]);
    let found = hot::find(&grammar, &[0, 1], Query { min_length: 2, max_length: 2, min_cost: 1 });
    let frequencies: Vec<_> = found.iter().map(|it| it.frequency).collect();
    assert_eq!(frequencies, [1 << 30, (1 << 30) - 1]);
}

#[test]
fn shifted_copies_of_a_cycle_form_one_group() {
    // One cycle is shorter than the strings and one is longer.
    let sequences = [[0, 1, 2].repeat(100), (3..23).collect::<Vec<_>>().repeat(100)];
    let query = Query { min_length: 6, max_length: 6, min_cost: 100 };
    let found = hot::find(&joined(&sequences, usize::MAX), &[1; 23], query);
    let sizes: Vec<_> = hot::group_shifted_copies(&found).iter().map(Vec::len).collect();
    assert_eq!(sizes, [3, 20]);
}
