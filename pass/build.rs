//! Compiles the C++ shim against the LLVM that `PATHPROF_LLVM_CONFIG` names.

use std::path::{Path, PathBuf};
use std::process::Command;

use pathprof_toolchain::Llvm;

const VARIABLE: &str = "PATHPROF_LLVM_CONFIG";

fn main() -> Result<(), String> {
    println!("cargo::rerun-if-env-changed={VARIABLE}");
    println!("cargo::rerun-if-changed=shim");
    let config = std::env::var_os(VARIABLE).map(PathBuf::from);
    let config = config.or_else(|| Llvm::PREFERRED.development_files());
    let config =
        config.ok_or(format!("install {}'s headers, or set {VARIABLE}", Llvm::PREFERRED))?;
    let failed = format!("cannot run {config:?}");
    let ask = |question| {
        let answer = Command::new(&config).arg(question).output().map_err(|_| failed.clone());
        answer.map(|answer| String::from_utf8_lossy(&answer.stdout).trim().to_owned())
    };

    let major = Llvm::major_of(&config).ok_or(failed.clone())?;
    println!("cargo::rustc-env=PATHPROF_LLVM_MAJOR={major}");
    println!("cargo::rustc-check-cfg=cfg(plugin_api_2)");
    if major >= 22 {
        println!("cargo::rustc-cfg=plugin_api_2");
    }

    let mut build = cc::Build::new();
    let clang = Path::new(&ask("--bindir")?).join("clang++");
    if clang.exists() {
        build.compiler(clang);
    }
    // rustc's LLVM has no type information for the shim to refer to.
    build.cpp(true).std("c++17").flags(["-fno-rtti", "-fno-exceptions", "-fvisibility=hidden"]);
    build.flag_if_supported("-Wno-return-type-c-linkage");
    build.flag("-isystem").flag(ask("--includedir")?).define("NDEBUG", None);
    build.opt_level(1).debug(false).file("shim/shim.cpp").compile("shim");

    // The wrong LLVM lacks some of the shim's symbols. Binding late lets the plugin load far
    // enough to say so.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,lazy");
    Ok(())
}
