//! What pathprof does when Cargo runs it in place of rustc or rustdoc.

use std::env;
use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use pathprof_options::VARIABLE;
use pathprof_system::destination::shell_word;
use pathprof_system::launch;
use xxhash_rust::xxh3::xxh3_64;

use super::plan::{BuildPlan, DEPENDENCY_KEY, IN_BUILD_SCRIPT, PLAN, member_key};
use super::role::Role;
use super::runtime_symbols::define_image_alias;
use super::unit::{KEEP_UNUSED, Unit};
use crate::audit;
use crate::words::joined;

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
    // A build script may probe the compiler, or build for another target, and is left to it.
    let is_ours =
        unit.value("--target") == Some(&plan.target) && env::var_os(IN_BUILD_SCRIPT).is_none();
    let Some(package) = env::var_os("CARGO_MANIFEST_DIR").map(PathBuf::from).filter(|_| is_ours)
    else {
        return Err(launch::exec(&mut command));
    };

    let mut keys = vec![member_key(&package)];
    let is_profiled = plan.is_member(&package) || plan.with_dependencies;
    if !plan.is_member(&package) {
        plan.note_dependency(&package)?;
        keys.push(DEPENDENCY_KEY.into());
    }
    if is_profiled {
        command.args(unit.compile_flags(plan.at_source));
        command.args(KEEP_UNUSED.iter().filter(|_| plan.keeps_unused));
    }
    let options = || plan.options(unit.is_executable(), |path| unit.remap(path));
    if unit.is_linked() {
        command
            .args(&plan.link_flags)
            .args(unit.link_flags(plan.at_source, plan.keeps_unused))
            .env(VARIABLE, options()?);
    }
    if role == Role::Rustdoc {
        // Other arguments make other programs, as they do for Cargo's own tests.
        let digest = xxh3_64(arguments.join(OsStr::new("\0")).as_encoded_bytes());
        let alias = define_image_alias(&plan.folder, &format!("doc-tests-{digest:016x}"))?;
        command.arg(joined("-Clink-arg=", alias));
    }
    let status = launch::spawn(&mut command)?.wait()?;
    if !status.success() {
        return Ok(launch::exit_like(status));
    }

    let linked = if unit.is_executable() { unit.output("", "") } else { unit.output("lib", ".so") };
    if let Some(linked) = linked.filter(|_| is_profiled && unit.is_linked()) {
        audit::warn_if_not_instrumented(&linked);
    }
    if is_profiled && unit.is_static_library() {
        tracing::warn!(
            "lib{}.a holds bitcode, and counts nothing unless it is linked like this: {VARIABLE}={} pathprof cc -flto=thin …",
            unit.value("--crate-name").unwrap_or_default(),
            shell_word(&options()?.to_string_lossy()),
        );
    }
    keys.extend((unit.is_linked() || unit.is_static_library()).then(|| PLAN.into()));
    if let Some(file) = unit.output("", ".d").filter(|file| file.exists()) {
        let mut file = fs_err::OpenOptions::new().append(true).open(file)?;
        for key in keys {
            let value = env::var(&key).map(|value| format!("={value}")).unwrap_or_default();
            let value = value.replace('\\', r"\\").replace('\n', r"\n").replace('\r', r"\r");
            writeln!(file, "# env-dep:{key}{value}")?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
