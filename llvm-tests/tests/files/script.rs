//! Reads the directives in a test file's comments.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use llvm_tests::oracle::Subject;
use llvm_tests::{Mode, Sandbox, artefacts};

use crate::expectation;

/// The directives that are not expectations.
const COMMANDS: [&str; 8] =
    ["RUN", "ORACLE", "EACH", "MODES", "XFAIL", "MIN-LLVM", "REQUIRES", "DECODE"];

/// Sampling with contexts is left to the random programs.
const MODES: [Mode; 4] = [Mode::Count, Mode::Sample, Mode::Trace, Mode::Context];

#[derive(Clone)]
pub struct Directive {
    pub line: usize,
    pub keyword: String,
    pub text: String,
}

/// A test file, with a mode and one value from each of its `EACH` lines.
#[derive(Clone)]
pub struct Script {
    pub file: PathBuf,
    pub directives: Vec<Directive>,
    /// `None` for a file that sets its own options, and so runs once.
    pub mode: Option<Mode>,
    choices: Vec<(String, String)>,
}

impl Script {
    pub fn variants_of(file: &Path, in_each_mode: bool) -> Result<Vec<Self>> {
        let directives = parse(&String::from_utf8_lossy(&fs_err::read(file)?));
        let runs = |it: &Directive| it.keyword == "RUN" || it.keyword == "ORACLE";
        ensure!(directives.iter().any(runs), "the file runs nothing");
        let base = Self { file: file.into(), directives, mode: None, choices: Vec::new() };
        let mut variants = vec![base.clone()];
        let sets_mode = |it: &Directive| {
            it.keyword != "XFAIL"
                && ["mode=", "context=", "for="].iter().any(|key| it.text.contains(key))
        };
        if in_each_mode && !base.directives.iter().any(sets_mode) {
            let mut listed = base.directives.iter().filter(|it| it.keyword == "MODES");
            listed.try_for_each(|it| {
                it.text.split(' ').try_for_each(|it| it.parse::<Mode>().map(drop))
            })?;
            variants = MODES.map(|mode| base.in_mode(mode)).into();
            variants.retain(|script| script.directives.iter().any(runs));
        }
        for each in base.directives.iter().filter(|it| it.keyword == "EACH") {
            let (name, values) = each.text.split_once('=').context("EACH: %NAME = A | B")?;
            let choose = |script: &Self, value: &str| {
                let mut script = script.clone();
                script.choices.push((name.trim().into(), value.trim().into()));
                script
            };
            variants = variants
                .iter()
                .flat_map(|script| values.split('|').map(|value| choose(script, value)))
                .collect();
        }
        variants.retain(|it| !(it.mode.is_some_and(Mode::has_contexts) && it.is_at_source()));
        Ok(variants)
    }

    /// Contexts need `at=optimized`.
    fn is_at_source(&self) -> bool {
        let chosen = |text: &str| {
            self.choices
                .iter()
                .fold(text.to_owned(), |text, (name, value)| text.replace(name, value))
        };
        self.directives
            .iter()
            .any(|it| it.keyword != "EACH" && chosen(&it.text).contains("at=source"))
    }

    /// The script up to the first `MODES` line that does not list the mode. Contexts are counted.
    fn in_mode(&self, mode: Mode) -> Self {
        let applies =
            |it: &&Directive| it.keyword != "MODES" || it.text.contains(&mode.base().to_string());
        let directives = self.directives.iter().take_while(applies).cloned().collect();
        Self { mode: Some(mode), directives, ..self.clone() }
    }

    /// What tells this variant from the file's others.
    pub fn label(&self) -> String {
        let mode = self.mode.map(|mode| format!("mode={mode}"));
        let values = self.choices.iter().map(|(_, value)| value).chain(&mode);
        values.map(|value| format!(" [{value}]")).collect()
    }

    pub fn applies_here(&self) -> bool {
        self.directives.iter().all(|it| match (it.keyword.as_str(), it.text.as_str()) {
            ("MIN-LLVM", version) => artefacts::llvm_version() >= version.parse().unwrap(),
            ("REQUIRES", "root") => fs_err::metadata("/proc/self").unwrap().uid() == 0,
            ("REQUIRES", other) => panic!("{}: unknown requirement {other}", self.file.display()),
            _ => true,
        })
    }

    /// Whether an `XFAIL` line names this variant.
    pub fn is_known_fault(&self) -> bool {
        let label = self.label();
        let mut lines = self.directives.iter().filter(|it| it.keyword == "XFAIL");
        lines.any(|it| it.text.split(' ').all(|part| label.contains(part)))
    }

    /// `words` are flags, libraries, instrumentation options and a source, in any order.
    pub fn subject(&self, words: &str) -> Result<Subject> {
        let mut subject = Subject::new(&self.file, &[], "");
        subject.mode = self.mode.unwrap_or(Mode::Count);
        let mut options = Vec::new();
        for word in words.split_whitespace() {
            match word {
                "-shared" => subject.shared = true,
                _ if ["-l", "-L", "-Wl,"].iter().any(|flag| word.starts_with(flag)) => {
                    subject.link.push(word.into());
                }
                _ if word.starts_with('-') => subject.flags.push(word.into()),
                _ if word.starts_with("mode=") => subject.mode = word["mode=".len()..].parse()?,
                _ if word.contains('=') => options.push(word),
                _ => subject.sources = vec![word.into()],
            }
        }
        Ok(Subject { options: options.join(";"), ..subject })
    }

    /// Replaces each `%name`. A name that is not known stays, so `%p` and `%d` need no escape.
    pub fn substitute(&self, text: &str, sandbox: &Sandbox) -> String {
        let mut result = String::new();
        let mut rest = text;
        while let Some(at) = rest.find('%') {
            result += &rest[..at];
            let name = &rest[at + 1..];
            let length = name.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(name.len());
            let (word, after) = rest[at..].split_at(1 + length);
            result += &self.value_of(word, sandbox).unwrap_or_else(|| word.into());
            rest = after;
        }
        result + rest
    }

    fn value_of(&self, word: &str, sandbox: &Sandbox) -> Option<String> {
        if let Some((_, value)) = self.choices.iter().find(|(name, _)| name == word) {
            return Some(value.clone());
        }
        let quoted = |path: &Path| format!("'{}'", path.to_string_lossy().replace('\'', r"'\''"));
        Some(match word {
            "%s" => quoted(&self.file),
            "%S" => quoted(self.file.parent()?),
            "%t" => quoted(&sandbox.path("t")),
            "%plugin" => r#""$PLUGIN""#.into(),
            "%runtime" => r#""$RUNTIME""#.into(),
            "%opt" => r#"opt -load-pass-plugin "$PLUGIN""#.into(),
            "%cc" => r#"clang -fpass-plugin="$PLUGIN""#.into(),
            "%cxx" => r#"clang++ -fpass-plugin="$PLUGIN""#.into(),
            "%inputs" => quoted(&artefacts::repository().join("llvm-tests/programs/Inputs")),
            "%llvm" => artefacts::llvm_version().to_string(),
            _ => return None,
        })
    }
}

/// A directive is a comment that begins `KEYWORD:`. One that ends in `\` goes on in the next.
fn parse(source: &str) -> Vec<Directive> {
    let mut directives: Vec<Directive> = Vec::new();
    for (index, line) in source.lines().enumerate() {
        let comment = ["//", ";", "#"].iter().find_map(|mark| line.trim_start().strip_prefix(mark));
        let Some((keyword, text)) = comment.and_then(|it| it.split_once(':')) else { continue };
        let (keyword, text) = (keyword.trim(), text.trim());
        if !COMMANDS.contains(&keyword) && !expectation::KEYWORDS.contains(&keyword) {
            continue;
        }
        match directives.last_mut() {
            Some(last) if last.text.ends_with('\\') => {
                last.text.pop();
                last.text += text;
            }
            _ => {
                let (keyword, text) = (keyword.into(), text.into());
                directives.push(Directive { line: index + 1, keyword, text });
            }
        }
    }
    directives
}
