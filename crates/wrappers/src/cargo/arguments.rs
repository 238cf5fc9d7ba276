//! Sorts the arguments of `pathprof cargo` into pathprof's, Cargo's and the program's.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, bail};
use pathprof_options::Options;
use pathprof_system::UsageError;

use super::rustc;
use crate::words::after;

#[derive(Default)]
pub struct Arguments {
    pub options: Options,
    pub with_dependencies: bool,
    /// From `+TOOLCHAIN`.
    pub toolchain: Option<String>,
    /// One word, or two for nextest.
    pub subcommand: Vec<String>,
    pub targets: Vec<String>,
    pub target_dir: Option<PathBuf>,
    /// Each `--config=VALUE`.
    pub config: Vec<String>,
    /// The options that `cargo metadata` needs too.
    pub shared: Vec<String>,
    /// Cargo's other arguments, then the program's.
    pub rest: Vec<OsString>,
    pub runs_programs: bool,
    pub is_quiet: bool,
    pub wants_help: bool,
}

impl Arguments {
    pub fn parse(words: Vec<OsString>) -> Result<Self> {
        let mut parsed = Self::default();
        let mut own = Vec::new();
        let mut words = words.into_iter();
        while let Some(word) = words.next() {
            let mut value_of = |option: &str| {
                if word == option {
                    return Some(words.next().ok_or(UsageError(format!("{option} needs a value"))));
                }
                after(&word, &format!("{option}=")).map(|value| Ok(value.to_owned()))
            };
            let text = word.to_string_lossy().into_owned();
            if let Some(target) = value_of("--target") {
                parsed.targets.push(target?.to_string_lossy().into());
            } else if let Some(folder) = value_of("--target-dir") {
                parsed.target_dir = Some(folder?.into());
            } else if let Some(setting) = value_of("--config") {
                parsed.config.push(format!("--config={}", setting?.display()));
            } else if let Some(manifest) = value_of("--manifest-path") {
                parsed.shared.push(format!("--manifest-path={}", manifest?.display()));
            } else if let Some(when) = value_of("--color") {
                parsed.shared.push(format!("--color={}", when?.display()));
            } else if matches!(&*text, "--offline" | "--locked" | "--frozen") {
                parsed.shared.push(text);
            } else if text == "--pp-dependencies" {
                parsed.with_dependencies = true;
            } else if Options::is_flag(&word) {
                own.push(word);
            } else if text.starts_with('-') && text != "--" && text != "-" {
                parsed.is_quiet |= matches!(&*text, "-q" | "--quiet");
                parsed.wants_help |= matches!(&*text, "-h" | "--help");
                parsed.rest.push(word);
            } else if text != "--"
                && (parsed.subcommand.is_empty() || parsed.subcommand == ["nextest"])
            {
                match text.strip_prefix('+') {
                    Some(toolchain) => parsed.toolchain = Some(toolchain.into()),
                    None => parsed.subcommand.push(text),
                }
            } else {
                let starts_program = text == "--" || parsed.is_at_programs_arguments()?;
                parsed.rest.push(word);
                if starts_program {
                    parsed.rest.extend(&mut words);
                }
            }
        }
        parsed.options = Options::take_from(&mut own).map_err(UsageError::new)?;
        parsed.runs_programs = match &*parsed.subcommand.join(" ") {
            "build" | "b" => false,
            "run" | "r" => true,
            "test" | "t" | "bench" | "nextest run" | "nextest r" => {
                !parsed.rest.iter().take_while(|word| *word != "--").any(|word| word == "--no-run")
            }
            "" => {
                bail!(UsageError::new("say which: pathprof cargo build|run|test|bench|nextest run"))
            }
            other => bail!(UsageError(format!(
                "pathprof cargo takes build, run, test, bench or nextest run, but not {other:?}"
            ))),
        };
        Ok(parsed)
    }

    pub fn cargo(&self) -> Command {
        rustc::command("cargo", self.toolchain.as_deref())
    }

    /// `cargo run` gives the program everything from the first bare word that is no option's value.
    fn is_at_programs_arguments(&self) -> Result<bool> {
        if self.subcommand != ["run"] && self.subcommand != ["r"] {
            return Ok(false);
        }
        let last = self.rest.last().map(|word| word.to_string_lossy());
        let Some(option) = last.filter(|word| word.starts_with('-')) else { return Ok(true) };
        let help = self.cargo().args(["run", "--help"]).env("CARGO_TERM_COLOR", "never").output();
        Ok(!awaits_value(
            &option,
            &String::from_utf8_lossy(&help.context("cannot run cargo")?.stdout),
        ))
    }
}

/// Reads lines such as `-p, --package [<SPEC>]  Package with…`.
fn awaits_value(option: &str, help: &str) -> bool {
    let usages = help.lines().filter_map(|line| line.trim_start().split("  ").next());
    let with_values = usages.filter(|usage| usage.starts_with('-') && usage.contains('<'));
    let names: Vec<_> = with_values.flat_map(|usage| usage.split([' ', ','])).collect();
    if option.starts_with("--") {
        return names.contains(&option);
    }
    // In a cluster such as `-rp`, the first letter that takes a value takes the rest of the word.
    let first =
        option.char_indices().skip(1).find(|(_, letter)| names.contains(&&*format!("-{letter}")));
    first.is_some_and(|(at, _)| at + 1 == option.len())
}

#[cfg(test)]
mod tests {
    use pathprof_options::At;

    use super::*;

    fn parse(line: &str) -> Result<Arguments> {
        Arguments::parse(line.split(' ').map(OsString::from).collect())
    }

    #[test]
    fn pathprofs_words_are_taken_from_among_cargos() {
        let parsed =
            parse("--pp-at=source +beta -q test a --target-dir out --pp-dependencies -- --pp-x")
                .unwrap();
        assert_eq!((parsed.options.at, parsed.with_dependencies), (At::Source, true));
        assert_eq!(
            (parsed.toolchain.as_deref(), parsed.target_dir),
            (Some("beta"), Some("out".into()))
        );
        assert_eq!(parsed.rest, ["-q", "a", "--", "--pp-x"]);
    }

    #[test]
    fn the_programs_arguments_start_at_the_first_bare_word() {
        for (before, is_the_programs) in [
            ("in.txt", true),
            ("--release in.txt", true),
            ("-papp in.txt", true),
            ("--bin=app in.txt", true),
            ("--bin app -", true),
            ("--bin app", false),
            ("-rp app", false),
        ] {
            let parsed = parse(&format!("run {before} --target x")).unwrap();
            assert_eq!(parsed.targets.is_empty(), is_the_programs, "{before}");
        }
    }

    #[test]
    fn mistakes_are_usage_errors() {
        for line in
            ["publish", "--release", "build --target", "--pp-colour=red build", "nextest list"]
        {
            assert!(parse(line).is_err_and(|error| error.is::<UsageError>()), "{line}");
        }
    }
}
