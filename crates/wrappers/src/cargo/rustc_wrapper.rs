//! What pathprof does when Cargo runs it in place of rustc or rustdoc.

use std::env;
use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use pathprof_system::launch;

use super::plan::{BuildPlan, DEPENDENCY_KEY, MEMBER_KEY, PLAN};
use super::role::Role;

pub fn run(role: Role, arguments: &[OsString]) -> Result<ExitCode> {
    let plan = BuildPlan::inherited()?;
    let first = match role {
        Role::Rustc => plan.rustc_wrapper.as_deref(),
        Role::Rustdoc => Some(&*plan.rustdoc),
    };
    let mut words =
        first.map(Path::as_os_str).into_iter().chain(arguments.iter().map(OsString::as_os_str));
    let mut command = Command::new(words.next().context("Cargo named no compiler")?);
    command.args(words);

    let unit = Unit::parse(arguments);
    // A build script that probes the compiler has its package's variables, but is not a crate.
    let is_crate = role == Role::Rustdoc || env::var_os("CARGO_CRATE_NAME").is_some();
    let package = env::var_os("CARGO_MANIFEST_DIR").map(PathBuf::from);
    let Some(package) = package.filter(|_| is_crate && unit.value("--target").is_some()) else {
        return Err(command.exec())
            .with_context(|| format!("cannot run {:?}", command.get_program()));
    };

    let mut keys = vec![if plan.is_member(&package) { MEMBER_KEY } else { DEPENDENCY_KEY }];
    let is_profiled = plan.is_member(&package) || plan.with_dependencies;
    if !plan.is_member(&package) {
        plan.note_dependency(&package)?;
    }
    if is_profiled {
        command.args(unit.compile_flags(plan.at_source));
    }
    if unit.is_linked() {
        command.args(&plan.link_flags).args(unit.link_flags(plan.at_source));
        command.env(pathprof_options::VARIABLE, plan.options(unit.is_executable())?);
        keys.push(PLAN);
    }
    let status = launch::spawn(&mut command)?.wait()?;
    if let Some(file) = unit.dependency_file().filter(|file| status.success() && file.exists()) {
        let mut file = fs_err::OpenOptions::new().append(true).open(file)?;
        for key in keys {
            let value =
                env::var(key)?.replace('\\', r"\\").replace('\n', r"\n").replace('\r', r"\r");
            writeln!(file, "# env-dep:{key}={value}")?;
        }
    }
    Ok(launch::exit_like(status))
}

/// One run of the compiler, as options and their values. `-C KEY=VALUE` has the option `-CKEY`.
struct Unit(Vec<(String, String)>);

impl Unit {
    fn parse(arguments: &[OsString]) -> Self {
        let mut words = arguments.iter().flat_map(|word| expand(word));
        let mut options = Vec::new();
        while let Some(mut word) = words.next() {
            match word.as_str() {
                "-C" | "--codegen" => word = format!("-C{}", words.next().unwrap_or_default()),
                "--target" | "--crate-type" | "--crate-name" | "--out-dir" => {
                    word = format!("{word}={}", words.next().unwrap_or_default());
                }
                "-O" => word = "-Copt-level=3".into(),
                "-g" => word = "-Cdebuginfo=2".into(),
                _ => {}
            }
            let (option, value) = word.split_once('=').unwrap_or((&word, ""));
            options.push((option.replace('_', "-"), value.to_owned()));
        }
        Self(options)
    }

    fn values(&self, option: &'static str) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |pair| pair.0 == option).map(|pair| pair.1.as_str())
    }

    fn value(&self, option: &'static str) -> Option<&str> {
        self.values(option).last()
    }

    fn is_executable(&self) -> bool {
        // A test with no harness has neither flag, and is a `bin` by default.
        self.value("--test").is_some() || self.values("--crate-type").all(|kind| kind == "bin")
    }

    fn is_linked(&self) -> bool {
        self.is_executable() || self.values("--crate-type").any(|kind| kind.ends_with("dylib"))
    }

    fn optimisation(&self) -> &str {
        self.value("-Copt-level").unwrap_or("0")
    }

    fn compile_flags(&self, at_source: bool) -> Vec<&'static str> {
        let mut flags = vec!["-Clinker-plugin-lto"];
        if matches!(self.value("-Cdebuginfo"), None | Some("0" | "none")) {
            flags.push("-Cdebuginfo=limited");
        }
        if at_source {
            // rustc inlines and threads jumps before LLVM sees the code, unless it is told not to
            // optimise. lld does the optimising instead, after the plugin has run.
            flags.extend([
                "-Copt-level=0",
                "-Cno-prepopulate-passes",
                "-Cpasses=name-anon-globals",
            ]);
            if self.optimisation() != "0" && self.value("-Cdebug-assertions").is_none() {
                flags.push("-Cdebug-assertions=off");
            }
            flags.extend(self.value("-Clto").map(|_| "-Clto=off"));
        }
        flags
    }

    fn link_flags(&self, at_source: bool) -> Option<String> {
        let level = match self.optimisation() {
            // At this level ThinLTO calls no plugin, unless the pipeline names it.
            "0" => {
                return Some("-Clink-args=-Xlinker --lto-newpm-passes=thinlto<O0>,pathprof".into());
            }
            "s" | "z" => "2",
            level => level,
        };
        at_source.then(|| format!("-Clink-arg=-Wl,--lto-O{level}"))
    }

    fn dependency_file(&self) -> Option<PathBuf> {
        let (name, suffix) = (self.value("--crate-name")?, self.value("-Cextra-filename"));
        Some(Path::new(self.value("--out-dir")?).join(format!("{name}{}.d", suffix.unwrap_or(""))))
    }
}

/// Cargo puts a command line that is too long in a file, one argument a line.
fn expand(word: &OsStr) -> Vec<String> {
    let word = word.to_string_lossy();
    match word.strip_prefix('@').and_then(|file| std::fs::read_to_string(file).ok()) {
        Some(text) => text.lines().map(String::from).collect(),
        None => vec![word.into()],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn unit(line: &str) -> Unit {
        Unit::parse(&line.split(' ').map(OsString::from).collect::<Vec<_>>())
    }

    #[test]
    fn knows_what_is_linked() {
        for (line, is_linked, is_executable) in [
            ("--crate-type lib", false, false),
            ("--crate-type bin", true, true),
            ("--crate-type lib --test", true, true),
            ("--cfg test", true, true),
            ("--crate-type=rlib --crate-type cdylib", true, false),
        ] {
            assert_eq!(
                (unit(line).is_linked(), unit(line).is_executable()),
                (is_linked, is_executable),
                "{line}"
            );
        }
    }

    #[test]
    fn not_optimising_leaves_debug_assertions_as_they_were() {
        let turns_off = |line| unit(line).compile_flags(true).contains(&"-Cdebug-assertions=off");
        assert!(turns_off("-C opt-level=3"));
        assert!(!turns_off("-C opt-level=3 -Cdebug_assertions=on") && !turns_off("-C debuginfo=2"));
    }
}
