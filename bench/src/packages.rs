//! Other people's sources, which come from Cargo's registry and are never committed.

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
    let output = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
        .args(["vendor", "--quiet", "--respect-source-config"])
        .current_dir(scratch.path())
        .output()
        .context("cannot run cargo")?;
    ensure!(
        output.status.success(),
        "cannot fetch the crate {name} {version}:\n{}",
        String::from_utf8_lossy(&output.stderr)
    );
    // The rename publishes the folder whole. It fails if another process got there first.
    match fs::rename(scratch.path().join("vendor").join(name), &unpacked) {
        Err(error) if !unpacked.is_dir() => Err(error.into()),
        _ => Ok(unpacked),
    }
}
