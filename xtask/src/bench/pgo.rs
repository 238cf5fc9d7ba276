//! What a program gains from its path profile, beside what it gains from the compiler's own.
//!
//! Each program is trained on one input and measured on another.

use std::path::PathBuf;

use anyhow::Result;
use pathprof_workloads::{Workload, driver};

use super::build::{self, Executable};
use super::cache::Key;
use super::overhead::Comparison;
use super::variant::Variant;
use super::{Bench, artefacts, measure, rust, selects};
use crate::shell;

/// With `-gline-tables-only`, which every build has, these are the flags in clang's manual.
const SAMPLE_FLAGS: [&str; 2] = ["-fdebug-info-for-profiling", "-funique-internal-linkage-names"];

/// A column's name, and the training that leads to its final build. The first is the baseline.
type Recipe = (&'static str, fn(Workload) -> Result<Variant>);

const RECIPES: [Recipe; 5] = [
    ("-fprofile-use", |workload| edge_profile(workload).map(using_edges)),
    ("plain", |_| Ok(Variant::plain())),
    ("three-builds", context_sensitive),
    ("pathprof", from_paths),
    ("llvm-sample", from_export),
];

pub fn run(bench: &Bench) -> Result<()> {
    let mut recipes = RECIPES.to_vec();
    recipes.retain(|&(name, _)| name == RECIPES[0].0 || selects(&bench.variants, name));
    let mut programs = Vec::new();
    for workload in bench.workloads(&Workload::EIGHT)? {
        let build = |&(name, recipe): &Recipe| {
            build::workload(workload, &Variant { name, ..recipe(workload)? })
        };
        programs
            .push((workload.name().to_owned(), recipes.iter().map(build).collect::<Result<_>>()?));
    }
    print(bench, Comparison { variants: recipes.iter().map(|it| it.0).collect(), programs })
}

fn print(bench: &Bench, comparison: Comparison) -> Result<()> {
    bench.start_measuring()?;
    comparison.print_instructions()?;
    comparison.print_sizes()?;
    comparison.print_wall_times(bench.rounds)
}

/// A build that runs on the training input.
fn training(workload: Workload, variant: &Variant) -> Result<Executable> {
    Ok(Executable { args: workload.training_args()?, ..build::workload(workload, variant)? })
}

fn edge_profile(workload: Workload) -> Result<PathBuf> {
    measure::clang_profile(&training(workload, &Variant::edges())?, None)
}

fn using_edges(profile: PathBuf) -> Variant {
    Variant { file_flags: vec![("-fprofile-use=", profile)], ..Variant::default() }
}

/// A second instrumented build counts again after inlining.
fn context_sensitive(workload: Workload) -> Result<Variant> {
    let first = edge_profile(workload)?;
    let mut second = Variant::clang("second training", &["-fcs-profile-generate"]);
    second.file_flags = using_edges(first.clone()).file_flags;
    measure::clang_profile(&training(workload, &second)?, Some(&first)).map(using_edges)
}

fn from_paths(workload: Workload) -> Result<Variant> {
    let profile =
        measure::path_profile(&training(workload, &Variant::pathprof("training", "for=pgo")?)?)?;
    let rebuild = Variant::pathprof("", &format!("use={}", profile.display()))?;
    Ok(Variant { archives: Vec::new(), ..rebuild })
}

fn from_export(workload: Workload) -> Result<Variant> {
    let mut instrumented = Variant::pathprof("training", "at=source")?;
    instrumented.compile_flags.extend(SAMPLE_FLAGS.map(Into::into));
    let profile = measure::path_profile(&training(workload, &instrumented)?)?;
    let key = Key::default().contents([&artefacts::command()?, &profile])?;
    let folder = key.folder("samples", |dir| {
        let mut export = artefacts::pathprof("export --format llvm-sample -o samples.prof")?;
        shell::run(export.arg(&profile).current_dir(dir))
    })?;
    let file_flags = vec![("-fprofile-sample-use=", folder.join("samples.prof"))];
    Ok(Variant { file_flags, ..Variant::clang("", &SAMPLE_FLAGS) })
}

/// The Cargo project, with its dependencies.
pub fn rust(bench: &Bench) -> Result<()> {
    let project = driver("markdown");
    let by_rustc = |name, rustflags: &str| {
        let mut cargo = shell::cargo();
        cargo.env("RUSTFLAGS", rustflags);
        rust::build(&project, name, cargo)
    };
    let by_pathprof = |name, option: &str| {
        let mut cargo = artefacts::pathprof("cargo --pp-dependencies")?;
        cargo.arg(option);
        rust::build(&project, name, cargo)
    };
    let train = |build| Executable { args: vec!["training".into()], ..build };
    let edges = measure::clang_profile(&train(by_rustc("edges", "-Cprofile-generate")?), None)?;
    let paths = measure::path_profile(&train(by_pathprof("training", "--pp-for=pgo")?))?;
    let builds = vec![
        by_rustc("profile-use", &format!("-Cprofile-use={}", edges.display()))?,
        by_rustc("plain", "")?,
        by_pathprof("use", &format!("--pp-use={}", paths.display()))?,
    ];
    let variants = vec!["-Cprofile-use", "plain", "pathprof"];
    print(bench, Comparison { variants, programs: vec![("markdown".to_owned(), builds)] })
}
