//! Other people's sources, which come from Cargo's registry or from Debian, and are never committed.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use fs_err as fs;

/// Where fetched sources, and whatever is built from them, are kept between runs:
/// `$PATHPROF_BENCH_CACHE`, or else `target/bench` in the checkout.
pub fn cache_dir() -> PathBuf {
    match std::env::var_os("PATHPROF_BENCH_CACHE") {
        Some(dir) => std::path::absolute(&dir).unwrap_or_else(|_| dir.into()),
        None => Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("target").join("bench"),
    }
}

/// The folder that holds one version of a crate's sources, fetched if this is its first use.
pub fn crate_sources(name: &str, version: &str) -> Result<PathBuf> {
    let sources = cache_dir().join("sources");
    let unpacked = sources.join(format!("{name}-{version}"));
    if unpacked.is_dir() {
        return Ok(unpacked);
    }
    fs::create_dir_all(&sources)?;
    let scratch = tempfile::tempdir_in(&sources)?;
    fs::write(scratch.path().join("lib.rs"), "")?;
    fs::write(
        scratch.path().join("Cargo.toml"),
        format!(
            "[workspace]\n[package]\nname = \"fetch\"\nedition = \"2021\"\n[lib]\npath = \"lib.rs\"\n\
             [dependencies]\n{name} = {{ version = \"={version}\", default-features = false }}\n"
        ),
    )?;
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.args(["vendor", "--quiet", "--respect-source-config"]).current_dir(scratch.path());
    read(&mut cargo).with_context(|| format!("cannot fetch the crate {name} {version}"))?;
    // The rename publishes the folder whole. It fails if another process got there first.
    match fs::rename(scratch.path().join("vendor").join(name), &unpacked) {
        Err(error) if !unpacked.is_dir() => Err(error.into()),
        _ => Ok(unpacked),
    }
}

/// The upstream tarball of a Debian source package, fetched if this is its first use.
///
/// It uses a list of sources of its own, since few machines enable `deb-src`.
pub fn debian_tarball(package: &str) -> Result<PathBuf> {
    let folder = cache_dir().join("debian-sources");
    let find = || {
        let files = std::fs::read_dir(&folder).ok()?.flatten();
        files.map(|file| file.path()).find(|path| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            name.starts_with(&format!("{package}_"))
                && name.contains(".orig.tar.")
                && !name.ends_with(".asc")
        })
    };
    if let Some(tarball) = find() {
        return Ok(tarball);
    }
    let apt_get = || {
        let mut apt_get = Command::new("apt-get");
        apt_get.args(["-qq", "-o", "Dir::Etc::SourceParts=-"]).current_dir(&folder);
        for (setting, name) in
            [("Etc::SourceList", "sources.list"), ("State::Lists", "lists"), ("Cache", "cache")]
        {
            apt_get.arg("-o").arg(format!("Dir::{setting}={}", folder.join(name).display()));
        }
        apt_get
    };
    let mirrors = read(Command::new("apt-get").args([
        "indextargets",
        "--format=$(REPO_URI) $(RELEASE)",
        "Label: Debian",
        "Component: main",
    ]))?;
    let mirror =
        mirrors.lines().next().context("apt knows no Debian mirror; run apt-get update")?;
    fs::create_dir_all(folder.join("lists/partial"))?;
    // apt refuses to share its lists with another run.
    let lock = std::fs::File::create(folder.join("lock"))?;
    lock.lock()?;
    fs::create_dir_all(folder.join("cache"))?;
    fs::write(folder.join("sources.list"), format!("deb-src {mirror} main\n"))?;
    read(apt_get().arg("update"))?;
    read(apt_get().args(["source", "--download-only", package]))?;
    find().context("its source package holds no upstream tarball")
}

fn read(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot start {command:?}"))?;
    ensure!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
