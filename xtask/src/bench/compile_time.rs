//! What instrumentation adds to compile time. Nothing here is cached.

use std::process::Command;

use anyhow::Result;
use pathprof_workloads::Workload;

use super::spread::Spread;
use super::table::Table;
use super::variant::Variant;
use super::{Bench, artefacts, build, generated, measure};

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

pub fn wrapper(bench: &Bench) -> Result<()> {
    const COMPILES: u32 = 50;
    let dir = tempfile::tempdir()?;
    fs_err::write(dir.path().join("one.c"), "int one(void) { return 1; }")?;
    let (clang, pathprof) = (build::llvm_tool("clang"), artefacts::command()?);
    let compilers = [
        ("clang with the plugin", "\"$1\" \"-fpass-plugin=$3\" -gline-tables-only"),
        ("pathprof cc", "\"$2\" cc"),
    ];
    let plugin = artefacts::plugin()?;
    bench.start_measuring()?;
    let times =
        measure::interleaved(&compilers, bench.rounds.min(MOST_ROUNDS), |(_, compiler)| {
            let mut shell = Command::new("sh");
            let script =
                format!("for _ in $(seq {COMPILES}); do {compiler} -c one.c || exit; done");
            shell.args(["-c", &script, "sh"]).arg(clang.get_program()).args([&pathprof, &plugin]);
            Ok(measure::usage(shell.current_dir(&dir))?.cpu_seconds * 1000.0 / f64::from(COMPILES))
        })?;
    let mut table = Table::new(["a file of one line", "CPU milliseconds"]);
    for ((name, _), times) in compilers.iter().zip(times) {
        table.row(name, [format!("{:.0}", Spread::of(times))]);
    }
    table.print();
    Ok(())
}

/// A scanner as re2c or Ragel writes one: each state is a label, and may go to any other.
fn state_machine(states: usize) -> String {
    let mut random = fastrand::Rng::with_seed(1);
    let state = |state: usize| {
        let [first, second] = [(); 2].map(|()| random.usize(..states));
        format!(
            "s{state}:\n  switch (*text++) {{\n  case 0: return {state};\n  \
             case 1: goto s{first};\n  case 2: goto s{second};\n  }}\n"
        )
    };
    let body: String = (0..states).map(state).collect();
    format!("int scan(const unsigned char *text) {{\n{body}  return 0;\n}}\n")
}

fn row_of_ifs(count: usize) -> String {
    generated::decisions("f", count).replace("  unsigned sum", "  volatile unsigned sum")
}

pub fn growth(bench: &Bench) -> Result<()> {
    let variants = bench.variants(vec![Variant::paths()?, Variant::edges()])?;
    bench.start_measuring()?;
    let object = tempfile::NamedTempFile::new()?;
    let shapes: [(_, _, fn(_) -> _); 2] =
        [("states", 100, state_machine), ("ifs", 500, row_of_ifs)];
    let mut table = Table::new(["what grows", "build", "CPU seconds", "growth"]);
    for (what, size, generate) in shapes {
        let both = generated::program(&[generate(size), generate(10 * size)], &["-w"])?;
        for variant in &variants {
            let times =
                measure::interleaved(&both.sources, bench.rounds.min(MOST_ROUNDS), |source| {
                    let command = build::compile_command(&both, variant, source, object.path());
                    Ok(measure::usage(&command)?.cpu_seconds)
                })?;
            let [small, large] = [0, 1].map(|case| Spread::of(times[case].clone()).median);
            let (seconds, growth) =
                (format!("{small:.2} → {large:.2}"), format!("{:.1}", large / small));
            table.row(&format!("{what}, from {size}"), [variant.name.into(), seconds, growth]);
        }
    }
    table.print();
    Ok(())
}
