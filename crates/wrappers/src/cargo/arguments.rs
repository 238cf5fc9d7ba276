//! Sorts the arguments of `pathprof cargo` into pathprof's and Cargo's.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, bail};
use pathprof_options::Options;
use pathprof_system::UsageError;

use crate::words::{after, joined};

const DEPENDENCIES: &str = "--pp-dependencies";

#[derive(Default)]
pub struct Arguments {
    pub options: Options,
    pub with_dependencies: bool,
    /// From `+TOOLCHAIN`.
    pub toolchain: Option<String>,
    pub subcommand: String,
    pub targets: Vec<String>,
    pub target_dir: Option<PathBuf>,
    pub config_overrides: Vec<String>,
    /// Those of `rest` that `cargo metadata` needs too.
    pub shared: Vec<String>,
    /// For Cargo, and after `--` for the program.
    pub rest: Vec<OsString>,
    pub runs_programs: bool,
    pub is_quiet: bool,
    pub wants_help: bool,
}

impl Arguments {
    pub fn parse(mut words: Vec<OsString>) -> Result<Self> {
        let for_program =
            words.split_off(words.iter().position(|word| word == "--").unwrap_or(words.len()));
        let with_dependencies = words.iter().any(|word| word == DEPENDENCIES);
        words.retain(|word| word != DEPENDENCIES);
        let options = Options::take_from(&mut words).map_err(UsageError::new)?;
        let mut parsed = Self { options, with_dependencies, ..Self::default() };

        let mut words = words.into_iter();
        while let Some(word) = words.next() {
            let mut value_of = |option: &str| {
                if word == option {
                    return Some(words.next().ok_or(UsageError(format!("{option} needs a value"))));
                }
                after(&word, &format!("{option}=")).map(|value| Ok(value.to_owned()))
            };
            if let Some(target) = value_of("--target") {
                parsed.targets.push(target?.to_string_lossy().into());
            } else if let Some(folder) = value_of("--target-dir") {
                parsed.target_dir = Some(folder?.into());
            } else if let Some(manifest) = value_of("--manifest-path") {
                parsed.share(joined("--manifest-path=", manifest?));
            } else if let Some(setting) = value_of("--config") {
                let setting = setting?;
                parsed.config_overrides.push(setting.to_string_lossy().into());
                parsed.share(joined("--config=", setting));
            } else if let Some(when) = value_of("--color") {
                parsed.share(joined("--color=", when?));
            } else {
                parsed.add(word);
            }
        }
        parsed.runs_programs = match parsed.subcommand.as_str() {
            "build" | "b" => false,
            "run" | "r" | "test" | "t" | "bench" => {
                !parsed.rest.iter().any(|word| word == "--no-run")
            }
            "" => bail!(UsageError::new("say which: pathprof cargo build|run|test|bench")),
            other => bail!(UsageError(format!(
                "pathprof cargo can build, run, test or bench, but not {other:?}"
            ))),
        };
        parsed.rest.extend(for_program);
        Ok(parsed)
    }

    fn share(&mut self, word: OsString) {
        self.shared.push(word.to_string_lossy().into());
        self.rest.push(word);
    }

    fn add(&mut self, word: OsString) {
        let text = word.to_string_lossy();
        if self.subcommand.is_empty() && !text.starts_with('-') {
            match text.strip_prefix('+') {
                Some(toolchain) => self.toolchain = Some(toolchain.into()),
                None => self.subcommand = text.into(),
            }
            return;
        }
        self.is_quiet |= matches!(&*text, "-q" | "--quiet");
        self.wants_help |= matches!(&*text, "-h" | "--help");
        if matches!(&*text, "--offline" | "--locked" | "--frozen") {
            self.shared.push(text.into());
        }
        self.rest.push(word);
    }
}

#[cfg(test)]
mod tests {
    use pathprof_options::At;

    use super::*;

    fn parse(line: &str) -> Result<Arguments> {
        Arguments::parse(line.split(' ').map(OsString::from).collect())
    }

    #[test]
    fn the_programs_arguments_are_left_alone() {
        let line = "--pp-at=source +beta -q run --target-dir out --pp-dependencies -p a -- --pp-x --target";
        let parsed = parse(line).unwrap();
        assert_eq!((parsed.options.at, parsed.with_dependencies), (At::Source, true));
        assert_eq!(
            (parsed.toolchain.as_deref(), parsed.subcommand.as_str()),
            (Some("beta"), "run")
        );
        assert_eq!(parsed.target_dir, Some("out".into()));
        assert_eq!(parsed.rest, ["-q", "-p", "a", "--", "--pp-x", "--target"]);
    }

    #[test]
    fn mistakes_are_usage_errors() {
        for line in ["publish", "--release", "build --target", "--pp-colour=red build"] {
            assert!(parse(line).is_err_and(|error| error.is::<UsageError>()), "{line}");
        }
    }
}
