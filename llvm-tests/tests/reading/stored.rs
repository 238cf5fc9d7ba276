//! Files of format version 1 must stay readable. `PATHPROF_REGENERATE_SAMPLES=1` remakes them,
//! which is right only for a version that has not been released.

use std::path::PathBuf;
use std::sync::LazyLock;

use llvm_tests::decoded::End;
use llvm_tests::{Run, Sandbox, artefacts};

use crate::{json, pathprof};

/// A sandbox with `live.out`, into which the sample program ran twice, its `merged.out`, and
/// `sampled.out` from `mode=sample`.
pub fn samples() -> Sandbox {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let folder = artefacts::repository().join("llvm-tests/samples/profile-1");
        if std::env::var_os("PATHPROF_REGENERATE_SAMPLES").is_some() {
            regenerate(&folder);
        }
        folder
    });
    let sandbox = Sandbox::new();
    for name in ["sample.cc", "live.out", "merged.out", "sampled.out"] {
        fs_err::copy(FOLDER.join(name), sandbox.path(name)).unwrap();
    }
    sandbox
}

fn regenerate(folder: &std::path::Path) {
    let sandbox = Sandbox::new();
    fs_err::copy(folder.join("sample.cc"), sandbox.path("sample.cc")).unwrap();
    let flags = ["-O1", "-g", "-fdebug-compilation-dir=.", "-fno-discard-value-names"];
    let program = sandbox.build("sample.cc", &flags, "");
    for _ in 0..2 {
        sandbox.command(&program).env("LLVMPROF_OUTPUT", "live.out").succeeds();
    }
    pathprof(&sandbox, "merge live.out -o merged.out", 0);
    fs_err::copy(folder.join("spin.c"), sandbox.path("spin.c")).unwrap();
    let program = sandbox.build("spin.c", &flags, "mode=sample");
    sandbox.command(&program).env("LLVMPROF_OUTPUT", "sampled.out").succeeds();
    for name in ["live.out", "merged.out", "sampled.out"] {
        fs_err::copy(sandbox.path(name), folder.join(name)).unwrap();
    }
}

#[test]
fn version_1_files_give_the_counts_that_their_source_implies() {
    let sandbox = samples();
    let decoded = sandbox.decode(&["live.out", "--all"]);
    assert_eq!(decoded, sandbox.decode(&["merged.out", "--all"]));
    assert!(decoded.incomplete.is_empty() && decoded.function("never").paths.is_empty());

    let classify = decoded.function("classify");
    assert_eq!((classify.file.as_deref(), classify.line), (Some("sample.cc"), Some(12)));
    assert_eq!(classify.counts(), [120, 40, 30, 10]);
    let throws = classify.paths.iter().find(|path| path.end == End::NoReturn);
    assert_eq!(throws.map(|path| path.count), Some(40));
    let mut locations = classify.blocks.iter().flat_map(|block| &block.locations);
    assert!(locations.any(|at| at.line == 8 && at.inlined_at[0].line == 16));

    // A path has one more block for each bit that is set, so their lengths are binomial.
    let bits = decoded.function("bits");
    assert_eq!(bits.counts(), [2; 1024]);
    let of_length =
        |set: usize| bits.paths.iter().filter(|path| path.blocks.len() == 21 + set).count();
    let binomial = [1, 10, 45, 120, 210, 252, 210, 120, 45, 10, 1];
    assert_eq!((0..=10).map(of_length).collect::<Vec<_>>(), binomial);
}

#[test]
fn merging_version_1_loses_nothing() {
    let sandbox = samples();
    let script =
        "pathprof merge live.out -o new.out; pathprof merge merged.out -o - | cmp - new.out";
    sandbox.shell(script).succeeds();
    assert_eq!(json(&sandbox, "decode new.out --all"), json(&sandbox, "decode live.out --all"));
}

#[test]
fn version_1_samples_are_read_summed_and_subtracted() {
    let sandbox = samples();
    let on_paths = |arguments: &str| {
        let decoded = json(&sandbox, &format!("decode {arguments}"));
        let paths = decoded["functions"][0]["paths"].as_array().unwrap().iter();
        let sum: u64 = paths.filter_map(|path| path["samples"]["time"].as_u64()).sum();
        assert_eq!(decoded["sampling"]["time"]["on_paths"], sum);
        sum
    };
    let once = on_paths("sampled.out");
    assert!(once >= 10 && sandbox.decode(&["sampled.out"]).function("main").total() == 100_000_000);
    pathprof(&sandbox, "merge sampled.out sampled.out sampled.out -o thrice.out", 0);
    assert_eq!(on_paths("thrice.out"), 3 * once);
    assert_eq!(on_paths("thrice.out --since sampled.out"), 2 * once);

    let diff = json(&sandbox, "diff sampled.out thrice.out --sort time --threshold 0");
    let hot = diff["paths"].as_array().unwrap().iter().find(|path| path["old"]["share"] != 0.0);
    let (old, new) = hot.map(|path| (&path["old"], &path["new"])).unwrap();
    assert_eq!(old["samples"]["time"].as_u64().map(|n| 3 * n), new["samples"]["time"].as_u64());
    assert!(new["error"].as_f64() < old["error"].as_f64() && diff["summary"]["changed"] == 0);
}
