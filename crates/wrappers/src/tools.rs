//! Chooses a clang, an lld and a plugin that are all of one LLVM.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use pathprof_system::installation;
use pathprof_toolchain::{Llvm, Platform, RUNTIME};

use crate::words::{for_linker, joined};

pub struct Tools {
    pub llvm: Llvm,
    pub clang: PathBuf,
    pub plugin: PathBuf,
    pub runtime: PathBuf,
}

impl Tools {
    /// The clang that `PATHPROF_CLANG` names, or that of `PATHPROF_LLVM`, or the newest there is.
    pub fn choose() -> Result<Self> {
        Self::choose_from(&Llvm::ALL)
    }

    /// The same, where the user has made no choice, from `versions` in order.
    pub fn choose_from(versions: &[Llvm]) -> Result<Self> {
        Platform::host()?;
        let requested = requested_version()?;
        if let Some((llvm, clang)) = requested_clang()? {
            if let Some(requested) = requested {
                ensure!(
                    requested == llvm,
                    "PATHPROF_LLVM is {requested}, but PATHPROF_CLANG is of {llvm}"
                );
            }
            return Self::with(llvm, clang);
        }
        let versions = requested.as_ref().map_or(versions, std::slice::from_ref);
        let mut first_failure = None;
        for &llvm in versions {
            match llvm.tool("clang").map(|clang| Self::with(llvm, clang)) {
                Some(Ok(tools)) => return Ok(tools),
                Some(Err(failure)) => first_failure = first_failure.or(Some(failure)),
                None => {}
            }
        }
        if let Some(failure) = first_failure {
            return Err(failure);
        }
        let has_plugin = |llvm: &&Llvm| installation::file(llvm.plugin_path()).is_ok();
        let wanted = versions.iter().find(has_plugin).unwrap_or(&versions[0]).major();
        bail!(
            "clang {wanted} is not on PATH. On Debian: sudo apt-get install clang-{wanted} lld-{wanted}"
        )
    }

    /// The plugin that [`Self::choose`] picks. A machine may have `opt` and no clang, and then it is
    /// the newest.
    pub fn plugin_without_clang() -> Result<PathBuf> {
        Self::choose().map(|tools| tools.plugin).or_else(|failure| {
            requested_clang()?;
            let versions = requested_version()?.map_or(Llvm::ALL.to_vec(), |llvm| vec![llvm]);
            let plugin =
                versions.iter().find_map(|llvm| installation::file(llvm.plugin_path()).ok());
            plugin.ok_or(failure)
        })
    }

    fn with(llvm: Llvm, clang: PathBuf) -> Result<Self> {
        let runtime = installation::file(RUNTIME)?;
        let plugin = installation::file(llvm.plugin_path())
            .with_context(|| format!("there is no plugin for {}", clang.display()))?;
        Ok(Self { llvm, clang, plugin, runtime })
    }

    pub fn lld(&self) -> Result<PathBuf> {
        let beside_clang = || {
            let lld = self.clang.canonicalize().ok()?.with_file_name("ld.lld");
            (Llvm::major_of(&lld) == Some(self.llvm.major())).then_some(lld)
        };
        self.llvm.tool("ld.lld").or_else(beside_clang).with_context(|| {
            let major = self.llvm.major();
            format!(
                "instrumenting at link time takes lld {major}, which is not on PATH. \
                 On Debian: sudo apt-get install lld-{major}"
            )
        })
    }

    /// The flags that make clang link with the matching lld, and lld load the plugin.
    pub fn instrumenting_linker(&self) -> Result<Vec<OsString>> {
        let mut flags = vec!["-fuse-ld=lld".into(), joined("--ld-path=", self.lld()?)];
        flags.extend(for_linker(joined("--load-pass-plugin=", &self.plugin)));
        Ok(flags)
    }
}

fn requested_version() -> Result<Option<Llvm>> {
    let text = env::var("PATHPROF_LLVM").ok().filter(|text| !text.is_empty());
    text.map(|text| text.parse().context("PATHPROF_LLVM is not valid")).transpose()
}

fn requested_clang() -> Result<Option<(Llvm, PathBuf)>> {
    let Some(name) = env::var_os("PATHPROF_CLANG").filter(|name| !name.is_empty()) else {
        return Ok(None);
    };
    let name = Path::new(&name);
    let clang =
        if name.components().count() > 1 { std::path::absolute(name)? } else { name.into() };
    let llvm = Llvm::major_of(&clang)
        .context("it does not run, or is not clang")
        .and_then(Llvm::from_major)
        .with_context(|| format!("cannot use {}, which PATHPROF_CLANG names", name.display()))?;
    Ok(Some((llvm, clang)))
}
