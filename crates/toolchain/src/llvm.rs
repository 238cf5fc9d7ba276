//! The table of supported LLVM versions, and where each one's programs are.

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::str::FromStr;

use anyhow::{Context, Error, Result};

/// A major version of LLVM that pathprof supports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Llvm {
    major: u32,
    /// A release of Rust that is built on this version.
    pub rust_release: &'static str,
}

impl Llvm {
    /// Newest first, which is the order of preference.
    pub const ALL: [Self; 2] =
        [Self { major: 22, rust_release: "1.95" }, Self { major: 19, rust_release: "1.86" }];
    pub const PREFERRED: Self = Self::ALL[0];

    pub fn major(self) -> u32 {
        self.major
    }

    pub fn from_major(major: u32) -> Result<Self> {
        Self::ALL.into_iter().find(|llvm| llvm.major == major).with_context(|| {
            let supported = Self::ALL.map(|llvm| llvm.major.to_string()).join(" and ");
            format!("pathprof supports LLVM {supported}, and not LLVM {major}")
        })
    }

    /// Where this version's plugin is in a library folder.
    pub fn plugin_path(self) -> PathBuf {
        let folder =
            if self == Self::PREFERRED { String::new() } else { format!("llvm-{}", self.major) };
        Path::new(&folder).join("libpathprof.so")
    }

    /// This version's `clang`, `ld.lld`, `llvm-config` or the like, if it is on `PATH`.
    ///
    /// Debian puts the version in each name. A program without one is asked for its version.
    pub fn tool(self, name: &str) -> Option<PathBuf> {
        which::which(format!("{name}-{}", self.major)).ok().or_else(|| {
            which::which_all(name).ok()?.find(|tool| Self::major_of(tool) == Some(self.major))
        })
    }

    /// The major version that one of LLVM's programs says that it has.
    pub fn major_of(tool: &Path) -> Option<u32> {
        let output = Command::new(tool).arg("--version").stdin(Stdio::null()).output().ok()?;
        major_in(&String::from_utf8_lossy(&output.stdout))
    }

    /// The `llvm-config` of this version, if its headers are installed too.
    pub fn development_files(self) -> Option<PathBuf> {
        let config = self.tool("llvm-config")?;
        let output = Command::new(&config).arg("--includedir").output().ok()?;
        let headers = Path::new(str::from_utf8(&output.stdout).ok()?.trim());
        headers.join("llvm/Passes/PassBuilder.h").is_file().then_some(config)
    }

    /// The Debian packages that building the plugin and using it take.
    pub fn packages(self) -> [String; 4] {
        ["clang-#", "lld-#", "llvm-#-dev", "libclang-rt-#-dev"]
            .map(|name| name.replace('#', &self.major.to_string()))
    }
}

impl fmt::Display for Llvm {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "LLVM {}", self.major)
    }
}

impl FromStr for Llvm {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::from_major(text.parse().ok().with_context(|| format!("{text:?} is not a number"))?)
    }
}

/// Reads `Debian clang version 22.1.8`, `LLD 22.1.8` or a bare `22.1.8`, but not gcc's version.
fn major_in(banner: &str) -> Option<u32> {
    let labels = ["clang version ", "LLVM version ", "LLD "];
    let labelled = labels.iter().find_map(|label| Some(banner.split_once(label)?.1));
    labelled.unwrap_or(banner).split('.').next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_each_tools_banner() {
        assert_eq!(major_in("Debian clang version 22.1.8 (1~deb12u1)\nTarget: x"), Some(22));
        assert_eq!(major_in("Debian LLD 19.1.7 (compatible with GNU linkers)"), Some(19));
        assert_eq!(major_in("14.0.6\n"), Some(14));
        assert_eq!(major_in("gcc (Debian 12.2.0-14) 12.2.0"), None);
    }
}
