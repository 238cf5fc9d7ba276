//! What instrumentation costs a running program, beside clang's own counters.

use anyhow::Result;
use fs_err as fs;
use pathprof_workloads::Workload;

use super::build::{self, Executable, llvm_tool};
use super::spread::{Spread, geometric_mean, ratios};
use super::table::Table;
use super::variant::Variant;
use super::{Bench, artefacts, measure};
use crate::shell;

/// Several programs, each built in the same ways. The first way is the baseline.
pub struct Comparison {
    pub variants: Vec<&'static str>,
    pub programs: Vec<(String, Vec<Executable>)>,
}

/// By program, then variant, then round.
type Measurements = Vec<Vec<Vec<f64>>>;

impl Comparison {
    /// Builds those of `workloads` and `variants` that the user asked for, and the plain build.
    pub fn build(bench: &Bench, workloads: &[Workload], variants: Vec<Variant>) -> Result<Self> {
        let variants = bench.variants(variants)?;
        let mut programs = Vec::new();
        for workload in bench.workloads(workloads)? {
            let builds = build::each(workload.name(), &workload.fetch()?, &variants)?;
            programs.push((workload.name().to_owned(), builds));
        }
        let variants = variants.iter().map(|variant| variant.name).collect();
        bench.start_measuring().map(|()| Self { variants, programs })
    }

    pub fn print_instructions(&self) -> Result<()> {
        let counts = self.measure(|builds| {
            Ok(measure::instructions(builds)?.iter().map(|count| vec![count / 1e9]).collect())
        })?;
        self.print("billion instructions", 3, &counts);
        Ok(())
    }

    pub fn print_wall_times(&self, rounds: u16) -> Result<()> {
        self.print("seconds", 2, &self.measure(|builds| measure::wall_times(builds, rounds))?);
        Ok(())
    }

    /// Of the stripped executables.
    pub fn print_sizes(&self) -> Result<()> {
        let kilobytes = |build: &Executable| {
            let stripped = tempfile::NamedTempFile::new()?;
            shell::run(llvm_tool("llvm-strip").arg(&build.path).arg("-o").arg(stripped.path()))?;
            Ok(vec![fs::metadata(stripped.path())?.len() as f64 / 1024.0])
        };
        self.print("kB", 2, &self.measure(|builds| builds.iter().map(kilobytes).collect())?);
        Ok(())
    }

    fn measure(
        &self,
        measure: impl Fn(&[Executable]) -> Result<Vec<Vec<f64>>>,
    ) -> Result<Measurements> {
        self.programs.iter().map(|(_, builds)| measure(builds)).collect()
    }

    /// Shows the baseline in `unit`, and the other variants as ratios to it.
    fn print(&self, unit: &str, digits: usize, measured: &Measurements) {
        let baseline = format!("{}, {unit}", self.variants[0]);
        let mut table = Table::new(["program", &baseline].iter().chain(&self.variants[1..]));
        let cell = |values: Vec<f64>| format!("{:.digits$}", Spread::of(values));
        for ((name, _), by_variant) in self.programs.iter().zip(measured) {
            let others = by_variant[1..].iter().map(|values| ratios(values, &by_variant[0]));
            table.row(name, std::iter::once(by_variant[0].clone()).chain(others).map(cell));
        }
        if measured.len() > 1 {
            let mean = |variant: usize, round: usize| {
                geometric_mean(measured.iter().map(|of| of[variant][round] / of[0][round]))
            };
            let rounds = 0..measured[0][0].len();
            let means = (1..self.variants.len())
                .map(|variant| cell(rounds.clone().map(|round| mean(variant, round)).collect()));
            table.row("geometric mean", std::iter::once(String::new()).chain(means));
        }
        table.print();
    }
}

fn instrumented(bench: &Bench, workloads: &[Workload]) -> Result<Comparison> {
    let variants =
        vec![Variant::paths()?, Variant::source_paths()?, Variant::edges(), Variant::atomic()];
    Comparison::build(bench, workloads, variants)
}

pub fn instructions(bench: &Bench) -> Result<()> {
    instrumented(bench, &Workload::SIX)?.print_instructions()
}

pub fn wall(bench: &Bench) -> Result<()> {
    instrumented(bench, &Workload::SIX)?.print_wall_times(bench.rounds)
}

pub fn held_out(bench: &Bench) -> Result<()> {
    let builds = instrumented(bench, &Workload::HELD_OUT)?;
    builds.print_instructions()?;
    builds.print_wall_times(bench.rounds)
}

pub fn contexts(bench: &Bench) -> Result<()> {
    let arcs = Variant::clang("-pg", &["-pg"]);
    let variants = vec![Variant::paths()?, Variant::contexts()?, Variant::edges(), arcs];
    let builds =
        Comparison::build(bench, &[&Workload::SIX[..], &Workload::HELD_OUT].concat(), variants)?;
    builds.print_instructions()?;
    builds.print_wall_times(bench.rounds).map(drop)
}

pub fn size(bench: &Bench) -> Result<()> {
    instrumented(bench, &Workload::SIX)?.print_sizes()
}

pub fn profile_size(bench: &Bench) -> Result<()> {
    let built = Comparison::build(bench, &Workload::SIX, vec![Variant::paths()?])?;
    let mut table = Table::new(["program", "as the run left it, kB", "merged, kB"]);
    for (name, builds) in &built.programs {
        let (live, merged) = (measure::path_profile(&builds[1])?, tempfile::NamedTempFile::new()?);
        shell::run(artefacts::pathprof("merge -o")?.arg(merged.path()).arg(&live))?;
        let sizes = [fs::metadata(live)?, fs::metadata(merged.path())?];
        table.row(name, sizes.map(|file| format!("{:.0}", file.len() as f64 / 1e3)));
    }
    table.print();
    Ok(())
}

pub fn threads(bench: &Bench) -> Result<()> {
    let variants = vec![Variant::paths()?, Variant::edges(), Variant::atomic()];
    let zlib = Comparison::build(bench, &[Workload::Zlib], variants)?;
    let mut builds = Vec::new();
    for threads in ["1", "2"] {
        for build in &zlib.programs[0].1 {
            let args = [build.args.as_slice(), &[threads.into()]].concat();
            builds.push(Executable { args, ..build.clone() });
        }
    }
    let times = measure::wall_times(&builds, bench.rounds)?;
    let mut table = Table::new(["threads"].iter().chain(&zlib.variants[1..]));
    for (threads, times) in ["1", "2"].into_iter().zip(times.chunks(zlib.variants.len())) {
        let over_plain = times[1..].iter().map(|values| Spread::of(ratios(values, &times[0])));
        table.row(threads, over_plain.map(|spread| spread.to_string()));
    }
    table.print();
    Ok(())
}
