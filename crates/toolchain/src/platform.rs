//! The one platform that the pass and the runtime are written for.

use anyhow::{Result, ensure};

pub const RUST_TARGET: &str = "x86_64-unknown-linux-gnu";

/// Compiler flags that choose another ABI without naming a target.
pub const FOREIGN_FLAGS: [&str; 3] = ["-m16", "-m32", "-mx32"];

/// Whether code built for this target triple can be profiled.
pub fn supports(triple: &str) -> bool {
    let parts: Vec<_> = triple.split('-').collect();
    matches!(
        parts[..],
        ["x86_64" | "amd64", .., "linux"] | ["x86_64" | "amd64", .., "linux", "gnu"]
    )
}

pub fn refusal(target: &str) -> String {
    format!("pathprof profiles programs for x86-64 Linux with glibc, and not for {target}")
}

/// Fails on a machine that can read profiles but cannot make them.
pub fn check_host() -> Result<()> {
    use std::env::consts::{ARCH, OS};
    let libc = if cfg!(target_env = "gnu") { "gnu" } else { "other" };
    let host = format!("{ARCH}-{OS}-{libc}");
    ensure!(supports(&host), refusal(&host));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_x86_64_glibc_linux_is_supported() {
        for triple in [RUST_TARGET, "x86_64-linux-gnu", "x86_64-pc-linux-gnu", "x86_64-suse-linux"]
        {
            assert!(supports(triple), "{triple}");
        }
        for triple in ["aarch64-linux-gnu", "x86_64-linux-musl", "x86_64-linux-gnux32", "wasm32"] {
            assert!(!supports(triple), "{triple}");
        }
    }
}
