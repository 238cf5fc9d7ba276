//! Builds the plugins and the runtime into a release build of the command, because `cargo install`
//! keeps nothing but the executable. `PATHPROF_BUNDLE=0` or `1` overrides that choice.

use std::env;
use std::fmt::Write;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use pathprof_toolchain::Platform;
use pathprof_toolchain::build::{Builder, buildable_versions};

/// What the libraries are surely not built from.
const UNRELATED: [&str; 5] = [".git", "decoder", "docs", "llvm-tests", "target"];

fn main() {
    if let Err(error) = write_bundle() {
        println!("cargo::error={error:#}");
    }
}

fn write_bundle() -> Result<()> {
    println!("cargo::rerun-if-env-changed=PATHPROF_BUNDLE");
    let wanted = match env::var("PATHPROF_BUNDLE") {
        Ok(choice) => choice != "0",
        Err(_) => env::var("PROFILE")? == "release",
    };
    let out = PathBuf::from(env::var_os("OUT_DIR").context("Cargo sets OUT_DIR")?);
    let files =
        if wanted && Platform::of(&env::var("TARGET")?).is_some() { build(&out)? } else { vec![] };

    let mut digest = DefaultHasher::new();
    let mut entries = String::new();
    for name in files {
        let path = out.join("lib").join(&name);
        (&name, std::fs::read(&path)?).hash(&mut digest);
        write!(entries, "({name:?}, include_bytes!({path:?})),")?;
    }
    let code = format!("Bundle {{ id: \"{:016x}\", files: &[{entries}] }}", digest.finish());
    Ok(std::fs::write(out.join("bundle.rs"), code)?)
}

fn build(out: &Path) -> Result<Vec<PathBuf>> {
    let package = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").context("Cargo sets it")?);
    let checkout = package.parent().context("the package is in a checkout")?.to_owned();
    for entry in std::fs::read_dir(&checkout)? {
        let path = entry?.path();
        if !out.starts_with(&path) && !UNRELATED.iter().any(|name| path.ends_with(name)) {
            println!("cargo::rerun-if-changed={}", path.display());
        }
    }
    Builder { checkout, work: out.join("work"), out: out.join("lib") }.build(&buildable_versions()?)
}
