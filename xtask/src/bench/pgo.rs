//! What clang gains from an exported path profile, beside what it gains from its own counters.
//!
//! Each program is trained and measured on the same input, in every variant.

use std::path::PathBuf;

use anyhow::Result;
use pathprof_workloads::Workload;

use super::build::{self, Executable};
use super::cache::Key;
use super::overhead::{Comparison, Measurements};
use super::spread::Spread;
use super::table::Table;
use super::variant::Variant;
use super::{Bench, artefacts, measure, selects};
use crate::shell;

/// The programs that `-fprofile-use` speeds up.
const GAINERS: [Workload; 3] = [Workload::Sqlite, Workload::Lua, Workload::Json];

/// With `-gline-tables-only`, which every build has, these are the flags in clang's manual.
const MANUAL_FLAGS: [&str; 2] = ["-fdebug-info-for-profiling", "-funique-internal-linkage-names"];

/// One way through the cycle of instrumenting, running, exporting and rebuilding.
struct Recipe {
    name: &'static str,
    at: &'static str,
    /// Beyond the manual's.
    flags_for_both: &'static [&'static str],
    flags_for_rebuild: &'static [&'static str],
}

const SOURCE: Recipe =
    Recipe { name: "at=source", at: "at=source", flags_for_both: &[], flags_for_rebuild: &[] };
const OPTIMIZED: Recipe = Recipe { name: "at=optimized", at: "at=optimized", ..SOURCE };

const FURTHER_FLAGS: [Recipe; 4] = [
    SOURCE,
    // clang 22 has -fsample-profile-use-profi on by default.
    Recipe { name: "no-profi", flags_for_rebuild: &["-fno-sample-profile-use-profi"], ..SOURCE },
    Recipe { name: "accurate", flags_for_rebuild: &["-fprofile-sample-accurate"], ..SOURCE },
    Recipe { name: "probes", flags_for_both: &["-fpseudo-probe-for-profiling"], ..OPTIMIZED },
];

pub fn run(bench: &Bench) -> Result<()> {
    compare(bench, &Workload::SIX, &[SOURCE, OPTIMIZED])
}

pub fn further_flags(bench: &Bench) -> Result<()> {
    compare(bench, &GAINERS, &FURTHER_FLAGS)
}

fn compare(bench: &Bench, workloads: &[Workload], recipes: &[Recipe]) -> Result<()> {
    let recipes: Vec<_> = recipes.iter().filter(|it| selects(&bench.variants, it.name)).collect();
    let mut programs = Vec::new();
    for workload in bench.workloads(workloads)? {
        let mut builds = vec![build::workload(workload, &Variant::plain())?, from_edges(workload)?];
        for recipe in &recipes {
            builds.push(from_paths(workload, recipe)?);
        }
        programs.push((workload.name().to_owned(), builds));
    }
    bench.start_measuring()?;
    let variants = ["plain", "-fprofile-use"].into_iter().chain(recipes.iter().map(|it| it.name));
    let comparison = Comparison { variants: variants.collect(), programs };
    comparison.print_instructions()?;
    print_savings(&comparison, &comparison.print_wall_times(bench.rounds)?);
    Ok(())
}

fn from_edges(workload: Workload) -> Result<Executable> {
    let profile = measure::clang_profile(&build::workload(workload, &Variant::edges())?)?;
    let file_flags = vec![("-fprofile-use=", profile)];
    build::workload(workload, &Variant { name: "-fprofile-use", file_flags, ..Variant::default() })
}

fn from_paths(workload: Workload, recipe: &Recipe) -> Result<Executable> {
    let flags = [&MANUAL_FLAGS, recipe.flags_for_both].concat();
    let mut training = Variant::pathprof("training", recipe.at)?;
    training.compile_flags.extend(flags.iter().map(Into::into));
    let samples = export(&build::workload(workload, &training)?)?;
    let mut rebuild = Variant::clang(recipe.name, &[&flags, recipe.flags_for_rebuild].concat());
    rebuild.file_flags.push(("-fprofile-sample-use=", samples));
    build::workload(workload, &rebuild)
}

fn export(training: &Executable) -> Result<PathBuf> {
    let (pathprof, profile) = (artefacts::command()?, measure::path_profile(training)?);
    let folder = Key::default().contents([&pathprof, &profile])?.folder("samples", |dir| {
        let mut export = artefacts::pathprof("export --format llvm-sample -o samples.prof")?;
        shell::run(export.arg(&profile).current_dir(dir))
    })?;
    Ok(folder.join("samples.prof"))
}

/// Compares the seconds saved on the gainers together, round by round.
fn print_savings(comparison: &Comparison, times: &Measurements) {
    let is_gainer = |name: &str| GAINERS.iter().any(|gainer| gainer.name() == name);
    let programs = comparison.programs.iter().zip(times);
    let gainers: Vec<_> = programs.filter(|(it, _)| is_gainer(&it.0)).map(|it| it.1).collect();
    if gainers.len() < GAINERS.len() {
        return;
    }
    let saved = |variant: usize, round: usize| -> f64 {
        gainers.iter().map(|times| times[0][round] - times[variant][round]).sum()
    };
    let mut table = Table::new(["sqlite, lua and json", "seconds saved", "% of -fprofile-use's"]);
    for (variant, name) in comparison.variants.iter().enumerate().skip(1) {
        let rounds = 0..gainers[0][0].len();
        let seconds = Spread::of(rounds.clone().map(|round| saved(variant, round)));
        let share = Spread::of(rounds.map(|round| 100.0 * saved(variant, round) / saved(1, round)));
        table.row(name, [format!("{seconds:.3}"), format!("{share:.0}")]);
    }
    table.print();
}
