//! Shows names and experiments made of their own words and of awkward bytes. Nothing may panic.
//! `PROPTEST_CASES=N` runs longer, and `PATHPROF_FUZZ_SEED` varies the cases.

use pathprof_analysis::causal::Findings;
use pathprof_format::coz;
use pathprof_profile::names::demangle;
use pathprof_profile::short_name::short_name;
use pathprof_profile::text;
use pathprof_render::causal;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

const NUMBERS: &[&str] =
    &["0", "1", "5", "1000000", "4294967296", "9223372036854775807", "18446744073709551615"];
const AWKWARD: &[&[u8]] = &[
    b"\0",
    b"\xff",
    b"\xef\xbb\xbf",
    b"\xff\xfe",
    b"\r",
    b"\n",
    b"\t",
    b" ",
    b"\x1b",
    b"\\",
    b"\"",
    b"'",
    b"\xe6\x97\xa5",
    b"\xcc\x81",
];

/// `words` are separated by spaces.
fn soup(words: &'static str) -> impl Strategy<Value = Vec<u8>> {
    let words: Vec<_> = words.split(' ').map(str::as_bytes).collect();
    let word = prop_oneof![
        8 => select(words),
        1 => select(NUMBERS).prop_map(str::as_bytes),
        1 => select(AWKWARD),
    ];
    prop::collection::vec(word, 0..24).prop_map(|words| words.concat())
}

/// A well-formed line of Coz's format, whose numbers make no sense.
fn coz_line() -> impl Strategy<Value = String> {
    let shapes = vec![
        "startup\ttime=N",
        "experiment\tselected=f#1\tspeedup=0.00\tduration=N\tselected-samples=N\tsamples=N",
        "experiment\tselected=f#1\tspeedup=0.50\tduration=N\tselected-samples=N\tsamples=N",
        "experiment\tselected=f#1\tspeedup=1.00\tduration=N\tselected-samples=N",
        "throughput-point\tname=a\tdelta=N",
        "latency-point\tname=b\tarrivals=N\tdepartures=N\tdifference=N",
        "runtime\ttime=N\tthreads=N\tperiod=N\tsamples=N\nsamples\tlocation=f#1\tcount=N",
    ];
    (select(shapes), prop::collection::vec(select(NUMBERS), 5)).prop_map(|(shape, numbers)| {
        numbers.iter().fold(format!("{shape}\n"), |line, number| line.replacen('N', number, 1))
    })
}

fn config() -> ProptestConfig {
    let seed = std::env::var("PATHPROF_FUZZ_SEED").map_or(1, |seed| seed.parse().unwrap());
    ProptestConfig {
        rng_seed: RngSeed::Fixed(seed),
        failure_persistence: None,
        ..Default::default()
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn names(
        symbol in soup("_Z _R N E I S_ S0_ T_ 1a 3foo v i P K C Nv Nt B0_ L Ul _ 17h .llvm."),
        name in soup("a :: < > ( ) [ ] { } , operator operator<  as -> & * {{closure}} const"),
    ) {
        short_name(&demangle(&[b"_Z", &symbol[..]].concat()));
        short_name(&demangle(&symbol));
        short_name(&text::from_bytes(&name));
    }

    #[test]
    fn coz_files(
        lines in prop::collection::vec(coz_line(), 0..30),
        tail in prop::option::weighted(0.3, soup("experiment\t samples\t runtime\t time= key= \t =")),
    ) {
        let start = "experiment\tselected=g\tspeedup=0\tduration=1\tselected-samples=1\n";
        let lines = lines.concat();
        let bytes = [start.as_bytes(), lines.as_bytes(), &tail.unwrap_or_default()].concat();
        if let Ok(runs) = coz::parse(&bytes) {
            let (paths, sources) = Default::default();
            let findings = &Findings::new(&runs, &paths, 10);
            causal::text::write(&mut std::io::sink(), findings, &sources, 80).unwrap();
            let _ = causal::html::Page { title: "", findings, sources: &sources }.to_string();
        }
    }
}
