//! `cargo xtask bench`: every figure in docs/reference/performance.md, as Markdown tables on stdout.
//!
//! A section is one file with a `run(&Bench)` and one line in [`SECTIONS`].

mod artefacts;
mod build;
mod cache;
mod causal;
mod compile_time;
mod cuts;
mod forks;
mod generated;
mod large;
mod measure;
mod memory;
mod overhead;
mod pgo;
mod report_time;
mod rust;
mod sampling;
mod scaling;
mod short_runs;
mod spread;
mod table;
mod thread_starts;
mod trace;
mod variant;

use anyhow::{Result, ensure};
use clap::builder::{PossibleValue, PossibleValuesParser};
use pathprof_workloads::Workload;

use crate::setup;
use variant::Variant;

const PACKAGES: &[&str] = &["nlohmann-json3-dev", "time", "valgrind"];

/// A name, what it measures, and the code that does.
type Section = (&'static str, &'static str, fn(&Bench) -> Result<()>);

const SECTIONS: &[Section] = &[
    ("instructions", "Instructions over plain -O2", overhead::instructions),
    ("wall", "Wall time over plain -O2", overhead::wall),
    ("contexts", "Calling contexts, over plain -O2", overhead::contexts),
    ("size", "Stripped executable's size over plain -O2", overhead::size),
    ("threads", "Wall time of zlib on one and two threads, over plain -O2", overhead::threads),
    ("thread-starts", "Wall time of starting threads, over plain -O2", thread_starts::run),
    ("forks", "Wall time of starting forked workers, over plain -O2", forks::run),
    ("compile-growth", "Compile time for ten times the blocks in a function", compile_time::growth),
    ("wrapper", "What `pathprof cc` adds to each compile", compile_time::wrapper),
    ("compile", "Compile time", compile_time::run),
    ("short-runs", "1,000 runs of a short program linked with SQLite", short_runs::run),
    ("memory", "Resident memory for each thread running SQLite", memory::run),
    ("report", "Time to report on SQLite", report_time::run),
    ("profile-size", "Size of each program's profile", overhead::profile_size),
    ("large", "Reading a profile of 200,000 functions", large::run),
    ("cuts", "Path runs that end in a cut", cuts::run),
    ("scaling", "Time and memory at ten times the size", scaling::run),
    ("rust", "A Rust program, over a plain release build", rust::run),
    ("sampling", "Wall time of sampling over plain -O2", sampling::overhead),
    ("shares", "Sampled shares of time beside true ones", sampling::shares),
    ("causal", "Predicted and real gains from halving a path", causal::predictions),
    ("causal-overhead", "Wall time of causal profiling over plain -O2", causal::overhead),
    ("held-out", "Programs that pathprof was not tuned on, over plain -O2", overhead::held_out),
    ("pgo", "Rebuilt with a profile, over -fprofile-use", pgo::run),
    ("pgo-rust", "A Rust program rebuilt with a profile, over -Cprofile-use", pgo::rust),
    ("trace", "Whole program paths, beside xz", trace::run),
    ("trace-scaling", "Recording ten times the events", trace::scaling),
];

/// What to measure.
#[derive(clap::Args)]
#[command(after_help = "\
Environment:
  PATHPROF_BENCH_CACHE  Keeps sources, builds and instruction counts [default: target/bench]
  PATHPROF_LIB_DIR      Holds a ready-made plugin and runtime, and optionally `pathprof`")]
pub struct Bench {
    /// The sections to run [default: all]
    #[arg(value_name = "SECTION", value_parser = section_names())]
    sections: Vec<String>,

    /// Measure only these programs, where a section has several
    #[arg(short, long, value_delimiter = ',', value_parser = workload_names())]
    programs: Vec<String>,

    /// Compare only these builds with the plain one, named as in the tables
    #[arg(short, long, value_delimiter = ',')]
    variants: Vec<String>,

    /// How many times to repeat each wall-clock measurement
    #[arg(short, long, default_value_t = 11, value_parser = clap::value_parser!(u16).range(1..))]
    rounds: u16,

    /// Build what the sections need, and measure nothing
    #[arg(long)]
    build_only: bool,
}

fn section_names() -> PossibleValuesParser {
    SECTIONS.iter().map(|&(name, title, _)| PossibleValue::new(name).help(title)).into()
}

fn workload_names() -> PossibleValuesParser {
    Workload::EIGHT.map(Workload::name).into()
}

pub fn run(bench: &Bench) -> Result<()> {
    setup::require_llvm(&[pathprof_toolchain::Llvm::PREFERRED])?;
    setup::require(PACKAGES)?;
    for &(name, title, section) in SECTIONS {
        if selects(&bench.sections, name) {
            println!("## {title}\n");
            section(bench).or_else(|error| error.downcast().map(|NothingToMeasure| ()))?;
        }
    }
    Ok(())
}

fn selects(chosen: &[String], name: &str) -> bool {
    chosen.is_empty() || chosen.iter().any(|choice| choice == name)
}

/// Ends a section early, and is no failure.
#[derive(Debug, thiserror::Error)]
#[error("nothing to measure")]
struct NothingToMeasure;

impl Bench {
    /// A section calls this once it has built everything.
    fn start_measuring(&self) -> Result<()> {
        ensure!(!self.build_only, NothingToMeasure);
        Ok(())
    }

    /// Those of a section's programs that the user asked for.
    fn workloads(&self, offered: &[Workload]) -> Result<Vec<Workload>> {
        let mut chosen = offered.to_vec();
        chosen.retain(|offer| selects(&self.programs, offer.name()));
        ensure!(!chosen.is_empty(), NothingToMeasure);
        Ok(chosen)
    }

    /// The plain build, then those of a section's other builds that the user asked for.
    fn variants(&self, offered: Vec<Variant>) -> Result<Vec<Variant>> {
        let names: Vec<_> = offered.iter().map(|offer| offer.name).collect();
        let mut variants = vec![Variant::plain()];
        variants.extend(offered.into_iter().filter(|offer| selects(&self.variants, offer.name)));
        ensure!(variants.len() > 1, "this section's variants are {}", names.join(", "));
        Ok(variants)
    }
}
