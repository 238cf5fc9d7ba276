//! The runtime under threads, forks, signals and kills at once, against the program's own tally.

use std::collections::BTreeMap;
use std::path::Path;

use llvm_tests::decoded::Function;
use llvm_tests::{Run, Sandbox};

/// Processes that run the whole stress side by side, into one file.
const COPIES: u32 = 2;

/// Loads the stress as a library, and calls its `main`.
const HOST: &str = r#"
    #include <dlfcn.h>
    int main(int argc, char **argv) {
      return ((int (*)(int, char **))dlsym(dlopen("./stress", RTLD_NOW), "main"))(argc, argv);
    }"#;

#[test]
fn nothing_is_lost_without_kills() {
    for flags in [&["-O0"][..], &["-O2", "-fPIC"], &["-O2", "-fPIC", "-shared", "-DLARGE_TLS"]] {
        for (path, tally) in stress(flags, 0) {
            assert_eq!((tally.counted, tally.begun), (tally.finished, tally.finished), "{path:?}");
        }
    }
}

#[test]
fn a_kill_loses_only_the_paths_in_progress() {
    for (path, tally) in stress(&["-O2"], 4) {
        assert!((tally.finished..=tally.begun).contains(&tally.counted), "{path:?}: {tally:?}");
    }
}

#[derive(Debug, Default)]
struct Tally {
    finished: u64,
    begun: u64,
    counted: u64,
}

/// By function and argument.
fn stress(flags: &[&str], kills: u32) -> BTreeMap<(String, u64), Tally> {
    let sandbox = Sandbox::new();
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/inputs/stress.c");
    let mut program = sandbox.build(source, flags, "at=source");
    if flags.contains(&"-shared") {
        sandbox.write("host.c", HOST);
        sandbox.compiler_for("host.c").args(["host.c", "-o", "host"]).succeeds();
        program = sandbox.path("host");
    }
    let run = |seed: u32| {
        sandbox.with_deadline(&program).args([seed.to_string(), kills.to_string()]).succeeds()
    };
    let outputs: Vec<_> = std::thread::scope(|scope| {
        let runs: Vec<_> = (0..COPIES).map(|seed| scope.spawn(move || run(seed))).collect();
        runs.into_iter().map(|run| run.join().unwrap()).collect()
    });

    let mut tallies: BTreeMap<_, Tally> = BTreeMap::new();
    for line in outputs.iter().flat_map(|output| output.stdout.lines()) {
        let words: Vec<_> = line.split(' ').collect();
        let number = |index: usize| words[index].parse::<u64>().unwrap();
        let tally = tallies.entry((words[0].to_owned(), number(1))).or_default();
        tally.finished += number(2);
        tally.begun += number(3);
    }
    assert!(tallies.values().map(|tally| tally.finished).sum::<u64>() > 100_000);
    assert!(outputs.iter().all(|output| output.stderr.is_empty()), "{outputs:?}");

    let profile = sandbox.decode(&["--function", "narrow", "--function", "wide"]);
    assert_eq!(profile.incomplete, []);
    for name in ["narrow", "wide"] {
        for (argument, count) in counts_by_argument(profile.function(name)) {
            tallies.entry((name.to_owned(), argument)).or_default().counted += count;
        }
    }
    tallies
}

/// The body of the `if` that tests bit `n` is block `2n + 1`.
fn counts_by_argument(function: &Function) -> impl Iterator<Item = (u64, u64)> {
    function.paths.iter().map(|path| {
        let bodies = path.blocks.iter().filter(|&block| block % 2 == 1);
        (bodies.map(|block| 1 << (block / 2)).sum(), path.count)
    })
}
