use std::os::unix::fs::FileExt;

use pathprof_format::Reader;
use pathprof_profile::counts::Loss;

use crate::fixtures::*;

struct Example {
    file: LiveFile,
    module: u64,
    slab: u64,
    overflow: u64,
    image: u64,
}

/// Has a count in every kind of place.
fn example() -> Example {
    let mut file = LiveFile::new();
    let module = file.add_module(&self::module("a.c"));
    let image = file.add_image("/bin/a", module, 5);
    file.add_slab(module, &[(1, 10), (KEY_WORD, 41), (COUNT_WORD, 100), (SLAB_WORDS - 1, 7)]);
    let slab = file.add_slab(module, &[(1, 1), (KEY_WORD + 6, 41), (COUNT_WORD + 6, 200)]);
    file.add_overflow(slab, &[[0, 0], [51, 3]]);
    let overflow = file.add_overflow(slab, &[[51, 4], [0, 0], [0, 0], [52, 1]]);
    Example { file, module, slab, overflow, image }
}

const COUNTS: [(u64, u64); 5] = [(1, 11), (40, 300), (50, 7), (51, 1), (63, 7)];

#[test]
fn arrays_tables_and_overflows_of_every_slab_are_summed() {
    let profile = read(&example().file.0).unwrap();
    assert_eq!(counts(&profile), COUNTS.into());
    assert_eq!(profile.images[&b"/bin/a"[..]].values().collect::<Vec<_>>(), [&5]);
    assert!(profile.losses.is_empty());
}

#[test]
fn records_that_racing_processes_made_for_one_build_are_summed() {
    let mut file = example().file;
    let again = file.add_module(&module("a.c"));
    file.add_slab(again, &[(1, 1000)]);
    let profile = read(&file.0).unwrap();
    assert_eq!((profile.builds.len(), counts(&profile)[&1]), (1, 1011));
}

#[test]
fn a_program_can_run_into_a_merged_file() {
    let mut file = LiveFile(merged(&read(&example().file.0).unwrap()));
    let again = file.add_module(&module("a.c"));
    file.add_slab(again, &[(1, 1000)]);
    let counts = counts(&read(&file.0).unwrap());
    assert_eq!((counts[&1], counts[&40]), (1011, 300));
}

#[test]
fn a_half_made_entry_is_not_damage() {
    let Example { mut file, module, .. } = example();
    file.add_slab(module, &[(KEY_WORD, 9), (COUNT_WORD + 1, 1)]);
    assert_eq!(counts(&read(&file.0).unwrap()), COUNTS.into());
}

#[test]
fn sums_saturate_and_say_so() {
    let Example { mut file, module, .. } = example();
    file.add_slab(module, &[(1, u64::MAX - 5)]);
    file.set(LiveFile::LOSSES, 1);
    let profile = read(&file.0).unwrap();
    assert_eq!(counts(&profile)[&1], u64::MAX);
    assert_eq!(profile.losses, [Loss::NoSpace, Loss::Saturated].into());
    assert_eq!(read(&merged(&profile)).unwrap(), profile);
}

#[test]
fn each_kind_of_damage_is_named() {
    let Example { file, module, slab, overflow, image } = example();
    let end = file.get(LiveFile::LIVE_END);
    for (offset, value, cause) in [
        (slab, slab, "overlaps another"),
        (module, module, "overlaps another"),
        (overflow, overflow, "overlaps another"),
        (slab, slab + 128, "overlaps another"),
        (slab, 64, "out of bounds"),
        (slab, !63, "out of bounds"),
        (slab, slab + 8, "not aligned"),
        (slab + 8, 1, "not its own"),
        (slab + 64 + 8 * KEY_WORD, PATHS + 1, "a path that does not exist"),
        (overflow + 8, 1 << 62, "out of bounds"),
        (overflow + 8, 3, "links to something else"),
        (overflow + 24, 0, "links to something else"),
        (module + 16, 1 << 40, "the limit is"),
        (module + 24, 1, "do not fit"),
        (module + 48, 0, "checksum of a path map"),
        (image + 24, u64::MAX, "the limit is"),
        (image + 32, 0, "checksum of a program's record"),
        (LiveFile::LIVE_END, end + 1, "cut short"),
        (LiveFile::LIVE_END, end - 1, "out of bounds"),
        (LiveFile::LOSSES, 1 << 62, "no program sets"),
        (8, 3, "format version 3"),
    ] {
        let mut damaged = LiveFile(file.0.clone());
        damaged.set(offset, value);
        let message = refusal(&damaged.0);
        assert!(message.contains(cause), "{value} at {offset}: {message}");
    }
}

#[test]
fn a_cut_anywhere_is_noticed() {
    let bytes = example().file.0;
    assert!(refusal(&[]).contains("empty"));
    for length in (1..2000).chain((2000..bytes.len()).step_by(997)).chain([bytes.len() - 1]) {
        assert!(refusal(&bytes[..length]).contains("cut short"), "{length}");
    }
}

#[test]
fn a_file_can_be_read_while_it_grows() {
    const SLABS: u64 = 40;
    let disk = tempfile::NamedTempFile::new().unwrap();
    let mut file = LiveFile::new();
    let module = file.add_module(&module("a.c"));
    disk.as_file().write_all_at(&file.0, 0).unwrap();
    let count = || counts(&Reader::default().read(disk.path()).unwrap()).values().sum::<u64>();

    std::thread::scope(|scope| {
        let writer = scope.spawn(|| {
            for _ in 0..SLABS {
                let slab = file.add_slab(module, &[(0, 1)]);
                // In a program's order: the record, the new end, and last the link.
                for (start, length) in [(slab, 64 + 8 * SLAB_WORDS), (32, 8), (module + 32, 8)] {
                    let bytes = &file.0[start as usize..][..length as usize];
                    disk.as_file().write_all_at(bytes, start).unwrap();
                }
            }
        });
        let mut seen = 0;
        while !writer.is_finished() {
            let now = count();
            assert!(now >= seen);
            seen = now;
        }
    });
    assert_eq!(count(), SLABS);
}

/// An image of two modules with a gap between them, added to a file that an old program used.
fn with_image() -> (LiveFile, u64) {
    const SECOND: u64 = SLAB_WORDS + 32;
    let Example { mut file, module: first, .. } = example();
    let second = file.add_module(&module("b.c"));
    let counters = file.add_counters(&[(second, SECOND), (first, 8)], SECOND + SLAB_WORDS);
    file.add_image_slab(counters, true, &[(0, 99), (8 + 1, 1000), (SECOND + 2, 5)]);
    let hashed = [(SECOND + KEY_WORD, 41), (SECOND + COUNT_WORD, 6)];
    file.add_image_slab(
        counters,
        false,
        &[(SECOND - 1, 99), (SECOND + 2, 20), hashed[0], hashed[1]],
    );
    (file, counters)
}

#[test]
fn an_images_slabs_are_shared_out_among_its_modules() {
    let profile = read(&with_image().0.0).unwrap();
    let counts_of = |name: &str| -> Vec<_> {
        let mut profile = profile.clone();
        profile.builds.retain(|_, build| build.map.name == name.as_bytes());
        counts(&profile).into_iter().collect()
    };
    assert_eq!(counts_of("a.c"), [&[(1, 1011)], &COUNTS[1..]].concat());
    assert_eq!(counts_of("b.c"), [(2, 25), (40, 6)]);
}

#[test]
fn damage_to_an_images_counters_is_named() {
    let (file, counters) = with_image();
    for (offset, value, cause) in [
        (8, 0, "no known kind"),
        (24, 5, "checksum of a program's counters"),
        (32, u64::MAX, "the limit is"),
        (40, counters, "overlaps another"),
        (96, 0, "checksum of a program's counters"),
    ] {
        let mut damaged = LiveFile(file.0.clone());
        damaged.set(counters + offset, value);
        let message = refusal(&damaged.0);
        assert!(message.contains(cause), "{value} at {offset}: {message}");
    }
    for (words, slab_words) in [([0, 1], 3 * SLAB_WORDS), ([0, SLAB_WORDS], 2 * SLAB_WORDS - 1)] {
        let Example { mut file, module, .. } = example();
        file.add_counters(&words.map(|word| (module, word)), slab_words);
        assert!(refusal(&file.0).contains("do not fit in their slab"));
    }
}
