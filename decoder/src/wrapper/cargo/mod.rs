//! Builds a Cargo project instrumented, on stable Rust.
//!
//! Stable rustc loads no plugin, but it can leave code generation to the linker. So the crates to
//! be profiled are compiled to bitcode, and lld runs the plugin on them. pathprof stands between
//! Cargo and rustc to add the flags, which leaves the user's `RUSTFLAGS` as they are. With an
//! explicit `--target`, build scripts and procedural macros can be told from the program's crates.

mod arguments;
mod config;
mod plan;
pub mod rustc;
pub mod toolchain;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result, ensure};
use pathprof_system::destination::Destination;
use pathprof_system::launch;
use pathprof_toolchain::platform;
use serde::Deserialize;

use self::arguments::Arguments;
use self::config::Config;
use self::plan::Plan;
use crate::output;

#[derive(Deserialize)]
struct Metadata {
    target_directory: PathBuf,
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    manifest_path: PathBuf,
}

pub fn run(words: Vec<OsString>) -> Result<ExitCode> {
    let arguments = Arguments::parse(words)?;
    let cargo = || toolchain::command("cargo", arguments.toolchain.as_deref());
    if arguments.wants_help {
        let status = launch::spawn(cargo().args([&arguments.subcommand, "--help"]))?.wait()?;
        return Ok(launch::exit_like(status));
    }
    let config = Config::load(&arguments.config_overrides)?;
    let targets = if arguments.targets.is_empty() { &config.targets } else { &arguments.targets };
    for target in targets {
        let is_supported = target == platform::RUST_TARGET || target == "host-tuple";
        ensure!(is_supported, platform::refusal(target));
    }
    let rustc = toolchain::Rustc::ask(&config.rustc, arguments.toolchain.as_deref())?;
    let tools = rustc.choose_tools()?;

    let metadata = metadata(
        cargo().args(["metadata", "--no-deps", "--format-version=1"]).args(&arguments.shared),
    )?;
    let target_dir = arguments.target_dir.as_ref().unwrap_or(&metadata.target_directory);
    let target_dir = std::path::absolute(target_dir)?.join("pathprof");
    let members = metadata.packages.iter().filter_map(|package| package.manifest_path.parent());
    let plan = Plan::new(&arguments, config, &rustc, &tools, members, &target_dir)?;

    let mut cargo = cargo();
    cargo.args([&arguments.subcommand, "--target", platform::RUST_TARGET, "--target-dir"]);
    cargo.arg(&target_dir).args(&arguments.rest);
    plan.give_to(&mut cargo)?;
    // Tests start in their own packages' folders, and would each leave a profile there.
    let destination = arguments.runs_programs.then(|| Destination::new(None)).transpose()?;
    if let Some(destination) = &destination {
        destination.give_to(&mut cargo);
    }
    let status = launch::spawn(&mut cargo)?.wait()?;
    match destination {
        _ if arguments.is_quiet => {}
        Some(destination) if !destination.files().is_empty() => {
            output::note(format_args!("to see the hot paths: {}", destination.report_command()));
        }
        None if status.success() => {
            let programs = target_dir.join(platform::RUST_TARGET);
            output::note(format_args!("the instrumented build is in {}", programs.display()));
        }
        _ => {}
    }
    Ok(launch::exit_like(status))
}

fn metadata(cargo: &mut Command) -> Result<Metadata> {
    let output =
        cargo.arg("--quiet").stderr(Stdio::inherit()).output().context("cannot run cargo")?;
    ensure!(output.status.success(), "Cargo cannot read this workspace");
    serde_json::from_slice(&output.stdout).context("cannot understand `cargo metadata`")
}
