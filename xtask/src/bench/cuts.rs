//! How often real programs meet the cuts that keep path numbers within 64 bits.

use anyhow::Result;
use llvm_tests::decoded::{Decoded, End};
use pathprof_workloads::Workload;

use super::overhead::Comparison;
use super::table::Table;
use super::variant::Variant;
use super::{Bench, artefacts, measure};
use crate::shell;

pub fn run(bench: &Bench) -> Result<()> {
    let variants = vec![Variant::paths()?, Variant::source_paths()?];
    let built = Comparison::build(bench, &Workload::SIX, variants)?;
    let mut table = Table::new([
        "program",
        "distinct paths",
        "million path runs",
        "ending in a cut",
        "functions skipped",
    ]);
    for build in built.programs.iter().flat_map(|(_, builds)| &builds[1..]) {
        let mut decode = artefacts::pathprof("decode --format json")?;
        let decoded: Decoded = shell::json(decode.arg(measure::path_profile(build)?))?;
        let paths = || decoded.functions.iter().flat_map(|function| &function.paths);
        let runs: u64 = paths().map(|path| path.count).sum();
        let cut: u64 = paths().filter(|path| path.end == End::Cut).map(|path| path.count).sum();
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
