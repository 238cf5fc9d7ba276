//! Reads the directives in a test file's comments, and carries them out in order.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use llvm_tests::oracle::Subject;
use llvm_tests::{Decoded, Run, Sandbox, artefacts};

use crate::expectation;

/// The directives that are not expectations.
const COMMANDS: [&str; 5] = ["RUN", "ORACLE", "EACH", "MIN-LLVM", "DECODE"];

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

    pub fn suits_llvm_under_test(&self) -> bool {
        let mut minimums = self.directives.iter().filter(|it| it.keyword == "MIN-LLVM");
        minimums.all(|it| artefacts::llvm_version() >= it.text.parse().expect("MIN-LLVM: NUMBER"))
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
            "EACH" | "MIN-LLVM" => {}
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

    /// `words` are compiler flags, libraries and instrumentation options, in any order.
    fn subject(&self, words: &str) -> Subject {
        let (flags, options): (Vec<_>, Vec<_>) =
            words.split_whitespace().partition(|word| word.starts_with('-'));
        let (link, flags): (Vec<_>, Vec<_>) = flags.iter().partition(|it| it.starts_with("-l"));
        let link = link.into_iter().map(Into::into).collect();
        Subject { link, ..Subject::new(&self.file, &flags, &options.join(";")) }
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
