//! What every command prints for the files in `samples/a1d011f`. No compiler is needed.
//!
//! After a change that is meant to show, run this with `INSTA_UPDATE=always` and read the diff.

mod html;
mod stored;
mod transcript;

use transcript::Session;

#[track_caller]
fn check(name: &str, session: &Session, lines: &str) {
    let transcript = session.transcript(lines);
    insta::with_settings!(
        { snapshot_path => "expected", prepend_module_to_snapshot => false, omit_expression => true },
        { insta::assert_snapshot!(name, transcript) }
    );
}

/// Each entry is a test, and a file in `expected/`. Each line of its text is one command.
macro_rules! snapshots {
    ($($name:ident: $lines:literal,)*) => {$(
        #[test]
        fn $name() {
            check(stringify!($name), &Session::new(), $lines);
        }
    )*};
}

snapshots! {
    report_text: "
        report source.out
        report optimized.out --top 3 --sort count
        report merged.out --since fours.out --function classify --top 1 --full
        report source.out --path classify#0
        report rebuilt.out --top 1
        report rebuilt.out --top 1 --all-builds
        report no-lines.out --top 1
        report hashed.out --top 1
        COLUMNS=50 report source.out --top 1
        CLICOLOR_FORCE=1 report source.out --top 1",
    report_languages: "
        report inlined.out --top 3
        report inlined.out --top 1 --std-frames
        report rust.out --top 2",
    report_sampled: "
        report sampled.out --top 2
        report sampled-merged.out --top 1 --sort time",
    report_json: "
        report source.out --top 1 --format json
        report inlined.out --top 1 --format json
        report sampled.out --top 1 --format json",
    report_html: "report source.out --top 3 --format html",
    report_html_inlined: "report inlined.out --top 1 --function *has_side* --format html",
    report_html_sampled: "report sampled.out --top 1 --function main --format html",
    report_html_warnings: "report rebuilt.out no-lines.out --top 1 --function main --format html",
    calls: "
        calls optimized.out
        calls inlined.out --top 2
        calls sampled.out --top 1
        calls score.wpp --function classify
        calls score.wpp --top 1 --format json",
    coverage: "
        coverage source.out --annotate --top 1
        coverage fours.out --against optimized.out --top 1 --fail-under branches=100
        coverage fours.out --against optimized.out --top 1 --format json
        coverage no-lines.out",
    coverage_html: "coverage source.out --top 1 --format html",
    decode_text: "
        decode source.out --all
        decode optimized.out
        decode merged.out --since optimized.out --function classify
        decode source.out --path classify#1
        decode rebuilt.out --function main
        decode no-lines.out --function main
        decode hashed.out
        decode inlined.out
        decode rust.out
        decode sampled.out
        decode score.wpp --function main
        CLICOLOR_FORCE=1 decode source.out --function main",
    decode_json: "
        decode rebuilt.out --function main --format json
        decode inlined.out --function *has_side* --format json
        decode sampled.out --function main --format json",
    diff_text: "
        diff optimized.out fours.out
        diff source.out rebuilt.out --sort count --draw 2
        diff source.out source.out
        diff source.out inlined.out --top 2 --draw 0
        diff sampled.out sampled-merged.out --sort time
        CLICOLOR_FORCE=1 diff optimized.out fours.out --top 1",
    diff_json: "
        diff optimized.out fours.out --top 1 --format json
        diff source.out rebuilt.out --top 1 --format json",
    diff_html: "
        diff optimized.out fours.out --top 2 --draw 2 --format html
        diff source.out rebuilt.out --top 1 --draw 1 --format html",
    export_callgrind: "export --format callgrind score.wpp",
    export_dot: "
        export --format dot source.out --all
        export --format dot inlined.out --function *has_side*",
    export_folded: "
        export --format folded source.out
        export --format folded inlined.out --weight count
        export --format folded rust.out
        export --format folded sampled.out --weight time",
    export_lcov: "
        export --format lcov source.out
        export --format lcov inlined.out
        export --format lcov no-lines.out",
    export_llvm_sample: "
        export --format llvm-sample source.out
        export --format llvm-sample optimized.out
        export --format llvm-sample inlined.out
        export --format llvm-sample no-lines.out",
    export_pprof: "
        export --format pprof inlined.out --function *has_side*
        export --format pprof sampled.out --function main --weight time",
    merge: "
        merge optimized.out fours.out -o -
        merge sampled.out inlined.out rust.out hashed.out rebuilt.out score.wpp -o -
        merge merged.out --since fours.out -o -
        merge source.out score.c -o sum.out
        merge source.out score.c -o score.c",
    wpp_stats: "
        wpp stats score.wpp
        wpp stats pair.wpp
        wpp stats pair.wpp --format json",
    wpp_expand: "
        wpp expand score.wpp -n 12
        wpp expand score.wpp --from -4 --blocks
        wpp expand pair.wpp --last 3
        wpp expand pair.wpp --thread 1 --from 1 -n 2 --blocks --format json
        wpp expand score.wpp --format raw",
    wpp_hot: "
        wpp hot score.wpp --min-length 3 --top 2
        wpp hot score.wpp --top 1 --shifted-copies
        wpp hot pair.wpp --min-length 2 --top 1
        wpp hot pair.wpp --min-length 900
        wpp hot score.wpp --min-length 2 --top 1 --format json",
    wpp_hot_html: "wpp hot score.wpp --min-length 3 --top 1 --format html",
    causal_report: "causal report pair.coz",
    causal_report_json: "causal report pair.coz --top 1 --format json",
    causal_report_html: "causal report pair.coz --top 2 --format html",
    flags: "
        flags --compile --link --llvm 22
        flags --plugin --llvm 19
        flags --runtime
        flags --header
        flags
        flags --plugin --runtime",
    help: "
        --help
        help cc
        help c++
        cargo --help
        flags --help
        run --help
        report --help
        calls --help
        decode --help
        diff --help
        coverage --help
        merge --help
        export --help
        wpp --help
        wpp record --help
        wpp stats --help
        wpp expand --help
        wpp hot --help
        causal --help
        causal run --help
        causal report --help
        doctor --help
        completions --help
        manual --help",
    usage_errors: "
        frobnicate
        report --path seven
        report --remap nowhere
        diff source.out
        diff source.out source.out --threshold 101
        export --format lcov --weight count source.out
        export --format lcov --all source.out
        wpp hot score.wpp --min-length 9 --max-length 3
        wpp record --memory-limit 1 -- ./score
        run --period soon -- ./score
        cc --pp-colour=red score.c
        cc --pp-at=late score.c
        cc --pp-include=main score.c
        PATHPROF_OPTIONS=mode cc score.c",
}

#[test]
fn input_errors() {
    let session = Session::new();
    let merged = fs_err::read(session.0.path("merged.out")).unwrap();
    session.0.write("empty.out", "");
    session.0.write("cut.out", &merged[..merged.len() / 2]);
    let lines = "
        report
        report empty.out
        report cut.out
        report score.c
        report empty.out cut.out
        decode source.out cut.out --function never
        report source.out -o source.out
        report source.out --function nothing
        report source.out --path classify#999
        report source.out --sort time
        decode source.out --path classify#999
        decode optimized.out --since merged.out
        diff source.out optimized.out --sort time
        export --format folded source.out --weight time
        wpp stats source.out
        wpp expand pair.wpp --thread 2
        causal report score.c
        causal report missing.coz
        run -- ./missing";
    check("input_errors", &session, lines);
}

#[test]
fn moved_sources() {
    let session = Session::new();
    fs_err::remove_file(session.0.path("score.c")).unwrap();
    fs_err::remove_file(session.0.path("pair.coz.paths")).unwrap();
    let lines = "
        report source.out --top 1
        report source.out --top 1 --source-root src
        report rebuilt.out --top 1 --remap /tmp/pathprof-samples=src
        causal report pair.coz --top 1";
    check("moved_sources", &session, lines);
}

/// The stored experiments are too noisy for a verdict, so these are made up.
#[test]
fn causal_verdicts() {
    let mut file = String::from("startup\ttime=1\n");
    for (path, speedup, cost, samples) in [
        ("hot#1", "0.00", 100, 60),
        ("hot#1", "0.50", 100, 60),
        ("key#2", "0.00", 100, 30),
        ("key#2", "0.50", 75, 30),
        ("key#2", "1.00", 70, 30),
        ("</script>#3", "0.00", 100, 10),
        ("</script>#3", "0.50", 120, 10),
    ] {
        for noise in [990, 995, 1000, 1005, 1010] {
            file += &format!(
                "experiment\tselected={path}\tspeedup={speedup}\tduration={}\t\
                 selected-samples={samples}\tsamples=100\nthroughput-point\tname=frames\tdelta=10\n",
                cost * noise
            );
        }
    }
    file += "runtime\ttime=9\tthreads=2\tperiod=1\tsamples=1000\n\
        samples\tlocation=hot#1\tcount=600\nsamples\tlocation=key#2\tcount=300\n\
        samples\tlocation=</script>#3\tcount=100\n";
    let session = Session::new();
    session.0.write("profile.coz", file);
    session.0.write(
        "serial.coz",
        "startup\ttime=1\nruntime\ttime=1000000\tthreads=1\tperiod=100\tsamples=6000\n\
         samples\tlocation=f#1\tcount=4000\n",
    );
    let lines = "
        causal report
        causal report --format html
        causal report serial.coz";
    check("causal_verdicts", &session, lines);
}
