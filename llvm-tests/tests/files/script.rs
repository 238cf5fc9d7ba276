//! Reads the directives in a test file's comments, and carries them out in order.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use llvm_tests::oracle::Subject;
use llvm_tests::{Decoded, Run, Sandbox, artefacts};

use crate::expectation;

/// The directives that are not expectations.
const COMMANDS: [&str; 6] = ["RUN", "ORACLE", "EACH", "MIN-LLVM", "REQUIRES", "DECODE"];

#[derive(Clone)]
struct Directive {
    line: usize,
    keyword: String,
    text: String,
}

/// A test file, with one value chosen from each of its `EACH` lines.
#[derive(Clone)]
pub struct Script {
    file: PathBuf,
    directives: Vec<Directive>,
    choices: Vec<(String, String)>,
}

impl Script {
    pub fn variants_of(file: &Path) -> Result<Vec<Self>> {
        let directives = parse(&String::from_utf8_lossy(&fs_err::read(file)?));
        let runs = |it: &Directive| it.keyword == "RUN" || it.keyword == "ORACLE";
        ensure!(directives.iter().any(runs), "the file runs nothing");
        let base = Self { file: file.into(), directives, choices: Vec::new() };
        let mut variants = vec![base.clone()];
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
        Ok(variants)
    }

    /// What tells this variant from the file's others.
    pub fn label(&self) -> String {
        self.choices.iter().map(|(_, value)| format!(" [{value}]")).collect()
    }

    pub fn applies_here(&self) -> bool {
        self.directives.iter().all(|it| match (it.keyword.as_str(), it.text.as_str()) {
            ("MIN-LLVM", version) => artefacts::llvm_version() >= version.parse().unwrap(),
            ("REQUIRES", "root") => fs_err::metadata("/proc/self").unwrap().uid() == 0,
            ("REQUIRES", other) => panic!("{}: unknown requirement {other}", self.file.display()),
            _ => true,
        })
    }

    pub fn run(&self) -> Result<()> {
        let sandbox = Sandbox::new();
        let mut decoded = None;
        for directive in &self.directives {
            let text = self.substitute(&directive.text, &sandbox);
            self.step(&directive.keyword, &text, &sandbox, &mut decoded).with_context(|| {
                format!("{}:{}: {}", self.file.display(), directive.line, directive.keyword)
            })?;
        }
        Ok(())
    }

    fn step(
        &self,
        keyword: &str,
        text: &str,
        sandbox: &Sandbox,
        decoded: &mut Option<Decoded>,
    ) -> Result<()> {
        match keyword {
            "EACH" | "MIN-LLVM" | "REQUIRES" => {}
            "RUN" => {
                *decoded = None;
                let output = sandbox.shell(text).finish()?;
                if !output.status.success() {
                    bail!("{text}\n{}\n{}{}", output.status, output.stdout, output.stderr);
                }
            }
            "ORACLE" => {
                *decoded = None;
                let agreement = self.subject(text).check(sandbox)?;
                ensure!(agreement.path_runs > 0, "no path ran");
            }
            "DECODE" => {
                *decoded = Some(sandbox.try_decode(&text.split_whitespace().collect::<Vec<_>>())?);
            }
            _ => {
                let profile = decoded.take().map_or_else(|| sandbox.try_decode(&[]), Ok)?;
                expectation::check(keyword, text, decoded.insert(profile))?;
            }
        }
        Ok(())
    }

    /// `words` are flags, libraries, instrumentation options and a source, in any order.
    fn subject(&self, words: &str) -> Subject {
        let mut subject = Subject::new(&self.file, &[], "");
        let mut options = Vec::new();
        for word in words.split_whitespace() {
            match word {
                "-shared" => subject.shared = true,
                _ if ["-l", "-L", "-Wl,"].iter().any(|flag| word.starts_with(flag)) => {
                    subject.link.push(word.into());
                }
                _ if word.starts_with('-') => subject.flags.push(word.into()),
                _ if word.contains('=') => options.push(word),
                _ => subject.sources = vec![word.into()],
            }
        }
        Subject { options: options.join(";"), ..subject }
    }

    /// Replaces each `%name`. A name that is not known stays, so `%p` and `%d` need no escape.
    fn substitute(&self, text: &str, sandbox: &Sandbox) -> String {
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
