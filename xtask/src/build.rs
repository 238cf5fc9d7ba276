//! `cargo xtask build` and `demo`.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use pathprof_toolchain::Llvm;
use pathprof_toolchain::build::{Builder, buildable_versions};

use crate::{setup, shell};

#[derive(clap::Args, Default)]
pub struct Build {
    /// Build the plugin for this LLVM; repeatable [default: each supported one that is installed]
    #[arg(long, value_name = "VERSION")]
    pub llvm: Vec<Llvm>,
    /// Build the plugin and the runtime, and not the command
    #[arg(long)]
    pub libraries_only: bool,
    /// Put the plugin and the runtime here instead of beside the command
    #[arg(long, value_name = "DIR")]
    pub out_dir: Option<PathBuf>,
}

pub struct Built {
    pub command: PathBuf,
    pub library_folder: PathBuf,
    /// Relative to the library folder.
    pub libraries: Vec<PathBuf>,
}

/// The command to test: `PATHPROF_TEST_BIN`, or else a fresh release build.
pub fn command() -> Result<PathBuf> {
    match std::env::var_os("PATHPROF_TEST_BIN") {
        Some(path) => Ok(shell::root().join(path)),
        None => Ok(run(&Build::default())?.command),
    }
}

pub fn run(build: &Build) -> Result<Built> {
    let mut versions = build.llvm.clone();
    if versions.is_empty() {
        versions = buildable_versions().unwrap_or_else(|_| vec![Llvm::PREFERRED]);
        setup::require_llvm(&versions[..1])?;
    } else {
        setup::require_llvm(&versions)?;
    }
    let release = shell::target_dir().join("release");
    let out = std::path::absolute(build.out_dir.as_ref().unwrap_or(&release))?;
    let builder = Builder {
        checkout: shell::root().into(),
        work: shell::target_dir().join("libraries"),
        out,
    };
    // Side by side, because each spends much of its time on a single crate.
    let libraries = std::thread::scope(|scope| {
        let libraries = scope.spawn(|| builder.build(&versions));
        if !build.libraries_only {
            let arguments = ["build", "--release", "--locked", "--package", "pathprof"];
            shell::run(shell::cargo().args(arguments).env("PATHPROF_BUNDLE", "0"))?;
        }
        libraries.join().expect("building does not panic")
    })?;
    Ok(Built { command: release.join("pathprof"), library_folder: builder.out, libraries })
}

/// Profiles the FFT, showing each command as a user would type it.
pub fn demo() -> Result<()> {
    let built = run(&Build::default())?;
    let folder = shell::target_dir().join("demo");
    fs_err::create_dir_all(&folder)?;
    fs_err::copy(shell::root().join("examples/fft/fft.c"), folder.join("fft.c"))?;
    eprintln!("\nIn {}:", folder.display());
    for line in ["cc -O0 fft.c -lm -o fft", "run -- ./fft", "report --function fft"] {
        eprintln!("\n$ pathprof {line}");
        let mut pathprof = Command::new(&built.command);
        pathprof.env_remove("LLVMPROF_OUTPUT").env_remove("PATHPROF_OPTIONS");
        shell::run(pathprof.args(line.split(' ')).current_dir(&folder))?;
    }
    eprintln!("\nexamples/fft/README.md explains each of these paths.");
    eprintln!("The command is {}.", built.command.display());
    Ok(())
}
