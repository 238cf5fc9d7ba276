//! Damages the stored samples at random. The reader must refuse each result, or else every command
//! must cope with it. `PATHPROF_FUZZ_ROUNDS=N` runs N times as long, and `PATHPROF_FUZZ_SEED` varies it.

use pathprof_format::Reader;
use pathprof_profile::counts::{Profile, Tally};

use llvm_tests::{Run, Sandbox};

use crate::stored;

/// Limits of 2 GB and of 5 seconds, in processor time so that a busy machine does not matter.
/// A command may refuse a file, but any status above 1 is a panic or a signal.
const EVERY_COMMAND: &str = "
    ulimit -v 2000000 -t 5
    for command in decode 'decode --all --format json' report 'report --format html' \
        'diff merged.out' 'diff merged.out --format json' 'merge -o sum.out' \
        'export --format '{pprof,lcov,folded,dot}
    do
        pathprof $command case.out > /dev/null || [ $? = 1 ] || { echo \"$command\"; exit 1; }
    done";

fn setting(variable: &str) -> u64 {
    std::env::var(variable).map_or(1, |text| text.parse().expect("a number"))
}

struct Fuzzer {
    random: fastrand::Rng,
    sandbox: Sandbox,
}

impl Fuzzer {
    fn new() -> Self {
        let random = fastrand::Rng::with_seed(setting("PATHPROF_FUZZ_SEED"));
        Self { random, sandbox: stored::samples() }
    }

    fn sample(&self, name: &str) -> Vec<u8> {
        fs_err::read(self.sandbox.path(name)).unwrap()
    }

    fn extreme(&mut self) -> u64 {
        let near = 1u64 << self.random.u32(..64);
        let choices =
            [0, 1, u64::MAX, u32::MAX.into(), near, near - 1, self.random.u64(..4096) * 64];
        self.random.choice(choices).unwrap()
    }

    /// Changes `bytes` a little. Most of a live file is zero, so it aims near bytes that are not.
    fn damage(&mut self, bytes: &mut Vec<u8>) {
        let mut tries = std::iter::repeat_with(|| self.random.usize(..bytes.len())).take(200);
        let near = tries.find(|&at| bytes[at] != 0).unwrap_or(0);
        let at = (near + self.random.usize(..16)).min(bytes.len() - 1);
        match self.random.u32(..10) {
            0 => bytes.truncate(at + 1),
            1..=3 => bytes[at] ^= 1 << self.random.u32(..8),
            4..=6 => bytes[at] = self.random.u8(..6),
            // The widest 32-bit number, in place of a one-byte one.
            7 => drop(bytes.splice(at..=at, [252, 255, 255, 255, 255])),
            _ => {
                let word = self.extreme().to_le_bytes();
                bytes[at / 8 * 8..].iter_mut().zip(word).for_each(|(byte, new)| *byte = new);
            }
        }
    }

    /// Gives cases to the reader, and as many to every command as `with_commands` allows of those
    /// that it accepts and of those that it refuses.
    fn run(&mut self, cases: u64, with_commands: [u64; 2], make: impl Fn(&mut Self) -> Vec<u8>) {
        let rounds = setting("PATHPROF_FUZZ_ROUNDS");
        let mut met = [0, 0];
        for case in 0..cases * rounds {
            let bytes = make(self);
            let refused = usize::from(Reader::default().read_bytes(&bytes).is_err());
            met[refused] += 1;
            if met[refused] <= with_commands[refused] * rounds {
                self.sandbox.write("case.out", &bytes);
                if let Err(error) = self.sandbox.shell(EVERY_COMMAND).checked() {
                    let kept = llvm_tests::artefacts::target_dir().join("fuzz-failure.out");
                    fs_err::write(&kept, bytes).unwrap();
                    panic!("case {case}, kept as {}: {error}", kept.display());
                }
            }
        }
        assert!(met[0] >= with_commands[0] && met[1] >= with_commands[1], "{met:?} reached little");
    }
}

#[test]
fn damaged_live_files() {
    let mut fuzzer = Fuzzer::new();
    let newer = stored::samples_of(2);
    let mut samples = Vec::from(["live.out", "sampled.out"].map(|name| fuzzer.sample(name)));
    samples.extend(["live.out", "sampled.out"].map(|name| fs_err::read(newer.path(name)).unwrap()));
    fuzzer.run(600, [4, 2], |fuzzer| {
        let mut bytes = fuzzer.random.choice(&samples).unwrap().clone();
        fuzzer.damage(&mut bytes);
        // Links and sizes are few, and all near the start of a 64-byte line.
        let field = fuzzer.random.usize(..bytes.len().min(16_000)) / 64 * 64;
        if let Some(word) = bytes.get_mut(field..field + 8).filter(|_| fuzzer.random.bool()) {
            word.copy_from_slice(&fuzzer.extreme().to_le_bytes());
        }
        bytes
    });
}

#[test]
fn damaged_sealed_parts_with_a_right_checksum() {
    let mut fuzzer = Fuzzer::new();
    let sample = fuzzer.sample("merged.out");
    fuzzer.run(400, [3, 2], |fuzzer| {
        let (mut header, mut sealed) = (sample[..1024].to_vec(), sample[1024..].to_vec());
        fuzzer.damage(&mut sealed);
        let length = sealed.len() as u64;
        header[12..16].copy_from_slice(&crc32fast::hash(&sealed).to_le_bytes());
        header[16..32].copy_from_slice([length, !length].map(u64::to_le_bytes).as_flattened());
        [header, sealed].concat()
    });
}

#[test]
fn valid_maps_that_no_compiler_made_with_extreme_counts() {
    let mut fuzzer = Fuzzer::new();
    // Version 1's maps are not compressed, so damage to them often leaves them valid.
    let merged = fuzzer.sample("merged.out");
    let [1, 251, low, high, rest @ ..] = &merged[1024..] else { panic!("it has one short map") };
    let mut sample = rest[..u16::from_le_bytes([*low, *high]).into()].to_vec();
    // With other keys, `diff` matches by decisions.
    for function in &Reader::default().build(&sample).unwrap().1.map.functions {
        let key = sample.windows(8).position(|bytes| bytes == function.key.to_le_bytes());
        sample[key.unwrap()] ^= 1;
    }
    fuzzer.run(12, [12, 0], |fuzzer| {
        let mut map = sample.clone();
        for _ in 0..150 {
            let mut damaged = map.clone();
            fuzzer.damage(&mut damaged);
            if Reader::default().build(&damaged).is_ok() {
                map = damaged;
            }
        }
        let (id, mut build) = Reader::default().build(&map).unwrap();
        for (index, function) in (0..).zip(&build.map.clone().functions) {
            let possible = function.possible_paths;
            for _ in 0..possible.min(8) {
                let tally = Tally { count: fuzzer.extreme(), ..Tally::default() };
                build.record(index, fuzzer.random.u64(..possible), &tally).unwrap();
            }
        }
        let mut bytes = Vec::new();
        let profile = Profile { builds: [(id, build)].into(), ..Profile::default() };
        pathprof_format::write(&profile, &mut bytes).unwrap();
        bytes
    });
}
