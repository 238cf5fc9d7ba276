//! What it costs a program of 50 source files to start workers that all stay alive.

use anyhow::Result;
use fs_err as fs;
use pathprof_workloads::driver;

use super::overhead::Comparison;
use super::variant::Variant;
use super::{Bench, build, generated};

pub fn run(bench: &Bench) -> Result<()> {
    let variants = bench.variants(vec![Variant::paths()?])?;
    let mut files = generated::many_files(50, 1);
    files.push(fs::read_to_string(driver("forks.c"))?);
    let mut programs = Vec::new();
    for workers in ["50", "500"] {
        let program = generated::program(&files, &[])?.run_on(workers);
        programs.push((format!("{workers} workers"), build::each("forks", &program, &variants)?));
    }
    bench.start_measuring()?;
    let variants = variants.iter().map(|variant| variant.name).collect();
    Comparison { variants, programs }.print_wall_times(bench.rounds)
}
