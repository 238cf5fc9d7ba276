//! What starting and ending cost, when many short runs add up in one profile.

use std::path::Path;

use anyhow::Result;
use fs_err as fs;
use pathprof_workloads::{Workload, driver};

use super::spread::Spread;
use super::table::Table;
use super::variant::Variant;
use super::{Bench, build, measure};

const RUNS: u16 = 1000;

pub fn run(bench: &Bench) -> Result<()> {
    let variants = bench.variants(vec![Variant::paths()?, Variant::edges()])?;
    let mut program = Workload::Sqlite.fetch()?;
    program.sources[0] = driver("sqlite_short.c");
    let builds = build::each("sqlite-short", &program, &variants)?;
    bench.start_measuring()?;
    let mut subjects = Vec::new();
    for build in builds {
        subjects.push((build, tempfile::tempdir()?));
    }
    let runs = measure::interleaved(&subjects, RUNS, |(build, dir)| {
        let mut command = build.command_in(dir.path());
        let seconds = measure::seconds(command.env("LLVM_PROFILE_FILE", "%m.profraw"))?;
        Ok((seconds, bytes_in(dir.path())?))
    })?;
    let mut table =
        Table::new(["build", "seconds in all", "ms a run", "bytes after one", "bytes after all"]);
    for (variant, runs) in variants.iter().zip(runs) {
        let cells = [
            format!("{:.2}", runs.iter().map(|run| run.0).sum::<f64>()),
            Spread::of(runs.iter().map(|run| run.0 * 1e3)).to_string(),
            runs[0].1.to_string(),
            runs[runs.len() - 1].1.to_string(),
        ];
        table.row(variant.name, cells);
    }
    table.print();
    Ok(())
}

fn bytes_in(dir: &Path) -> Result<u64> {
    fs::read_dir(dir)?.map(|entry| Ok(entry?.metadata()?.len())).sum()
}
