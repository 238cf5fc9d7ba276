//! `pathprof report` beside `llvm-cov show`, each on its own profile of the SQLite workload.

use anyhow::Result;
use pathprof_workloads::Workload;

use super::build::{self, llvm_tool};
use super::spread::Spread;
use super::table::Table;
use super::variant::Variant;
use super::{Bench, artefacts, measure};

pub fn run(bench: &Bench) -> Result<()> {
    let coverage = Variant::clang("coverage", &["-fprofile-instr-generate", "-fcoverage-mapping"]);
    let covered = build::workload(Workload::Sqlite, &coverage)?;
    let counters = measure::clang_profile(&covered, None)?;
    let paths = measure::path_profile(&build::workload(Workload::Sqlite, &Variant::paths()?)?)?;
    bench.start_measuring()?;
    let mut commands = Vec::new();
    for format in ["text", "html"] {
        let mut report = artefacts::pathprof("report --format")?;
        report.arg(format).arg(&paths);
        commands.push((format!("pathprof report, {format}"), report));
        let mut show = llvm_tool("llvm-cov");
        show.args(["show", "--format", format]).arg(&covered.path);
        show.arg("--instr-profile").arg(&counters);
        commands.push((format!("llvm-cov show, {format}"), show));
    }
    let usages =
        measure::interleaved(&commands, bench.rounds, |(_, command)| measure::usage(command))?;
    let mut table = Table::new(["command", "seconds", "peak MB"]);
    for ((name, _), usages) in commands.iter().zip(usages) {
        let seconds = Spread::of(usages.iter().map(|usage| usage.wall_seconds));
        table.row(name, [seconds.to_string(), format!("{:.0}", usages[0].peak_megabytes)]);
    }
    table.print();
    Ok(())
}
