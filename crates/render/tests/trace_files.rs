//! Opens the committed trace, and fuzzes the reader and the commands with changed copies of it.
//!
//! `PROPTEST_CASES` sets how long the fuzzing goes on.

use std::io::{Read, Write};
use std::ops::Range;

use flate2::Compression;
use flate2::read::DeflateDecoder;
use flate2::write::DeflateEncoder;
use pathprof_analysis::calls::{CallGraph, CallTree};
use pathprof_analysis::source::Sources;
use pathprof_analysis::trace::Recording;
use pathprof_analysis::trace::excerpt::{Excerpt, Start};
use pathprof_analysis::trace::subpaths::{HotSubpaths, MinCost, Search};
use pathprof_format::trace::Writer;
use pathprof_format::{Error, Reader};
use pathprof_profile::counts::Profile;
use pathprof_profile::program::Program;
use pathprof_profile::trace::{Ending, Trace};
use pathprof_render::calls::{self, Listing};
use pathprof_render::trace::{expand, stats, subpaths};
use pathprof_sequitur::{Grammar, Run, Symbol};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;

/// Recorded from the program in docs/reference/trace-format.md.
const SAMPLE: &[u8] = include_bytes!("samples/version-1.wpp");

fn decode(bytes: &[u8]) -> Result<Trace, Error> {
    pathprof_format::trace::decode(bytes, &mut Reader::default())
}

/// Each section's kind and where its payload is, less the checksum. Written from the docs.
fn sections() -> Vec<(u8, Range<usize>)> {
    let section_at = |start: usize| {
        let length = u64::from_le_bytes(SAMPLE[start + 1..start + 9].try_into().unwrap()) as usize;
        (SAMPLE[start] != b'C').then_some((SAMPLE[start], start + 9..start + 9 + length))
    };
    std::iter::successors(section_at(12), |(_, payload)| section_at(payload.end)).collect()
}

/// The sample with one section changed beneath its compression, and a checksum that matches.
fn with_section_changed(changed: usize, change: impl Fn(&mut Vec<u8>)) -> Vec<u8> {
    let framed =
        |kind: u8, payload: &[u8]| [&[kind][..], &payload.len().to_le_bytes(), payload].concat();
    let mut file = SAMPLE[..12].to_vec();
    for (index, (kind, range)) in sections().into_iter().enumerate() {
        let mut payload = SAMPLE[range].to_vec();
        if index == changed && kind == b'G' {
            change(&mut payload);
        } else if index == changed {
            let mut plain = Vec::new();
            DeflateDecoder::new(&payload[..]).read_to_end(&mut plain).unwrap();
            change(&mut plain);
            let mut encoder = DeflateEncoder::new(Vec::new(), Compression::none());
            encoder.write_all(&plain).unwrap();
            payload = encoder.finish().unwrap();
        }
        file.extend(framed(kind, &payload));
    }
    let mut checksum = flate2::Crc::new();
    checksum.update(&file);
    file.extend(framed(b'C', &checksum.sum().to_le_bytes()));
    file
}

fn run_every_command(trace: Trace) {
    // Replaying takes time for each event, and a grammar can stand for any number.
    if trace.grammar.length() < 10_000 {
        let program =
            Program::of(Profile { contexts: trace.contexts().unwrap(), ..trace.profile() }, true);
        let tree = CallTree::of(&program);
        assert_eq!((tree.nodes.len(), tree.total().cost), (program.contexts.len(), program.cost()));
        let graph = &CallGraph::of(&tree);
        let listing =
            Listing { graph, ranked: graph.ranked(&Default::default(), None), top: 9, event: None };
        calls::text::write(&mut std::io::sink(), &listing, 9, 80).unwrap();
    }
    let (recording, out) = (Recording::new(trace), &mut std::io::sink());
    stats::write_text(out, &recording).unwrap();
    let threads: Vec<_> = (0..recording.trace.threads.len()).collect();
    let excerpts = Excerpt::of_threads(&recording, &threads, Start::LastPaths(20), Some(50));
    expand::write_text(out, &recording, &excerpts, false).unwrap();
    expand::write_json(out, &recording, &excerpts, true).unwrap();
    let min_cost = MinCost::Share(0.01);
    let search = Search {
        min_length: 4,
        max_length: 9,
        min_cost,
        keep_shifted_copies: false,
        top: 3,
        functions: Default::default(),
    };
    let found = HotSubpaths::find(&recording, &search);
    let view = subpaths::View::of(&found, &Sources::default(), "fuzzed");
    view.write_text(out, 80).unwrap();
    write!(out, "{view}").unwrap();
}

#[test]
fn the_sample_opens() {
    let recording = Recording::new(decode(SAMPLE).unwrap());
    let functions = |thread| {
        let terminals = pathprof_sequitur::Cursor::new(&recording.trace.grammar, thread);
        let short = |terminal| {
            let sign = if recording.number(terminal).is_none() { "+" } else { "" };
            format!("{sign}{} ", recording.function(terminal).name)
        };
        terminals.map(short).collect::<String>()
    };
    let turns = |count| "+third third count ".repeat(count);
    assert_eq!(functions(0), format!("+main +count {}count main ", turns(100)));
    assert_eq!(functions(1), format!("+count {}count main ", turns(7)));
    assert_eq!((recording.trace.threads.len(), recording.trace.ending), (2, Ending::Exit(34)));
}

#[test]
fn every_cut_and_every_flipped_bit_is_an_error() {
    for length in 0..SAMPLE.len() {
        assert!(matches!(decode(&SAMPLE[..length]), Err(Error::Cut { .. })), "{length}");
    }
    for bit in 0..8 * SAMPLE.len() {
        let mut bytes = SAMPLE.to_vec();
        bytes[bit / 8] ^= 1 << (bit % 8);
        assert!(decode(&bytes).is_err(), "{bit}");
    }
}

#[test]
fn errors_give_the_cause() {
    let error = |bytes: &[u8]| decode(bytes).unwrap_err().to_string();
    assert!(error(&[&SAMPLE[..8], &[3, 0, 0, 0]].concat()).contains("format version 3"));
    assert!(error(&[SAMPLE, SAMPLE].concat()).contains("goes on after its checksum"));
    let claims_too_much = with_section_changed(0, |payload| {
        *payload = [&[1, 0, 20][..], &[0xff; 20]].concat();
    });
    assert!(error(&claims_too_much).contains("do not decode"));
    assert!(decode(&with_section_changed(1, |_| {})).is_ok());
}

/// Symbols by index into the terminals and the rules so far, with counts.
fn runs() -> impl Strategy<Value = Vec<(Index, u32)>> {
    vec((any::<Index>(), prop_oneof![9 => 1..4_u32, 1 => any::<u32>()]), 1..5)
}

proptest! {
    #[test]
    fn damage_under_a_good_checksum_never_panics(
        section in 0..sections().len(),
        damage in vec((any::<Index>(), prop_oneof![0..8_u8, any::<u8>()], 0..8), 1..4),
    ) {
        let bytes = with_section_changed(section, |payload| {
            for &(place, byte, kind) in &damage {
                let place = place.index(payload.len());
                match kind {
                    0 => payload.insert(place, byte),
                    1 => drop(payload.remove(place)),
                    _ => payload[place] = byte,
                }
            }
        });
        decode(&bytes).into_iter().for_each(run_every_command);
    }

    /// No program could have these events in this order, or so many of them.
    #[test]
    fn any_valid_grammar_can_be_read(rules in vec(runs(), 0..6), sequence in runs()) {
        let sample = decode(SAMPLE).unwrap();
        let mut symbols: Vec<_> = (0..sample.events.len() as u32).map(Symbol::terminal).collect();
        let spell = |runs: &[(Index, u32)], symbols: &[Symbol]| -> Vec<Run> {
            runs.iter().map(|&(symbol, count)| Run { symbol: *symbol.get(symbols), count }).collect()
        };
        let mut grammar = Grammar::default();
        for body in &rules {
            symbols.extend(grammar.add_rule(&spell(body, &symbols)));
        }
        if grammar.extend(0, spell(&sequence, &symbols)).is_err() {
            return Ok(());
        }
        let mut bytes = Vec::new();
        let mut writer = Writer::new(&mut bytes).unwrap();
        writer.add_grammar(&grammar, &[0]).unwrap();
        writer.add_module(sample.modules[0].1.map.part(0)).unwrap();
        writer.finish(sample.events, vec![(0, sample.threads[0])], sample.ending, &sample.losses).unwrap();
        let trace = decode(&bytes).unwrap();
        prop_assert_eq!(trace.grammar.length(), grammar.length());
        run_every_command(trace);
    }
}
