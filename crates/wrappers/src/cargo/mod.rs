//! Builds a Cargo project instrumented, on stable Rust.
//!
//! Stable rustc loads no plugin, but it can leave code generation to the linker. So the crates to
//! be profiled are compiled to bitcode, and lld runs the plugin on them. pathprof stands between
//! Cargo and rustc to add the flags, which leaves the user's `RUSTFLAGS` as they are. With an
//! explicit `--target`, build scripts and procedural macros can be told from the program's crates.

mod arguments;
mod config;
mod plan;
mod role;
mod runtime_symbols;
pub(crate) mod rustc;
pub mod rustc_wrapper;
mod unit;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use cargo_metadata::{Metadata, MetadataCommand};
use pathprof_system::destination::Destination;
use pathprof_system::launch;
use pathprof_toolchain::{Platform, platform};

use self::arguments::Arguments;
use self::config::Config;
use self::plan::BuildPlan;
pub use self::role::Role;
use self::runtime_symbols::OutputLink;

pub fn run(words: Vec<OsString>) -> Result<ExitCode> {
    let arguments = Arguments::parse(words)?;
    let mut cargo = arguments.cargo();
    cargo.args(&arguments.subcommand);
    if arguments.wants_help {
        let status = launch::spawn(cargo.arg("--help"))?.wait()?;
        return Ok(launch::exit_like(status));
    }
    let config = Config::load(&arguments)?;
    let rust_target = Platform::host()?.rust_target;
    let targets = if arguments.targets.is_empty() { &config.targets } else { &arguments.targets };
    for target in targets {
        let is_supported = target == rust_target || target == "host-tuple";
        ensure!(is_supported, platform::refusal(target));
    }
    let rustc = rustc::Rustc::ask(&config.rustc, arguments.toolchain.as_deref())?;
    let tools = rustc.choose_tools()?;

    let metadata = metadata(&arguments)?;
    let target_dir = arguments.target_dir.as_deref().unwrap_or(metadata.target_directory.as_ref());
    let target_dir = std::path::absolute(target_dir)?.join("pathprof");
    let members =
        metadata.packages.iter().filter_map(|each| each.manifest_path.as_std_path().parent());
    let plan = BuildPlan::new(&arguments, config, &rustc, &tools, members, &target_dir)?;

    cargo.args(["--target", rust_target, "--target-dir"]).arg(&target_dir).args(&arguments.config);
    // Cargo keeps its compiled units here, and would take a plain build's for fresh.
    if let Some(folder) = &metadata.build_directory {
        let is_apart = *folder != metadata.target_directory;
        let own = if is_apart { folder.as_std_path().join("pathprof") } else { target_dir.clone() };
        // Cargo's strings are TOML's, which JSON's are too.
        cargo.arg(format!("--config=build.build-dir={}", serde_json::to_string(&own)?));
    }
    cargo.args(&arguments.shared).args(&arguments.rest);
    plan.give_to(&mut cargo)?;
    // Tests start in their own packages' folders, and would each leave a profile there.
    let destination = arguments.runs_programs.then(|| Destination::new(None)).transpose()?;
    let link = destination.as_ref().map(|destination| {
        destination.give_to(&mut cargo);
        OutputLink::new(&plan.folder, destination.absolute())
    });
    let link = link.transpose()?;
    let status = launch::spawn(&mut cargo)?.wait()?;
    drop(link);
    match destination {
        _ if arguments.is_quiet => {}
        Some(destination) if !destination.files().is_empty() => {
            tracing::info!("to see the hot paths: {}", destination.report_command());
        }
        None if status.success() => {
            let programs = target_dir.join(rust_target);
            let kind =
                if arguments.options.use_profile.is_some() { "optimised" } else { "instrumented" };
            tracing::info!("the {kind} build is in {}", programs.display());
        }
        _ => {}
    }
    Ok(launch::exit_like(status))
}

fn metadata(arguments: &Arguments) -> Result<Metadata> {
    let mut cargo = MetadataCommand::new();
    cargo.cargo_path("cargo").no_deps().verbose(true);
    cargo.other_options([&arguments.config[..], &arguments.shared, &["--quiet".into()]].concat());
    if let Some(toolchain) = &arguments.toolchain {
        cargo.env("RUSTUP_TOOLCHAIN", toolchain);
    }
    match cargo.exec() {
        // Cargo has said why.
        Err(cargo_metadata::Error::CargoMetadata { .. }) => {
            bail!("Cargo cannot read this workspace")
        }
        outcome => Ok(outcome?),
    }
}
