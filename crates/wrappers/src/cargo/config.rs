//! The few settings of Cargo's that pathprof overrides, and so has to honour itself.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::Result;
use toml::{Table, Value};

use super::role::Role;

pub struct Config {
    pub rustc: PathBuf,
    pub rustdoc: PathBuf,
    pub rustc_wrapper: Option<PathBuf>,
    pub targets: Vec<String>,
}

/// One source of settings, and the folder that its relative paths start from.
struct Layer {
    build: Table,
    base: PathBuf,
}

impl Config {
    /// `overrides` are the values of `--config`. Cargo will report whatever does not parse.
    pub fn load(overrides: &[String]) -> Result<Self> {
        let here = env::current_dir()?;
        let mut layers = vec![Layer::of_variables("", &here)];
        layers.extend(overrides.iter().rev().filter_map(|setting| {
            Layer::read(&here.join(setting)).or_else(|| Layer::parse(setting, &here))
        }));
        layers.push(Layer::of_variables("CARGO_BUILD_", &here));
        let home = env::var_os("CARGO_HOME").map(|home| here.join(home));
        let home = home.or_else(|| Some(env::home_dir()?.join(".cargo")));
        for folder in here.ancestors().map(|folder| folder.join(".cargo")).chain(home) {
            layers.extend(
                ["config", "config.toml"].iter().find_map(|name| Layer::read(&folder.join(name))),
            );
        }

        let program = |key: &str| {
            let (name, base) = layers.iter().find_map(|layer| {
                // Inside another `pathprof cargo`, the environment names pathprof's own links.
                let name = layer.build.get(key)?.as_str()?;
                Role::of(name.as_ref()).is_none().then_some((name, &layer.base))
            })?;
            (!name.is_empty())
                .then(|| if name.contains('/') { base.join(name) } else { name.into() })
        };
        let targets = match layers.iter().find_map(|layer| layer.build.get("target")) {
            Some(Value::Array(targets)) => targets.iter().collect(),
            target => Vec::from_iter(target),
        };
        Ok(Self {
            rustc: program("rustc").unwrap_or("rustc".into()),
            rustdoc: program("rustdoc").unwrap_or("rustdoc".into()),
            rustc_wrapper: program("rustc-wrapper"),
            targets: targets.into_iter().filter_map(Value::as_str).map(String::from).collect(),
        })
    }
}

impl Layer {
    fn read(file: &Path) -> Option<Self> {
        Self::parse(&std::fs::read_to_string(file).ok()?, file.parent()?.parent()?)
    }

    fn parse(text: &str, base: &Path) -> Option<Self> {
        match text.parse::<Table>().ok()?.remove("build")? {
            Value::Table(build) => Some(Self { build, base: base.into() }),
            _ => None,
        }
    }

    fn of_variables(prefix: &str, base: &Path) -> Self {
        // A bare TARGET means nothing to Cargo.
        let keys = ["rustc", "rustdoc", "rustc-wrapper"]
            .into_iter()
            .chain((!prefix.is_empty()).then_some("target"));
        let settings = keys.filter_map(|key| {
            let value =
                env::var(format!("{prefix}{}", key.to_uppercase().replace('-', "_"))).ok()?;
            Some((key.to_owned(), Value::String(value)))
        });
        Self { build: settings.collect(), base: base.into() }
    }
}
