//! Examines the tools that pathprof depends on.

mod trial;

use std::fmt::Display;

use anyhow::Result;
use pathprof_system::installation;
use pathprof_toolchain::{Llvm, Platform, RUNTIME};

use crate::cargo::rustc::Rustc;
use crate::tools::Tools;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Health {
    Fine,
    /// Something that only some users need is missing.
    Limited,
    Broken,
}

pub struct Check {
    pub health: Health,
    pub observation: String,
    /// The command that mends it.
    pub remedy: Option<String>,
}

type Report<'a> = &'a mut dyn FnMut(Check) -> Result<()>;

/// Reports each check as it is made, since the trials take a few seconds.
pub fn examine(report: Report) -> Result<()> {
    if let Err(error) = Platform::host() {
        return report(broken(error, None));
    }
    match installation::file(RUNTIME) {
        Ok(runtime) => report(fine(format!("runtime: {}", runtime.display())))?,
        Err(error) => return report(broken(error, Some(reinstallation(Llvm::PREFERRED)))),
    }
    let tools = match Tools::choose() {
        Ok(tools) => tools,
        Err(error) => {
            let mut chosen_by = vec!["PATHPROF_CLANG", "PATHPROF_LLVM"];
            chosen_by.retain(|name| std::env::var_os(name).is_some());
            return report(match chosen_by[..] {
                [] => no_usable_clang(&Llvm::ALL),
                _ => broken(error, Some(format!("unset {}", chosen_by.join(" ")))),
            });
        }
    };
    examine_llvm(&tools, report)?;
    examine_rust(&tools, report)
}

fn examine_llvm(tools: &Tools, report: Report) -> Result<()> {
    let llvm = tools.llvm;
    let major = llvm.major();
    report(fine(format!("plugin for {llvm}: {}", tools.plugin.display())))?;
    report(fine(format!("clang {major}: {}", tools.clang.display())))?;
    let lld = tools.lld();
    report(match &lld {
        Ok(lld) => fine(format!("lld {major}: {}", lld.display())),
        Err(_) => broken(
            format!("lld {major} is not on PATH, and LTO and Cargo builds need it"),
            Some(apt_get(&format!("lld-{major}"))),
        ),
    })?;
    report(match llvm.tool("opt") {
        Some(opt) => fine(format!("opt {major}: {}", opt.display())),
        None => limited(
            format!("{llvm}'s opt is not on PATH; it instruments bitcode by hand"),
            Some(apt_get(&format!("llvm-{major}"))),
        ),
    })?;
    let remedy = apt_get(&format!("--reinstall clang-{major} libc6-dev"));
    report(tried("a C program", trial::clang("cc", &["-O2"]), remedy))?;
    report(tried("a C++ program", trial::clang("c++", &["-include", "new"]), apt_get("g++")))?;
    if lld.is_ok() {
        let remedy = apt_get(&format!("--reinstall lld-{major}"));
        report(tried(
            "a C program with ThinLTO",
            trial::clang("cc", &["-O2", "-flto=thin"]),
            remedy,
        ))?;
    }
    Ok(())
}

fn examine_rust(default: &Tools, report: Report) -> Result<()> {
    if which::which("rustc").is_err() {
        return report(limited("rustc is not on PATH; only `pathprof cargo` needs it", None));
    }
    let rustc = match Rustc::ask("rustc".as_ref(), None) {
        Ok(rustc) => rustc,
        Err(error) => return report(broken(error, Some("rustup default stable".into()))),
    };
    let Ok(tools) = rustc.choose_tools() else {
        let usable = rustc.usable_versions();
        let is_absent = |llvm: &Llvm| llvm.tool("clang").is_none() || !has_plugin(*llvm);
        let remedy = match usable.first() {
            Some(_) if usable.iter().all(is_absent) => no_usable_clang(&usable).remedy,
            _ => Some(Rustc::replacement(default.llvm)),
        };
        return report(broken(rustc.mismatch(default.llvm), remedy));
    };
    let (Rustc { release, llvm_major, .. }, llvm) = (&rustc, tools.llvm);
    report(if *llvm_major == llvm.major() {
        fine(format!("rustc {release} uses {llvm} too"))
    } else {
        let observation = format!(
            "rustc {release} uses LLVM {llvm_major}, which does not match {llvm}. It can be \
             profiled, but the code may be optimised otherwise than in a plain build"
        );
        limited(observation, Some(Rustc::replacement(llvm)))
    })?;
    if tools.lld().is_err() && llvm == default.llvm {
        return Ok(());
    }
    report(tried("a Cargo project", trial::rust(), apt_get(&format!("lld-{}", llvm.major()))))
}

/// Says why none of `versions` has both its clang and its plugin.
fn no_usable_clang(versions: &[Llvm]) -> Check {
    if let Some(llvm) = versions.iter().find(|llvm| has_plugin(**llvm)) {
        let major = llvm.major();
        let other = which::which("clang").ok().and_then(|clang| Llvm::major_of(&clang));
        let other = other.map(|other| format!("; clang {other} is, and has no plugin"));
        return broken(
            format!("clang {major} is not on PATH{}", other.unwrap_or_default()),
            Some(apt_get(&format!("clang-{major} lld-{major}"))),
        );
    }
    let llvm = *versions.iter().find(|llvm| llvm.tool("clang").is_some()).unwrap_or(&versions[0]);
    broken(format!("this pathprof has no plugin for {llvm}"), Some(reinstallation(llvm)))
}

fn has_plugin(llvm: Llvm) -> bool {
    installation::file(llvm.plugin_path()).is_ok()
}

fn reinstallation(llvm: Llvm) -> String {
    if std::env::var_os("PATHPROF_LIB_DIR").is_some() {
        return "unset PATHPROF_LIB_DIR".into();
    }
    let packages = apt_get(&llvm.packages().join(" "));
    format!("{packages} && cargo install --locked --force --path decoder  # in pathprof's checkout")
}

fn apt_get(packages: &str) -> String {
    format!("sudo apt-get install {packages}")
}

fn tried(subject: &str, outcome: Result<()>, remedy: String) -> Check {
    match outcome {
        Ok(()) => fine(format!("{subject} was built, run and counted exactly")),
        Err(error) => broken(format!("{subject} could not be profiled: {error:#}"), Some(remedy)),
    }
}

fn fine(observation: String) -> Check {
    Check { health: Health::Fine, observation, remedy: None }
}

fn limited(observation: impl Display, remedy: Option<String>) -> Check {
    Check { health: Health::Limited, ..broken(observation, remedy) }
}

fn broken(observation: impl Display, remedy: Option<String>) -> Check {
    Check { health: Health::Broken, observation: format!("{observation:#}"), remedy }
}
