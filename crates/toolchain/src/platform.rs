//! The table of platforms that the pass and the runtime are written for. Each is Linux with glibc.

use anyhow::{Context, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Processor {
    X86_64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Platform {
    pub processor: Processor,
    pub rust_target: &'static str,
    /// The processor's name in messages.
    name: &'static str,
    /// The processor's names in target triples.
    architectures: &'static [&'static str],
}

impl Platform {
    pub const ALL: [Self; 1] = [Self {
        processor: Processor::X86_64,
        rust_target: "x86_64-unknown-linux-gnu",
        name: "x86-64",
        architectures: &["x86_64", "amd64"],
    }];

    /// The platform of a target triple, if code that is built for it can be profiled.
    pub fn of(triple: &str) -> Option<Self> {
        let parts: Vec<_> = triple.split('-').collect();
        let ([architecture, .., "linux"] | [architecture, .., "linux", "gnu"]) = parts[..] else {
            return None;
        };
        Self::ALL.into_iter().find(|platform| platform.architectures.contains(&architecture))
    }

    /// Fails on a machine that can read profiles but cannot make them.
    pub fn host() -> Result<Self> {
        use std::env::consts::{ARCH, OS};
        let host =
            format!("{ARCH}-{OS}-{}", if cfg!(target_env = "gnu") { "gnu" } else { "other" });
        Self::of(&host).with_context(|| refusal(&host))
    }
}

/// What every entrance says of a platform that is not in the table.
pub fn refusal(target: &str) -> String {
    let names = Platform::ALL.map(|platform| platform.name).join(" or ");
    format!("pathprof profiles programs for {names} Linux with glibc, and not for {target}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_x86_64_glibc_linux_is_supported() {
        for triple in ["x86_64-linux-gnu", "amd64-pc-linux-gnu", "x86_64-suse-linux"] {
            assert_eq!(Platform::of(triple).unwrap().processor, Processor::X86_64, "{triple}");
        }
        for triple in ["aarch64-linux-gnu", "x86_64-linux-musl", "x86_64-linux-gnux32", "wasm32"] {
            assert_eq!(Platform::of(triple), None, "{triple}");
        }
        assert!(Platform::ALL.iter().all(|&each| Platform::of(each.rust_target) == Some(each)));
    }
}
