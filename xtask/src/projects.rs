//! `cargo xtask projects`: other people's projects, built unchanged with their own build systems.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use pathprof_workloads::{crate_sources, debian_tarball};

use crate::{build, setup, shell};

#[derive(clap::Args)]
pub struct Projects {
    /// Which to run [default: all]
    #[arg(value_parser = PROJECTS.map(|project| project.name))]
    names: Vec<String>,
}

struct Project {
    name: &'static str,
    /// The version of a crate. The others are Debian's source packages.
    crate_version: Option<&'static str>,
    /// Builds it and runs its tests.
    script: &'static str,
    /// One that its tests must reach.
    function: &'static str,
}

const PROJECTS: [Project; 4] = [
    Project {
        name: "libyaml",
        crate_version: None,
        script: "autoreconf --install --force; ./configure; make -j $(nproc); make check",
        function: "yaml_parser_update_buffer",
    },
    Project {
        name: "cjson",
        crate_version: None,
        script: "cmake -B build -G Ninja -DCMAKE_BUILD_TYPE=Release
                 cmake --build build; ctest --test-dir build --no-tests=error",
        function: "parse_value",
    },
    Project {
        name: "tinyxml2",
        crate_version: None,
        script: "meson setup build --buildtype=release; meson test -C build",
        function: "tinyxml2::XMLDocument::Identify",
    },
    Project {
        name: "strsim",
        crate_version: Some("0.11.1"),
        script: "pathprof cargo test; pathprof cargo test --release --tests",
        function: "strsim::osa_distance",
    },
];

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
    if let Some(version) = project.crate_version {
        let sources = crate_sources(project.name, version)?;
        shell::run(Command::new("cp").arg("-RT").args([&sources, folder]))?;
    } else {
        let mut tar = Command::new("tar");
        tar.args(["--strip-components=1", "-xf"]).arg(debian_tarball(project.name)?);
        shell::run(tar.current_dir(folder))?;
    }
    let run = |script: &str| {
        let mut bash = shell::script(script, folder, pathprof)?;
        bash.env("CC", "pathprof cc").env("CXX", "pathprof c++");
        shell::read(bash.env("LLVMPROF_OUTPUT", folder.join("llvmprof.out")))
    };
    eprintln!("\n{}: building and testing", project.name);
    run(&format!(
        "({}) > log 2>&1 & wait $! || {{ tail -n 50 log >&2; exit 1; }}",
        project.script
    ))?;

    let decoded = run(&format!("pathprof decode --format json --function '{}'", project.function))?;
    let decoded: serde_json::Value = serde_json::from_str(&decoded)?;
    let has_run =
        decoded["functions"][0]["paths"][0]["count"].as_u64().is_some_and(|runs| runs > 0);
    ensure!(has_run, "its tests passed, but no path of {} was counted", project.function);
    println!("{}", run("pathprof report --top 1")?);
    Ok(())
}
