//! What instrumentation adds to compile time. Nothing here is cached.

use anyhow::Result;
use pathprof_workloads::Workload;

use super::spread::Spread;
use super::table::Table;
use super::variant::Variant;
use super::{Bench, build, generated, measure};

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
