//! The resident memory that each further thread costs, once it has run the SQLite workload.

use anyhow::{Context, Result};
use pathprof_workloads::{Workload, driver};

use super::Bench;
use super::build::{self, Executable};
use super::table::Table;
use super::variant::Variant;
use crate::shell;

const FURTHER_THREADS: u32 = 8;

pub fn run(bench: &Bench) -> Result<()> {
    let mut variants =
        bench.variants(vec![Variant::paths()?, Variant::source_paths()?, Variant::contexts()?])?;
    for variant in &mut variants {
        variant.link_flags.push("-Wl,--wrap=main".into());
    }
    let mut program = Workload::Sqlite.fetch()?;
    program.sources.push(driver("in_threads.c"));
    let builds = build::each("sqlite-threads", &program, &variants)?;
    bench.start_measuring()?;
    let mut table = Table::new(["build", "kB for each thread", "kB over plain"]);
    let mut plain = None;
    for (variant, build) in variants.iter().zip(&builds) {
        let growth =
            resident_kilobytes(build, 1 + FURTHER_THREADS)? - resident_kilobytes(build, 1)?;
        let each = growth / f64::from(FURTHER_THREADS);
        let over_plain = each - *plain.get_or_insert(each);
        table.row(variant.name, [format!("{each:.0}"), format!("{over_plain:.0}")]);
    }
    table.print();
    Ok(())
}

fn resident_kilobytes(build: &Executable, threads: u32) -> Result<f64> {
    let dir = tempfile::tempdir()?;
    // With an arena each, the threads' freed heaps would drown the counters.
    let output = shell::read(
        build.command_in(dir.path()).arg(threads.to_string()).env("MALLOC_ARENA_MAX", "1"),
    )?;
    let resident = output.lines().find_map(|line| line.strip_prefix("Rss:")?.strip_suffix("kB"));
    Ok(resident.with_context(|| format!("{} printed no Rss", build.label))?.trim().parse()?)
}
