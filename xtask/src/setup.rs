//! Installs the Debian packages that a task lacks.

use std::io::IsTerminal;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use pathprof_toolchain::Llvm;

use crate::shell;

/// What the tests take besides each supported LLVM.
const TEST: &[&str] = &[
    "autoconf",
    "automake",
    "ccache",
    "chromium",
    "cmake",
    "coz-profiler",
    "csmith",
    "git",
    "golang-go",
    "graphviz",
    "lcov",
    "libcsmith-dev",
    "libtool",
    "make",
    "meson",
    "ninja-build",
    "nlohmann-json3-dev",
    "python3",
    "time",
    "util-linux",
    "xz-utils",
];

fn llvm_packages(versions: &[Llvm]) -> Vec<String> {
    versions.iter().flat_map(|llvm| llvm.packages()).chain(["g++".into()]).collect()
}

/// What building the plugin for these versions, and using it, takes.
pub fn require_llvm(versions: &[Llvm]) -> Result<()> {
    require(&llvm_packages(versions))
}

pub fn require_for_tests() -> Result<()> {
    let mut packages = llvm_packages(&Llvm::ALL);
    packages.extend(Llvm::ALL.map(|llvm| format!("llvm-{}-tools", llvm.major())));
    packages.extend(TEST.iter().map(|&package| package.into()));
    require(&packages)?;
    // Debian has no package of it.
    if !Command::new("cargo").args(["nextest", "--version"]).output()?.status.success() {
        shell::run(Command::new("cargo").args(["install", "--locked", "cargo-nextest"]))?;
    }
    Ok(())
}

/// Names the missing `packages` and installs them, asking first where there is a terminal.
pub fn require(packages: &[impl AsRef<str>]) -> Result<()> {
    let packages: Vec<&str> = packages.iter().map(AsRef::as_ref).collect();
    let Ok(listing) = Command::new("dpkg-query")
        .args(["--show", "--showformat=${db:Status-Status} ${Package}\\n"])
        .args(&packages)
        .stderr(Stdio::null())
        .output()
    else {
        eprintln!("This is not Debian, so install your equivalents of: {}", packages.join(" "));
        return Ok(());
    };
    let listing = String::from_utf8_lossy(&listing.stdout);
    let installed: Vec<_> =
        listing.lines().filter_map(|line| line.strip_prefix("installed ")).collect();
    let missing: Vec<_> =
        packages.iter().copied().filter(|package| !installed.contains(package)).collect();
    if missing.is_empty() {
        return Ok(());
    }
    eprintln!("These packages are missing: {}", missing.join(" "));
    let by_hand = format!("install them with: sudo apt-get install {}", missing.join(" "));
    ensure!(user_agrees()?, "{by_hand}");
    install(&missing).context(by_hand)
}

fn user_agrees() -> Result<bool> {
    if !std::io::stdin().is_terminal() {
        return Ok(true);
    }
    eprint!("Install them with apt-get? [Y/n] ");
    let mut answer = String::new();
    let answered = std::io::stdin().read_line(&mut answer)? > 0;
    Ok(answered && matches!(answer.trim().to_lowercase().as_str(), "" | "y" | "yes"))
}

fn install(packages: &[&str]) -> Result<()> {
    let is_root = shell::is_root()?;
    let apt_get = || {
        let mut command = Command::new(if is_root { "env" } else { "sudo" });
        command.args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "--yes", "--quiet"]);
        command
    };
    // One unreachable source fails the update, though the others may hold all that is needed.
    if let Err(error) = shell::run(apt_get().arg("update")) {
        eprintln!("warning: {error:#}");
    }
    shell::run(apt_get().args(["install", "--no-install-recommends"]).args(packages))
}
