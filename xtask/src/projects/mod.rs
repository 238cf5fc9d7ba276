//! `cargo xtask projects`: other people's projects, built unchanged with their own build systems.

mod list;

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use fs_err as fs;
use pathprof_workloads::{crate_sources, debian_tarball};

use self::list::{PROJECTS, Project, Source};
use crate::{build, setup, shell};

#[derive(clap::Args)]
pub struct Projects {
    /// Which to run [default: all]
    #[arg(value_parser = PROJECTS.map(|project| project.name))]
    names: Vec<String>,
}

pub fn run(choice: &Projects) -> Result<()> {
    setup::require(&["automake", "cmake", "libtool", "make", "meson", "ninja-build", "xz-utils"])?;
    let pathprof = build::command()?;
    let is_chosen =
        |name| choice.names.is_empty() || choice.names.iter().any(|chosen| chosen == name);
    for project in PROJECTS.iter().filter(|project| is_chosen(project.name)) {
        profile(project, &pathprof).with_context(|| project.name)?;
    }
    Ok(())
}

fn profile(project: &Project, pathprof: &Path) -> Result<()> {
    // Outside the checkout, or Cargo would take the crate for a member of this workspace.
    let scratch = tempfile::tempdir()?;
    let folder = scratch.path();
    fetch(project, folder)?;
    let run = |script: &str| {
        let mut bash = shell::script(script, folder, pathprof)?;
        bash.env("MAKEFLAGS", format!("-j{}", std::thread::available_parallelism()?));
        shell::read(bash.env("LLVMPROF_OUTPUT", folder.join("llvmprof.out")))
    };
    eprintln!("\n{}: building and testing", project.name);
    run(&format!(
        "({}) > log 2>&1 & wait $! || {{ tail -n 50 log >&2; exit 1; }}",
        project.script
    ))?;

    let log = String::from_utf8_lossy(&fs::read(folder.join("log"))?).into_owned();
    let warning = log.lines().find(|line| line.contains("pathprof: warning"));
    ensure!(warning.is_none(), "its build or its tests said: {}", warning.unwrap_or_default());

    let calls = || -> Result<u64> {
        let json =
            run(&format!("pathprof decode --format json --function '{}'", project.function))?;
        let decoded: serde_json::Value = serde_json::from_str(&json)?;
        let functions = decoded["functions"].as_array().into_iter().flatten();
        let paths = functions.filter_map(|function| function["paths"].as_array()).flatten();
        Ok(paths
            .filter(|path| path["start"] == "entry")
            .filter_map(|path| path["count"].as_u64())
            .sum())
    };
    ensure!(calls()? > 0, "its tests passed, but no call of {} was counted", project.function);
    println!("{}", run("pathprof report --top 1")?);
    if let Some(script) = project.known_calls {
        let known: u64 = run(&format!("rm llvmprof.out; {script}"))?.trim().parse()?;
        let counted = calls()?;
        ensure!(
            counted == known,
            "{} ran {known} times, and {counted} were counted",
            project.function
        );
        println!("{}: {known} calls of {} were counted exactly", project.name, project.function);
    }
    Ok(())
}

fn fetch(project: &Project, folder: &Path) -> Result<()> {
    let copy = |name, version, to: &Path| {
        shell::run(Command::new("cp").arg("-RT").arg(crate_sources(name, version)?).arg(to))
    };
    match project.source {
        Source::Debian => {
            let mut tar = Command::new("tar");
            tar.args(["--strip-components=1", "-xf"]).arg(debian_tarball(project.name)?);
            shell::run(tar.current_dir(folder))
        }
        Source::Crate(version) => copy(project.name, version, folder),
        Source::Workspace(version, members) => {
            let mut manifest =
                "[workspace]\nresolver = '2'\nmembers = ['crates/*']\n[patch.crates-io]\n"
                    .to_owned();
            fs::create_dir(folder.join("crates"))?;
            for (name, version) in members {
                copy(name, version, &folder.join("crates").join(name))?;
                manifest += &format!("{name}.path = 'crates/{name}'\n");
            }
            copy(project.name, version, &folder.join("crates").join(project.name))?;
            Ok(fs::write(folder.join("Cargo.toml"), manifest)?)
        }
    }
}
