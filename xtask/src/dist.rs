//! `cargo xtask dist` and `test-install`.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use fs_err as fs;
use pathprof_toolchain::{Llvm, Platform};

use crate::build::{self, Build};
use crate::{setup, shell};

const COMPLETIONS: [(&str, &str); 3] = [
    ("bash", "share/bash-completion/completions/pathprof"),
    ("fish", "share/fish/vendor_completions.d/pathprof.fish"),
    ("zsh", "share/zsh/site-functions/_pathprof"),
];

const NOBODY: u32 = 65534;

pub fn tarball() -> Result<PathBuf> {
    let built = build::run(&Build { llvm: Llvm::ALL.into(), ..Build::default() })?;
    let name = format!("pathprof-{}-{}", env!("CARGO_PKG_VERSION"), Platform::host()?.rust_target);
    let dist = shell::target_dir().join("dist");
    fs::create_dir_all(&dist)?;
    let stage = tempfile::tempdir_in(&dist)?;
    let place = |file: &Path| -> Result<PathBuf> {
        let path = stage.path().join(&name).join(file);
        fs::create_dir_all(path.parent().expect("it is in the stage"))?;
        Ok(path)
    };

    fs::copy(&built.command, place("bin/pathprof".as_ref())?)?;
    for link in ["bin/pathprof-cc", "bin/pathprof-c++"] {
        fs::os::unix::fs::symlink("pathprof", place(link.as_ref())?)?;
    }
    for file in &built.libraries {
        fs::copy(built.library_folder.join(file), place(&Path::new("lib/pathprof").join(file))?)?;
    }
    for (shell, file) in COMPLETIONS {
        let script = shell::read(Command::new(&built.command).args(["completions", shell]))?;
        fs::write(place(file.as_ref())?, script)?;
    }
    shell::run(Command::new(&built.command).arg("manual").arg(place("share/man/man1".as_ref())?))?;
    let documents = place("share/doc/pathprof".as_ref())?;
    fs::create_dir(&documents)?;
    let mut copy = Command::new("cp");
    copy.args(["-R", "LICENSE", "README.md", "docs", "examples"]).arg(documents);
    shell::run(copy.current_dir(shell::root()))?;

    let tarball = dist.join(format!("{name}.tar.gz"));
    let mut tar = Command::new("tar");
    tar.args(["--sort=name", "--owner=0", "--group=0", "--mode=go=rX", "-czf"]).arg(&tarball);
    shell::run(tar.arg(name).current_dir(stage.path()))?;
    Ok(tarball)
}

#[derive(clap::Args)]
pub struct TestInstall {
    /// `git` and `path` install the last commit, and each takes a full release build
    #[arg(default_values = ["tarball", "git", "path"])]
    ways: Vec<Way>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Way {
    Tarball,
    Git,
    Path,
}

pub fn test_install(choice: &TestInstall) -> Result<()> {
    setup::require_llvm(&Llvm::ALL)?;
    setup::require(&["git", "man-db"])?;
    for &way in &choice.ways {
        let scratch =
            tempfile::Builder::new().permissions(Permissions::from_mode(0o755)).tempdir()?;
        let first_home = scratch.path().join("installed");
        match way {
            Way::Tarball => unpack(&tarball()?, &first_home)?,
            Way::Git | Way::Path => cargo_install(way, &first_home)?,
        }
        let prefix = scratch.path().join("moved, with spaces");
        fs::rename(first_home, &prefix)?;
        use_as_a_new_user(way, &prefix, scratch.path())?;
        eprintln!("{way:?}: installed, moved and used");
    }
    Ok(())
}

fn unpack(tarball: &Path, prefix: &Path) -> Result<()> {
    fs::create_dir(prefix)?;
    shell::run(
        Command::new("tar").args(["--strip-components=1", "-xf"]).arg(tarball).current_dir(prefix),
    )
}

/// Installs from a clone, and then deletes the clone, Cargo's copy of it and the build.
fn cargo_install(way: Way, prefix: &Path) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let (clone, cargo_home) = (scratch.path().join("clone"), scratch.path().join("cargo"));
    shell::run(Command::new("git").args(["clone", "--quiet"]).args([shell::root(), &clone]))?;
    fs::create_dir(&cargo_home)?;
    let own_home = std::env::var_os("CARGO_HOME").map(PathBuf::from).unwrap_or_default();
    for shared in
        ["registry", "config.toml"].into_iter().filter(|name| own_home.join(name).exists())
    {
        fs::os::unix::fs::symlink(own_home.join(shared), cargo_home.join(shared))?;
    }
    let mut cargo = shell::cargo();
    cargo.current_dir(scratch.path()).env("CARGO_HOME", cargo_home);
    cargo.env_remove("CARGO_TARGET_DIR").env_remove("PATHPROF_BUNDLE");
    cargo.args(["install", "--locked", "--root"]).arg(prefix);
    if way == Way::Git {
        cargo.args(["--git", &format!("file://{}", clone.display()), "pathprof"]);
    } else {
        cargo.arg("--path").arg(clone.join("decoder"));
    }
    shell::run(&mut cargo)
}

fn use_as_a_new_user(way: Way, prefix: &Path, scratch: &Path) -> Result<()> {
    let home = scratch.join("home");
    fs::create_dir(&home)?;
    fs::set_permissions(&home, Permissions::from_mode(0o777))?;
    fs::copy(shell::root().join("examples/fft/fft.c"), home.join("fft.c"))?;
    let as_user = |script: &str| {
        let mut bash = Command::new("bash");
        bash.args(["-e", "-o", "pipefail", "-c", script]).current_dir(&home).env_clear();
        bash.env("HOME", &home).env("PATH", format!("{}/bin:/usr/bin:/bin", prefix.display()));
        if shell::is_root()? {
            bash.uid(NOBODY).gid(NOBODY);
        }
        shell::read(&mut bash)
    };
    for llvm in Llvm::ALL {
        let decoded = as_user(&format!(
            "export PATHPROF_LLVM={}
             pathprof doctor >&2
             pathprof cc -O0 fft.c -lm -o fft
             pathprof run -- ./fft > /dev/null
             pathprof decode --format json --function fft",
            llvm.major()
        ))?;
        let decoded: serde_json::Value = serde_json::from_str(&decoded)?;
        let paths = decoded["functions"][0]["paths"].as_array().into_iter().flatten();
        let total: u64 = paths.filter_map(|path| path["count"].as_u64()).sum();
        ensure!(total == 162, "with {llvm} the FFT's paths ran {total} times, not 162");
    }
    for file in
        as_user("for file in plugin runtime header; do pathprof flags --$file; done")?.lines()
    {
        ensure!(Path::new(file).starts_with(scratch), "{file} is outside the installation");
    }
    if way == Way::Tarball {
        let manual = as_user("man pathprof-run")?;
        ensure!(manual.contains("--append"), "the man page lacks the options:\n{manual}");
        let completed = as_user(&format!(
            "source '{}'; COMP_WORDS=(pathprof doc); COMP_CWORD=1
             _pathprof pathprof doc pathprof; echo \"${{COMPREPLY[@]}}\"",
            prefix.join(COMPLETIONS[0].1).display()
        ))?;
        ensure!(completed.trim() == "doctor", "bash completes `doc` to {completed:?}");
    }
    Ok(())
}
