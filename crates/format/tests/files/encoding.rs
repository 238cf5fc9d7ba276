//! Version 2's maps hold all that they were given, and no damage to them is a panic.

use std::io::Read;
use std::path::Path;

use flate2::read::DeflateDecoder;
use pathprof_format::{Reader, content_hash, encode_map};
use pathprof_profile::counts::Build;
use pathprof_profile::map::*;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use crate::fixtures::{merged, module, read};

fn build(bytes: &[u8]) -> Build {
    Reader::default().build(bytes).unwrap().1
}

/// Ids may differ, so each function is compared with its own tables in the order of first use.
#[track_caller]
fn assert_survives(map: &ModuleMap) {
    let index = build(&encode_map(map).unwrap()).map;
    assert_eq!(index.functions.len(), map.functions.len());
    for function in 0..map.functions.len() as u32 {
        let (part, place) = index.locate(function);
        assert_eq!(index.part(part).extract([place]), map.extract([function]));
    }
    let skipped = map.skipped.iter().map(|it| (map[it.symbol].to_vec(), it.reason.clone()));
    assert_eq!(index.skipped, skipped.collect::<Vec<_>>());
}

/// It has what compilers seldom make.
fn unusual() -> ModuleMap {
    let mut map = module("a.c");
    map.names.extend([b"g".into(), b"\xff".into()]);
    map.files[0].checksum = Some("0123".into());
    map.locations.push(Location { line: u32::MAX, discriminator: 7, ..map.locations[1] });
    map.skipped.push(Skipped { symbol: NameId(1), reason: "it is naked".into() });
    let (near, far) = (LocationId(0), LocationId(2));
    let blocks = &mut map.functions[0].blocks;
    let cases = vec![(i64::MIN, 2), (i64::MAX, 1), (-1, 2)];
    blocks[0].terminator = Terminator::Switch { condition: Some(far), default: 1, cases };
    blocks[2].terminator = Terminator::Invoke { normal: 3, unwind: 4 };
    blocks[4].terminator = Terminator::Indirect { location: None, targets: vec![6, 0, 5, 5] };
    blocks[5].calls = vec![
        Call { callee: Some(NameId(2)), location: None, after_path_end: false },
        Call { callee: None, location: Some(near), after_path_end: true },
    ];
    blocks[6].probes = vec![Probe { location: far, index: 3, checksum: u64::MAX }];
    (blocks[7].selects, blocks[7].name) = (vec![near, far], NameId(1));
    (blocks[8].vectorized, blocks[9].unrolled, blocks[9].instructions) = (true, true, u32::MAX);
    map
}

/// Copies of one function, with no counters.
fn repeated(functions: u64) -> ModuleMap {
    let mut map = unusual();
    let first = FunctionMap { counters: Counters::default(), ..map.functions[0].clone() };
    map.functions = (0..functions).map(|key| FunctionMap { key, ..first.clone() }).collect();
    map
}

#[test]
fn unusual_and_empty_maps_survive() {
    [unusual(), repeated(0), repeated(30)].iter().for_each(assert_survives);
}

#[test]
fn every_stored_profile_of_version_1_survives() {
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../llvm-tests/samples/a1d011f");
    let files = samples.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let files: Vec<_> = files.filter(|it| it.extension().is_some_and(|it| it == "out")).collect();
    assert!(files.len() > 5);
    for file in files {
        let profile = Reader::default().read(&file).unwrap();
        profile.builds.values().for_each(|build| assert_survives(build.map.part(0)));
        assert_eq!(read(&merged(&profile)).unwrap(), profile);
    }
}

#[test]
fn one_function_of_a_large_module_needs_only_its_part() {
    let map = repeated(1400);
    assert_survives(&map);
    let mut bytes = encode_map(&map).unwrap();
    let first_part = build(&bytes).map.parts[0].stored.clone();
    bytes[first_part.start + 8..first_part.end].fill(0);
    let index = Reader::lazy().build(&bytes).unwrap().1.map;
    assert_eq!(index.function(1399).blocks.len(), 13);
    assert!(index.open(0).unwrap_err().contains("cannot be decoded"));
    assert!(Reader::default().build(&bytes).is_err());
}

#[test]
fn copies_in_different_modules_have_one_content_hash() {
    let hash = |map: ModuleMap| content_hash(&map).unwrap();
    assert_eq!(hash(unusual()), hash(ModuleMap { name: b"b.c".into(), ..unusual() }));
    assert_ne!(hash(unusual()), hash(module("a.c")));
}

#[test]
fn a_map_that_no_reader_would_take_is_not_written() {
    let mut map = module("a.c");
    map.names[0] = vec![0; 257 << 20];
    assert!(encode_map(&map).unwrap_err().to_string().contains("no pathprof reads more than"));

    let mut map = module("a.c");
    let at = map.locations[0];
    map.locations
        .extend((1..5000).map(|call| Location { inlined_at: Some(LocationId(call)), ..at }));
    assert!(encode_map(&map).unwrap_err().to_string().contains("inlining depth would be"));
}

#[test]
fn a_map_never_expands_to_far_more_than_its_size() {
    let mut map = module("a.c");
    map.skipped = vec![Skipped { symbol: NameId(0), reason: String::new() }; 20_000];
    assert_survives(&map);
    let mut bytes = encode_map(&map).unwrap();
    assert!(32 * bytes.len() >= frames(&bytes).concat().len());
    // The third byte of the first frame's size.
    bytes[3] = 0x7f;
    assert!(Reader::lazy().build(&bytes).unwrap_err().to_string().contains("more than its size"));
}

/// The frames of a map, expanded. Written from the docs.
fn frames(map: &[u8]) -> Vec<Vec<u8>> {
    fn number(bytes: &mut &[u8]) -> usize {
        let length = 1 + bytes.iter().position(|&byte| byte < 0x80).unwrap();
        let digits = bytes.split_off(..length).unwrap();
        digits.iter().rev().fold(0, |sum, &byte| sum << 7 | usize::from(byte & 0x7f))
    }
    let (mut rest, mut frames) = (&map[1..], Vec::new());
    while !rest.is_empty() {
        let (size, stored) = (number(&mut rest), number(&mut rest));
        let bytes = rest.split_off(..stored).unwrap();
        let mut frame = Vec::new();
        let mut source: Box<dyn Read> =
            if size == stored { Box::new(bytes) } else { Box::new(DeflateDecoder::new(bytes)) };
        source.read_to_end(&mut frame).unwrap();
        frames.push(frame);
    }
    frames
}

fn uncompressed(frames: &[Vec<u8>]) -> Vec<u8> {
    let framed = frames.iter().flat_map(|frame| {
        let size = [frame.len() as u8 | 0x80, (frame.len() >> 7) as u8];
        [&size[..], &size, frame].concat()
    });
    [0xff].into_iter().chain(framed).collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn damage_beneath_the_compression_is_refused_or_leaves_a_sound_map(
        which in 0..2_usize,
        damage in vec((0..2_usize, any::<Index>(), prop_oneof![0..6_u8, any::<u8>()]), 1..3),
    ) {
        static SAMPLES: std::sync::LazyLock<[Vec<Vec<u8>>; 2]> = std::sync::LazyLock::new(|| {
            let samples = [unusual(), repeated(2)].map(|map| frames(&encode_map(&map).unwrap()));
            samples.iter().for_each(|frames| drop(build(&uncompressed(frames))));
            samples
        });
        let mut frames = SAMPLES[which].clone();
        for (frame, place, byte) in damage {
            *place.get_mut(&mut frames[frame]) = byte;
        }
        if let Ok((_, build)) = Reader::default().build(&uncompressed(&frames)) {
            let map = build.map.part(0);
            pathprof_format::validate(map).unwrap();
            let last = |function: &FunctionMap| function.numbering.possible_paths().checked_sub(1);
            for function in &map.functions {
                prop_assert!(last(function).is_none_or(|it| function.numbering.decode(it).is_some()));
            }
        }
    }
}
