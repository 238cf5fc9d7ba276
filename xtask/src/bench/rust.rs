//! A Cargo project with its dependencies instrumented too, beside rustc's own counters.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use pathprof_workloads::{cache_dir, driver};

use super::build::Executable;
use super::overhead::Comparison;
use super::{Bench, artefacts, selects};
use crate::shell;

/// A variant's name, its `RUSTFLAGS`, and its arguments to `pathprof cargo` if it uses that.
const VARIANTS: [(&str, &str, Option<&[&str]>); 4] = [
    ("plain", "", None),
    ("pathprof", "", Some(&["--pp-dependencies"])),
    ("edges", "-Cprofile-generate", None),
    ("coverage", "-Cinstrument-coverage", None),
];

pub fn run(bench: &Bench) -> Result<()> {
    let mut variants = Vec::new();
    let mut builds = Vec::new();
    for (name, rustflags, wrapper_args) in VARIANTS {
        if name == "plain" || selects(&bench.variants, name) {
            variants.push(name);
            builds.push(build(name, rustflags, wrapper_args)?);
        }
    }
    if bench.build_only {
        return Ok(());
    }
    let comparison = Comparison { variants, programs: vec![("markdown".to_owned(), builds)] };
    comparison.print_instructions()?;
    comparison.print_wall_times(bench.rounds).map(drop)
}

/// Cargo does the caching, in a target directory for each variant.
fn build(name: &str, rustflags: &str, wrapper_args: Option<&[&str]>) -> Result<Executable> {
    let mut cargo = shell::cargo();
    if let Some(args) = wrapper_args {
        cargo = Command::new(artefacts::command()?);
        cargo.arg("cargo").args(args);
    }
    cargo.args(["build", "--release", "--locked", "--message-format=json-render-diagnostics"]);
    cargo.current_dir(driver("markdown")).env("RUSTFLAGS", rustflags);
    let target_dir = cache_dir().join("rust").join(name);
    // Instrumented build scripts would otherwise leave profiles among the fetched sources.
    cargo.env("LLVM_PROFILE_FILE", target_dir.join("build.profraw"));
    let path = executable(cargo.env("CARGO_TARGET_DIR", target_dir))?;
    Ok(Executable { label: format!("markdown ({name})"), path, args: Vec::new() })
}

/// Runs a Cargo build whose messages are JSON, and returns what it made.
pub fn executable(cargo: &mut Command) -> Result<PathBuf> {
    let path = shell::read(cargo)?.lines().rev().find_map(|line| {
        Some(serde_json::from_str::<serde_json::Value>(line).ok()?["executable"].as_str()?.into())
    });
    path.context("Cargo built no executable")
}
