//! Finds the LLVM under test and pathprof's own files, building those that were not provided.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::Run;

const DEFAULT_LLVM: u32 = 22;

/// The root of the source tree.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the crate is in the workspace")
}

/// The major version of the LLVM under test, from `PATHPROF_TEST_LLVM`.
pub fn llvm_version() -> u32 {
    env::var("PATHPROF_TEST_LLVM").map_or(DEFAULT_LLVM, |version| {
        version.parse().expect("PATHPROF_TEST_LLVM should be a major version, such as 19")
    })
}

/// The folder that holds `clang`, `opt` and `FileCheck` under their plain names.
pub fn llvm_bin_dir() -> &'static Path {
    static DIR: LazyLock<PathBuf> = LazyLock::new(|| {
        let config = format!("llvm-config-{}", llvm_version());
        Command::new(config).arg("--bindir").succeeds().stdout.trim_end().into()
    });
    &DIR
}

/// One of the tools of the LLVM under test, such as `clang++`.
pub fn llvm_tool(name: &str) -> PathBuf {
    let tool = llvm_bin_dir().join(name);
    assert!(tool.exists(), "{} is missing; `cargo xtask setup` installs it", tool.display());
    tool
}

/// The folder of the plugin and the runtime: `PATHPROF_LIB_DIR`, or else a fresh build.
pub fn lib_dir() -> &'static Path {
    static DIR: LazyLock<PathBuf> =
        LazyLock::new(|| provided("PATHPROF_LIB_DIR").unwrap_or_else(build_libraries));
    &DIR
}

/// `libpathprof.so` for the LLVM under test.
pub fn plugin() -> PathBuf {
    match llvm_version() {
        DEFAULT_LLVM => lib_dir().join("libpathprof.so"),
        version => lib_dir().join(format!("llvm-{version}/libpathprof.so")),
    }
}

/// `libpathprof_rt.a`.
pub fn runtime() -> PathBuf {
    lib_dir().join("libpathprof_rt.a")
}

/// The `pathprof` command: `PATHPROF_TEST_BIN`, or else a fresh build.
pub fn pathprof() -> &'static Path {
    static BINARY: LazyLock<PathBuf> =
        LazyLock::new(|| provided("PATHPROF_TEST_BIN").unwrap_or_else(build_command));
    &BINARY
}

/// Made absolute, because tests run in folders of their own.
fn provided(variable: &str) -> Option<PathBuf> {
    let path = repository().join(env::var_os(variable)?);
    assert!(path.exists(), "{variable} names {}, which does not exist", path.display());
    Some(path)
}

/// Where Cargo builds.
pub fn target_dir() -> PathBuf {
    repository().join(env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()))
}

/// The Cargo that started this program, at the root of the source tree.
pub fn cargo() -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.current_dir(repository());
    // Build scripts watch these, so what Cargo set for this crate would force a rebuild.
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            cargo.env_remove(&name);
        }
    }
    cargo
}

fn build_libraries() -> PathBuf {
    let version = llvm_version().to_string();
    let dir = target_dir().join("llvm-tests").join(format!("llvm-{version}"));
    let arguments = ["xtask", "build", "--llvm", &version, "--libraries-only", "--out-dir"];
    cargo().args(arguments).arg(&dir).succeeds();
    dir
}

fn build_command() -> PathBuf {
    cargo().args(["build", "--quiet", "--package", "pathprof", "--bin", "pathprof"]).succeeds();
    target_dir().join("debug/pathprof")
}
