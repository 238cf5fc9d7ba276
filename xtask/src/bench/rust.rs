//! A Cargo project with its dependencies instrumented too, beside rustc's own counters.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use pathprof_workloads::{cache_dir, driver};

use super::build::Executable;
use super::overhead::Comparison;
use super::{Bench, artefacts, selects};
use crate::shell;

pub fn run(bench: &Bench) -> Result<()> {
    let (mut variants, mut builds) = (Vec::new(), Vec::new());
    for (name, rustflags, mut cargo) in [
        ("plain", "", shell::cargo()),
        ("pathprof", "", artefacts::pathprof("cargo --pp-dependencies")?),
        ("edges", "-Cprofile-generate", shell::cargo()),
        ("coverage", "-Cinstrument-coverage", shell::cargo()),
    ] {
        if name == "plain" || selects(&bench.variants, name) {
            cargo.env("RUSTFLAGS", rustflags);
            variants.push(name);
            builds.push(build(&driver("markdown"), name, cargo)?);
        }
    }
    bench.start_measuring()?;
    let comparison = Comparison { variants, programs: vec![("markdown".to_owned(), builds)] };
    comparison.print_instructions()?;
    comparison.print_wall_times(bench.rounds)
}

/// Builds a Cargo project. Cargo does the caching, in a target directory for each variant.
pub fn build(project: &Path, variant: &str, mut cargo: Command) -> Result<Executable> {
    let name = project.file_name().unwrap_or_default().display();
    let target_dir = cache_dir().join(format!("rust/{name}/{variant}"));
    cargo.args(["build", "--release", "--locked", "--message-format=json-render-diagnostics"]);
    // Instrumented build scripts would otherwise leave profiles among the fetched sources.
    cargo.current_dir(project).env("LLVM_PROFILE_FILE", target_dir.join("build.profraw"));
    let path =
        shell::read(cargo.env("CARGO_TARGET_DIR", target_dir))?.lines().rev().find_map(|line| {
            Some(
                serde_json::from_str::<serde_json::Value>(line).ok()?["executable"]
                    .as_str()?
                    .into(),
            )
        });
    let path = path.context("Cargo built no executable")?;
    Ok(Executable { label: format!("{name} ({variant})"), path, args: Vec::new() })
}
