//! What instrumentation adds to compiling SQLite. Nothing here is cached.

use anyhow::Result;
use pathprof_workloads::Workload;

use super::spread::Spread;
use super::table::Table;
use super::variant::Variant;
use super::{Bench, build, measure};

/// One compilation is long enough to even out most noise.
const MOST_ROUNDS: u16 = 3;

pub fn run(bench: &Bench) -> Result<()> {
    let variants = bench.variants(vec![Variant::paths()?, Variant::edges()])?;
    let sqlite = Workload::Sqlite.fetch()?;
    bench.start_measuring()?;
    let dir = tempfile::tempdir()?;
    let (source, object) = (&sqlite.sources[1], dir.path().join("sqlite3.o"));
    let usages = measure::interleaved(&variants, bench.rounds.min(MOST_ROUNDS), |variant| {
        measure::usage(&build::compile_command(&sqlite, variant, source, &object))
    })?;
    let mut table = Table::new(["sqlite3.c", "CPU seconds", "peak MB"]);
    for (variant, usages) in variants.iter().zip(usages) {
        let seconds = Spread::of(usages.iter().map(|usage| usage.cpu_seconds));
        let memory = Spread::of(usages.iter().map(|usage| usage.peak_megabytes)).median;
        table.row(variant.name, [format!("{seconds:.1}"), format!("{memory:.0}")]);
    }
    table.print();
    Ok(())
}
