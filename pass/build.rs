//! Compiles the C++ shim against the LLVM that `PATHPROF_LLVM_CONFIG` names.

use std::path::Path;
use std::process::Command;

const VARIABLE: &str = "PATHPROF_LLVM_CONFIG";

fn main() -> Result<(), String> {
    println!("cargo::rerun-if-env-changed={VARIABLE}");
    println!("cargo::rerun-if-changed=shim");
    let config = std::env::var(VARIABLE).unwrap_or_else(|_| "llvm-config-22".into());
    let ask = |question: &str| match Command::new(&config).arg(question).output() {
        Ok(answer) if answer.status.success() => {
            Ok(String::from_utf8_lossy(&answer.stdout).trim().to_owned())
        }
        _ => Err(format!("cannot run {config}: install llvm-22-dev, or set {VARIABLE}")),
    };

    let version = ask("--version")?;
    let major = version.split('.').next().and_then(|major| major.parse::<u32>().ok());
    let major = major.ok_or(format!("{config} gave the version {version:?}"))?;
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
    build.flag("-isystem").flag(ask("--includedir")?).define("NDEBUG", None);
    build.opt_level(1).debug(false).file("shim/shim.cpp").compile("shim");

    // The wrong LLVM lacks some of the shim's symbols. Binding late lets the plugin load far
    // enough to say so.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,lazy");
    Ok(())
}
