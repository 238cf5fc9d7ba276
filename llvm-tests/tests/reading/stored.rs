//! Files of every format version must stay readable. `PATHPROF_REGENERATE_SAMPLES=1` remakes the
//! newest, which is right only while that version has not been released.

use std::path::{Path, PathBuf};
use std::sync::Once;

use llvm_tests::decoded::{Decoded, End};
use llvm_tests::{Run, Sandbox, artefacts};

use crate::{json, pathprof};

const NEWEST: u32 = 2;

fn folder(version: u32) -> PathBuf {
    artefacts::repository().join(format!("llvm-tests/samples/profile-{version}"))
}

/// A sandbox with `live.out`, into which the sample program ran twice, its `merged.out`, and
/// `sampled.out` from `mode=sample`. From version 2 there is also `trace.wpp`, and `contexts.out`
/// with its `contexts-merged.out`.
pub fn samples_of(version: u32) -> Sandbox {
    static REGENERATED: Once = Once::new();
    if std::env::var_os("PATHPROF_REGENERATE_SAMPLES").is_some() {
        REGENERATED.call_once(|| regenerate(&folder(NEWEST)));
    }
    let sandbox = Sandbox::new();
    // Live files are mostly zeros, so the later ones are kept compressed.
    let script = format!(
        "cp '{}'/sample.cc .; cp '{}'/* .; find -name '*.gz' -exec gunzip {{}} +",
        folder(1).display(),
        folder(version).display()
    );
    sandbox.shell(&script).succeeds();
    sandbox
}

pub fn samples() -> Sandbox {
    samples_of(1)
}

fn regenerate(into: &Path) {
    let sandbox = Sandbox::new();
    let script = format!(
        "cp '{}'/{{sample.cc,spin.c}} .
        flags='-O1 -g -fdebug-compilation-dir=. -fno-discard-value-names'
        twice() {{ for run in 1 2; do LLVMPROF_OUTPUT=$1 ./program; done; }}
        pathprof c++ $flags sample.cc -o program; twice live.out
        pathprof c++ $flags --pp-context=on sample.cc -o program; twice contexts.out
        pathprof c++ $flags --pp-mode=trace sample.cc -o program
        pathprof wpp record -o trace.wpp -- sh -c './program; ./program'
        pathprof cc $flags --pp-mode=sample spin.c -o program; LLVMPROF_OUTPUT=sampled.out ./program
        pathprof merge live.out -o merged.out; pathprof merge contexts.out -o contexts-merged.out
        gzip -9n live.out contexts.out sampled.out
        mkdir -p '{1}'; cp *.out *.gz *.wpp '{1}'",
        folder(1).display(),
        into.display()
    );
    sandbox.shell(&script).succeeds();
}

#[test]
fn stored_files_give_the_counts_that_their_source_implies() {
    for (version, live, merged) in [
        (1, "live.out", "merged.out"),
        (2, "live.out", "merged.out"),
        (2, "contexts.out", "contexts-merged.out"),
    ] {
        let sandbox = samples_of(version);
        let decoded = sandbox.decode(&[live, "--all"]);
        assert_eq!(decoded, sandbox.decode(&[merged, "--all"]));
        assert!(decoded.incomplete.is_empty() && decoded.function("never").paths.is_empty());
        assert_true_counts(&decoded);
    }
    assert_true_counts(&samples_of(2).decode(&["trace.wpp"]));
}

#[test]
fn stored_contexts_name_the_callers() {
    let sandbox = samples_of(2);
    for file in ["contexts.out", "contexts-merged.out"] {
        let decoded = json(&sandbox, &format!("decode {file} --contexts --function bits"));
        let contexts = &decoded["functions"][0]["paths"][0]["contexts"];
        assert_eq!(*contexts, serde_json::json!([{"stack": ["main"], "count": 2}]));
    }
}

/// The script does what a program of version 1 does when it meets each version in the header.
#[test]
fn run_keeps_the_counts_of_older_programs() {
    let sandbox = samples_of(2);
    let script = "cp merged.out llvmprof.out
        pathprof run --append -- sh -c 'od -An -tu4 -j8 -N4 llvmprof.out; cp merged.out llvmprof.out.pathprof'
        od -An -tu4 -j8 -N4 llvmprof.out; test ! -e llvmprof.out.pathprof";
    let versions = sandbox.shell(script).succeeds().stdout;
    assert_eq!(Vec::from_iter(versions.split_whitespace()), ["1", "2"]);
    assert_eq!(sandbox.decode(&[]).function("bits").counts(), [4; 1024]);
}

#[track_caller]
fn assert_true_counts(decoded: &Decoded) {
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
fn stored_samples_are_read_summed_and_subtracted() {
    (1..=NEWEST).map(samples_of).for_each(check_samples);
}

fn check_samples(sandbox: Sandbox) {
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
