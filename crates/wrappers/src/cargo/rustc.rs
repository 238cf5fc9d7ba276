//! Matches rustc with an LLVM that can link its bitcode.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use pathprof_toolchain::Llvm;

use crate::tools::Tools;

pub struct Rustc {
    pub release: String,
    pub llvm_major: u32,
    pub sysroot: PathBuf,
}

/// `cargo` or `rustc`, of the rustup toolchain if one is named.
pub fn command(program: impl AsRef<OsStr>, toolchain: Option<&str>) -> Command {
    let mut command = Command::new(program);
    command.envs(toolchain.map(|name| ("RUSTUP_TOOLCHAIN", name)));
    command
}

impl Rustc {
    pub fn ask(program: &Path, toolchain: Option<&str>) -> Result<Self> {
        let ask = |question: &str| {
            let output = command(program, toolchain).arg(question).output();
            let output = output.with_context(|| format!("cannot run {}", program.display()))?;
            let complaint = String::from_utf8_lossy(&output.stderr);
            ensure!(output.status.success(), "{} failed: {}", program.display(), complaint.trim());
            Ok(String::from_utf8_lossy(&output.stdout).into_owned())
        };
        let version = ask("-vV")?;
        let field = |name: &str| version.lines().find_map(|line| line.strip_prefix(name));
        let llvm = field("LLVM version: ").and_then(|llvm| llvm.split('.').next()?.parse().ok());
        Ok(Self {
            release: field("release: ").unwrap_or("?").into(),
            llvm_major: llvm.context("this rustc does not say which LLVM it uses")?,
            sysroot: ask("--print=sysroot")?.trim_end_matches('\n').into(),
        })
    }

    /// The supported versions that read this rustc's bitcode, closest first. LLVM reads what older
    /// versions wrote, and never what newer ones did.
    pub fn usable_versions(&self) -> Vec<Llvm> {
        Llvm::ALL.into_iter().rev().filter(|llvm| llvm.major() >= self.llvm_major).collect()
    }

    pub fn mismatch(&self, llvm: Llvm) -> String {
        let Self { release, llvm_major, .. } = self;
        format!("rustc {release} uses LLVM {llvm_major}, whose bitcode {llvm} cannot read")
    }

    /// The commands that get a rustc whose bitcode `llvm` reads.
    pub fn replacement(llvm: Llvm) -> String {
        format!("rustup toolchain install {0} && rustup override set {0}", llvm.rust_release)
    }

    pub fn choose_tools(&self) -> Result<Tools> {
        let refusal = |llvm| {
            format!("{}. To use a Rust that fits: {}", self.mismatch(llvm), Self::replacement(llvm))
        };
        let versions = self.usable_versions();
        ensure!(!versions.is_empty(), refusal(Llvm::PREFERRED));
        let tools = Tools::choose_from(&versions)?;
        ensure!(versions.contains(&tools.llvm), refusal(tools.llvm));
        Ok(tools)
    }
}
