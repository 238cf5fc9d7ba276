use pathprof_format::{Reader, encode_map};
use pathprof_profile::NotEarlier;
use pathprof_profile::counts::{Build, Loss, Profile, SampleTotals, Tally};
use pathprof_profile::index::ModuleIndex;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::fixtures::*;

/// A module, a path, its count and samples, and when the module started.
type Entry = (usize, u64, u64, u64, u64);

fn profile_of(entries: &[Entry]) -> Profile {
    let (mut profile, mut reader) = (Profile::default(), Reader::default());
    for &(name, path, count, samples, started) in entries {
        let map = module(["a.c", "b.c", "c.c"][name]);
        let (id, mut build) = reader.build(&encode_map(&map).unwrap()).unwrap();
        let tally =
            Tally { count, samples: [("time".to_owned(), samples)].into(), ..Tally::default() };
        assert!(!build.record(0, path, &tally).unwrap());
        profile.add_build(id, build);
        profile.add_starts(format!("/bin/{}", started % 2).into(), [(id, started)]);
        profile
            .add_sampling(("time".to_owned(), 1000), SampleTotals { taken: samples, pathless: 0 });
    }
    profile
}

fn entries(count: impl Strategy<Value = u64>) -> impl Strategy<Value = Vec<Entry>> {
    prop::collection::vec((0..3usize, 0..4u64, count, 0..3u64, 0..9u64), 0..5)
}

fn merge(files: &[Vec<u8>]) -> Vec<u8> {
    let mut sum = Profile::default();
    files.iter().for_each(|file| sum.add(read(file).unwrap()));
    merged(&sum)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 128,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn order_and_grouping_do_not_change_a_byte(
        (runs, shuffled) in prop::collection::vec(
            entries(prop_oneof![3 => 0..100u64, 1 => Just(u64::MAX / 2), 1 => Just(u64::MAX)]),
            1..7,
        ).prop_flat_map(|runs| (Just(runs.clone()), Just(runs).prop_shuffle())),
        groups in prop::collection::vec(any::<(prop::sample::Index, prop::sample::Index)>(), 0..4),
    ) {
        let files = |runs: &[Vec<Entry>]| -> Vec<_> {
            runs.iter().map(|run| merged(&profile_of(run))).collect()
        };
        let mut regrouped = files(&shuffled);
        for (start, length) in groups {
            let start = start.index(regrouped.len());
            let group = start..=start + length.index(regrouped.len() - start);
            let one = merge(&regrouped[group.clone()]);
            regrouped.splice(group, [one]);
        }
        let whole = merge(&files(&runs));
        prop_assert!(whole == merge(&regrouped));

        let whole = read(&whole).unwrap();
        let mut exact = std::collections::BTreeMap::<_, u128>::new();
        for &(name, path, count, ..) in runs.iter().flatten() {
            *exact.entry((["a.c", "b.c", "c.c"][name].as_bytes(), path)).or_default() += u128::from(count);
        }
        for (&(name, path), &sum) in &exact {
            let build = whole.builds.values().find(|build| build.map.name == name).unwrap();
            let count = build.tallies.get(&(0, path)).map_or(0, |tally| tally.count);
            prop_assert_eq!(count, u64::try_from(sum).unwrap_or(u64::MAX));
        }
        let passed = exact.values().any(|&sum| sum > u64::MAX.into());
        prop_assert_eq!(whole.losses.contains(&Loss::Saturated), passed);
    }

    #[test]
    fn since_leaves_the_later_phase(before in entries(0..100u64), after in entries(0..100u64)) {
        let (snapshot, phase) = (profile_of(&before), profile_of(&after));
        let left = profile_of(&[before, after].concat()).since(&snapshot).unwrap();
        for (id, build) in &left.builds {
            let expected = phase.builds.get(id).map(|build| build.tallies.clone());
            prop_assert_eq!(&build.tallies, &expected.unwrap_or_default());
        }
        let taken = |profile: &Profile| profile.sampling.values().map(|s| s.taken).sum::<u64>();
        prop_assert_eq!(taken(&left), taken(&phase));
    }
}

#[test]
fn a_snapshot_of_something_else_is_refused() {
    let profile = profile_of(&[(0, 1, 10, 1, 0)]);
    for other in [(0, 1, 11, 1, 0), (0, 1, 10, 2, 0), (0, 2, 1, 0, 0), (1, 1, 1, 0, 0)] {
        assert_eq!(profile.clone().since(&profile_of(&[other])), Err(NotEarlier));
    }
}

#[test]
fn no_flipped_bit_or_cut_changes_a_merged_file_in_silence() {
    let profile = profile_of(&[(0, 1, 10, 1, 5), (1, 3, 7, 0, 6)]);
    let mut bytes = merged(&profile);
    for bit in 0..8 * bytes.len() {
        bytes[bit / 8] ^= 1 << (bit % 8);
        // The only bits that can be set without an error are a program's warnings of lost counts.
        if let Ok(damaged) = read(&bytes) {
            assert_eq!(bit as u64 / 8, LiveFile::LOSSES);
            assert_eq!((&damaged.builds, damaged.losses.len()), (&profile.builds, 1));
        }
        bytes[bit / 8] ^= 1 << (bit % 8);
    }
    for length in 1..bytes.len() {
        assert!(refusal(&bytes[..length]).contains("cut short"));
    }
}

#[test]
fn a_sum_that_no_reader_would_take_is_not_written() {
    let mut profile = Profile::default();
    for id in 0..5 {
        // Untouched zeros take no memory.
        let stored = vec![0; (250 << 20) + id].into();
        let map = ModuleIndex { stored, ..module("a.c").into() }.into();
        profile.add_build(id as u64, Build { map, tallies: Default::default() });
    }
    let mut written = Vec::new();
    let error = pathprof_format::write(&profile, &mut written).unwrap_err().to_string();
    assert!(error.contains("its sealed part would be") && written.is_empty(), "{error}");
}
