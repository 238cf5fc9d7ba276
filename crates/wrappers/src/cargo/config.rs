//! Asks Cargo for the few settings that pathprof overrides or depends on.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

use super::arguments::Arguments;
use super::role::Role;

pub struct Config {
    pub rustc: PathBuf,
    pub rustdoc: PathBuf,
    pub rustc_wrapper: Option<PathBuf>,
    pub targets: Vec<String>,
}

impl Config {
    pub fn load(arguments: &Arguments) -> Result<Self> {
        let targets = match value(arguments, "build.target")? {
            Value::Array(targets) => targets,
            target => vec![target],
        };
        Ok(Self {
            rustc: program(arguments, "rustc")?.unwrap_or("rustc".into()),
            rustdoc: program(arguments, "rustdoc")?.unwrap_or("rustdoc".into()),
            rustc_wrapper: program(arguments, "rustc-wrapper")?,
            targets: targets.iter().filter_map(Value::as_str).map(String::from).collect(),
        })
    }
}

/// The program that `build.NAME` sets, or the variable that outranks that.
fn program(arguments: &Arguments, name: &str) -> Result<Option<PathBuf>> {
    let key = format!("build.{name}");
    let variable = std::env::var(name.to_uppercase().replace('-', "_")).ok();
    // Inside another `pathprof cargo`, the variable names pathprof's own link.
    let (program, origin) = match variable.filter(|program| Role::of(program.as_ref()).is_none()) {
        Some(program) => (program, String::new()),
        None => match value(arguments, &key)? {
            Value::String(program) => (program, get(arguments, &key, "--show-origin")?),
            _ => return Ok(None),
        },
    };
    if !program.contains('/') {
        return Ok((!program.is_empty()).then(|| program.into()));
    }
    // A path in a file starts from the folder above the file's, and any other from here.
    let files = origin
        .match_indices(" # ")
        .map(|(at, _)| Path::new(origin[at + 3..].trim_end_matches('\n')));
    let base = files.filter(|file| file.is_file()).find_map(|file| file.parent()?.parent());
    Ok(Some(std::path::absolute(base.unwrap_or(Path::new("")).join(program))?))
}

fn value(arguments: &Arguments, key: &str) -> Result<Value> {
    Ok(serde_json::from_str(&get(arguments, key, "--format=json-value")?).unwrap_or_default())
}

/// Prints nothing for a key that is not set. The build will report a file that does not parse.
fn get(arguments: &Arguments, key: &str, format: &str) -> Result<String> {
    let mut cargo = arguments.cargo();
    // `cargo config` is unstable. The variable unlocks it for this question, and not for the build.
    cargo.env("RUSTC_BOOTSTRAP", "1").arg("-Zunstable-options").args(&arguments.config);
    let output = cargo.args(["config", "get", format, key]).output().context("cannot run cargo")?;
    Ok(String::from_utf8_lossy(&output.stdout).into())
}
