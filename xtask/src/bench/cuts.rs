//! How often real programs meet the cuts that keep path numbers within 64 bits.

use std::process::Command;

use anyhow::Result;
use pathprof_workloads::Workload;
use serde::Deserialize;

use super::overhead::Comparison;
use super::table::Table;
use super::variant::Variant;
use super::{Bench, artefacts, measure};
use crate::shell;

#[derive(Deserialize)]
struct Decoded {
    functions: Vec<Function>,
    skipped: Vec<serde::de::IgnoredAny>,
}

#[derive(Deserialize)]
struct Function {
    paths: Vec<Path>,
}

#[derive(Deserialize)]
struct Path {
    count: u64,
    end: String,
}

pub fn run(bench: &Bench) -> Result<()> {
    let variants = vec![Variant::paths()?, Variant::source_paths()?];
    let Some(built) = Comparison::build(bench, &Workload::SIX, variants)? else { return Ok(()) };
    let mut table = Table::new([
        "program",
        "distinct paths",
        "million path runs",
        "ending in a cut",
        "functions skipped",
    ]);
    for build in built.programs.iter().flat_map(|(_, builds)| &builds[1..]) {
        let mut decode = Command::new(artefacts::command()?);
        decode.args(["decode", "--format", "json"]).arg(measure::path_profile(build)?);
        let decoded: Decoded = serde_json::from_str(&shell::read(&mut decode)?)?;
        let paths = || decoded.functions.iter().flat_map(|function| &function.paths);
        let runs: u64 = paths().map(|path| path.count).sum();
        let cut: u64 = paths().filter(|path| path.end == "cut").map(|path| path.count).sum();
        let cells = [
            paths().count().to_string(),
            format!("{:.1}", runs as f64 / 1e6),
            format!("{:.3}%", 100.0 * cut as f64 / runs as f64),
            decoded.skipped.len().to_string(),
        ];
        table.row(&build.label, cells);
    }
    table.print();
    Ok(())
}
