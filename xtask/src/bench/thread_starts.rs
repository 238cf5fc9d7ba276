//! What it costs to give each new thread its counters.

use anyhow::Result;
use pathprof_workloads::Program;

use super::overhead::Comparison;
use super::variant::Variant;
use super::{Bench, build};

/// A name, the number of threads, and how many are alive at once.
const CASES: [(&str, &str, &str); 2] =
    [("10,000 in turn", "10000", "1"), ("2,000 together", "2000", "2000")];

pub fn run(bench: &Bench) -> Result<()> {
    let variants = bench.variants(vec![Variant::paths()?])?;
    let mut programs = Vec::new();
    for (name, threads, alive) in CASES {
        let program = Program::driven_by("thread_starts.c").run_on(threads).run_on(alive);
        programs.push((name.to_owned(), build::each("thread-starts", &program, &variants)?));
    }
    bench.start_measuring()?;
    let variants = variants.iter().map(|variant| variant.name).collect();
    Comparison { variants, programs }.print_wall_times(bench.rounds)
}
