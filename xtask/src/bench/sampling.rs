//! What `mode=sample` costs, and how near its shares come to times that are known.

use std::path::PathBuf;

use anyhow::{Context, Result};
use pathprof_workloads::{Program, Workload};
use serde_json::Value;

use super::build::{self, Executable};
use super::overhead::Comparison;
use super::table::Table;
use super::variant::Variant;
use super::{Bench, artefacts};
use crate::shell;

/// A program in `shares.c`, and its fuzz unless that is the default.
const CASES: [(&str, Option<&str>); 6] = [
    ("loops", None),
    ("same-call", None),
    ("system-calls", None),
    ("threads", None),
    ("periodic", None),
    ("periodic", Some("0")),
];

pub fn variant() -> Result<Variant> {
    Variant::pathprof("mode=sample", "mode=sample")
}

pub fn source(name: &str) -> PathBuf {
    shell::root().join("bench/timing").join(name)
}

/// One of the C programs in `bench/timing`.
pub fn c_program(name: &str, variant: &Variant) -> Result<Executable> {
    // Coz cannot read DWARF 5.
    let flags = vec!["-gdwarf-4".into(), "-I".into(), shell::root().join("include").into()];
    let sources = vec![source(&format!("{name}.c"))];
    build::program(name, &Program { is_cxx: false, flags, sources, run_args: Vec::new() }, variant)
}

pub fn overhead(bench: &Bench) -> Result<()> {
    let variants = vec![Variant::paths()?, variant()?];
    Comparison::build(bench, &Workload::SIX, variants)?.print_wall_times(bench.rounds)
}

pub fn shares(bench: &Bench) -> Result<()> {
    let program = c_program("shares", &variant()?)?;
    bench.start_measuring()?;
    let mut table = Table::new(["program", "path", "true", "sampled", "true", "without perf"]);
    for (case, fuzz) in CASES {
        let label = fuzz.map_or(case.to_owned(), |fuzz| format!("{case}, fuzz {fuzz}"));
        let [with_perf, without] = ["0", "1"].map(|no_perf| measure(&program, case, fuzz, no_perf));
        let mut rows = with_perf?.into_iter().zip(without?).collect::<Vec<_>>();
        rows.sort_by(|a, b| a.0.0.cmp(&b.0.0));
        for ((path, with_perf), (_, without)) in rows {
            let shares =
                with_perf.into_iter().chain(without).map(|share| format!("{:.1}%", 100.0 * share));
            table.row(&label, std::iter::once(path).chain(shares));
        }
    }
    table.print();
    Ok(())
}

/// Each timed path's name, true share and sampled share.
fn measure(
    program: &Executable,
    case: &str,
    fuzz: Option<&str>,
    no_perf: &str,
) -> Result<Vec<(String, [f64; 2])>> {
    let dir = tempfile::tempdir()?;
    let mut run = program.command_in(dir.path());
    run.arg(case).env("PATHPROF_NO_PERF", no_perf).envs(fuzz.map(|fuzz| ("PATHPROF_FUZZ", fuzz)));
    let mut timed = Vec::new();
    for line in shell::read(&mut run)?.lines() {
        let [function, rank, seconds] = line.split(' ').collect::<Vec<_>>()[..] else {
            anyhow::bail!("{case} printed {line:?}");
        };
        timed.push((function.to_owned(), rank.parse::<usize>()?, seconds.parse::<f64>()?));
    }
    timed.sort_by(|a, b| (&a.0, a.1).cmp(&(&b.0, b.1)));
    let mut decode = artefacts::pathprof("decode --format=json")?;
    let profile: Value = shell::json(decode.current_dir(dir.path()))?;
    let totals = &profile["sampling"]["time"];
    let all_samples: f64 =
        ["on_paths", "no_path"].iter().filter_map(|key| totals[key].as_f64()).sum();
    let all_seconds: f64 = timed.iter().map(|(_, _, seconds)| seconds).sum();
    let shares = |(function, rank, seconds): &(String, usize, f64)| {
        let mut functions = profile["functions"].as_array()?.iter();
        let mut paths =
            functions.find(|each| each["symbol"] == **function)?["paths"].as_array()?.clone();
        paths.sort_by_key(|path| std::cmp::Reverse(path["count"].as_u64()));
        let path = paths.get(*rank)?;
        let samples = path["samples"]["time"].as_f64().unwrap_or(0.0);
        Some((
            format!("{function}#{}", path["id"].as_str()?),
            [seconds / all_seconds, samples / all_samples],
        ))
    };
    timed.iter().map(shares).collect::<Option<_>>().context("a timed path is not in the profile")
}
