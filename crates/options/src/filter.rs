//! Chooses the functions to instrument.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use globset::GlobMatcher;

use crate::Error;
use crate::pattern::{FunctionPattern, compile};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Include,
    Exclude,
}

#[derive(Clone, Debug)]
enum Pattern {
    Source(GlobMatcher),
    Function(FunctionPattern),
}

#[derive(Clone, Debug, Default)]
pub struct Filter {
    rules: Vec<(Verdict, Pattern)>,
    /// From `exclude=wholly:GLOB`.
    foreign: Vec<GlobMatcher>,
}

impl Filter {
    pub(crate) fn add(&mut self, verdict: Verdict, rule: &OsStr) -> Result<(), Error> {
        let rule = rule.to_string_lossy();
        let of_files = |glob: &str| compile(glob.trim_start().trim_start_matches("./"));
        let pattern = match rule.split_once(':') {
            Some(("wholly", glob)) if verdict == Verdict::Exclude => {
                self.foreign.push(of_files(glob)?);
                return Ok(());
            }
            Some(("src", glob)) => Pattern::Source(of_files(glob)?),
            Some(("fun", glob)) => Pattern::Function(FunctionPattern::new(glob.trim_start())?),
            _ => return Err(Error::BadRule(rule.into())),
        };
        self.rules.push((verdict, pattern));
        Ok(())
    }

    pub(crate) fn add_file(&mut self, file: &Path) -> Result<(), Error> {
        let bytes =
            std::fs::read(file).map_err(|cause| Error::Unreadable { file: file.into(), cause })?;
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        if is_malformed {
            return Err(Error::NotText { file: file.into() });
        }
        for (index, line) in text.lines().enumerate() {
            for part in line.split('\r') {
                self.add_line(part.trim()).map_err(|cause| Error::InFile {
                    file: file.into(),
                    line: index + 1,
                    cause: Box::new(cause),
                })?;
            }
        }
        Ok(())
    }

    fn add_line(&mut self, line: &str) -> Result<(), Error> {
        match line.split_once('=').map(|(key, rule)| (key.trim_end(), rule.trim_start())) {
            _ if line.is_empty() || line.starts_with('#') => Ok(()),
            Some(("include", rule)) => self.add(Verdict::Include, rule.as_ref()),
            Some(("exclude", rule)) => self.add(Verdict::Exclude, rule.as_ref()),
            _ => Err(Error::BadLine(line.into())),
        }
    }

    /// Whether to instrument a function, given its symbol and the absolute path of its file.
    pub fn selects(&self, symbol: &[u8], file: &Path) -> bool {
        let of = |verdict| self.rules.iter().filter(move |rule| rule.0 == verdict);
        let matches = |rule: &(Verdict, Pattern)| match &rule.1 {
            Pattern::Function(pattern) => pattern.matches(symbol),
            Pattern::Source(glob) => tails(file).any(|tail| glob.is_match(tail)),
        };
        (of(Verdict::Include).next().is_none() || of(Verdict::Include).any(matches))
            && !of(Verdict::Exclude).any(matches)
    }

    /// Whether `wholly:` rules exclude a function whose code, inlined or not, is from `files`.
    pub fn is_wholly_foreign(&self, mut files: impl Iterator<Item = PathBuf>) -> bool {
        let is_foreign = |file: PathBuf| {
            tails(&file).any(|tail| self.foreign.iter().any(|glob| glob.is_match(tail)))
        };
        !self.foreign.is_empty() && files.all(is_foreign)
    }
}

/// The path, then the path without each leading folder, so that a relative glob can match.
fn tails(path: &Path) -> impl Iterator<Item = &Path> {
    path.ancestors().filter_map(move |folder| path.strip_prefix(folder).ok()).chain([path])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn from_file(bytes: &[u8]) -> Result<Filter, Error> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        let mut filter = Filter::default();
        filter.add_file(file.path()).map(|()| filter)
    }

    #[test]
    fn exclude_wins_and_relative_globs_match() {
        let rules = "\u{feff}# lexer\r\ninclude=src:lex/*.c\r\n\r\n exclude = fun:skip_*\r\n";
        let filter = from_file(rules.as_bytes()).unwrap();
        assert!(filter.selects(b"next", "/p/lex/scan.c".as_ref()));
        assert!(!filter.selects(b"skip_space", "/p/lex/scan.c".as_ref()));
        assert!(!filter.selects(b"next", "/p/flex/scan.c".as_ref()));
    }

    #[test]
    fn one_file_of_the_users_keeps_a_function_from_being_foreign() {
        let filter = from_file(b"exclude=wholly:/rustc/*\nexclude=wholly:vendor/*").unwrap();
        let is_foreign = |files: &[&str]| filter.is_wholly_foreign(files.iter().map(PathBuf::from));
        assert!(is_foreign(&["/rustc/1/vec.rs", "/p/vendor/a/lib.rs"]));
        assert!(!is_foreign(&["/rustc/1/vec.rs", "/p/src/main.rs"]));
    }

    #[test]
    fn a_bad_line_is_named() {
        let error = from_file(b"include=fun:a\nfun:b\n").unwrap_err().to_string();
        assert!(error.contains("line 2") && error.contains("include=RULE"), "{error}");
    }
}
