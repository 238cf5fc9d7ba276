//! The instrumentation options, with their one parser and printer. The keys are the same whether
//! they come from a wrapper's flags, a pass pipeline or the environment.
#![forbid(unsafe_code)]

mod filter;
mod keys;
pub mod pattern;

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

pub use filter::Filter;
use keys::{KEYS, Key, Kind, Value};
pub use pathprof_profile::map::{At, Mode};

pub const VARIABLE: &str = "PATHPROF_OPTIONS";
/// Set by a wrapper for an LTO compile: instrument nothing yet, and keep these options for the link.
pub const DEFER_VARIABLE: &str = "PATHPROF_DEFER";
/// What the plugin adds to the `.comment` section of every module that it sees.
pub const SIGNATURE: &str = "pathprof";
const FLAG: &str = "--pp-";

/// What position-independent code will be linked into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    Any,
    /// Allows a faster way to the counters, which a shared library cannot use.
    Executable,
}

/// What the profile is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Job {
    Time,
    Coverage,
    Pgo,
}

#[derive(Clone, Debug)]
pub struct Options {
    pub job: Option<Job>,
    pub at: At,
    pub mode: Mode,
    has_contexts: bool,
    pub link: Link,
    pub filter: Filter,
    pub save_ir: Option<PathBuf>,
    /// A profile to optimise with, in place of instrumenting.
    pub use_profile: Option<PathBuf>,
    /// Every key and value so far, in order.
    items: Vec<(&'static Key, OsString)>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("unknown option {0:?}; the options are {keys}", keys = KEYS.iter().map(|key| key.name).collect::<Vec<_>>().join(", "))]
    UnknownKey(String),
    #[error("option {0:?} needs a value, as KEY=VALUE")]
    NoValue(String),
    #[error("{key} cannot be {value:?}; it can be {allowed}")]
    BadValue { key: &'static str, value: String, allowed: String },
    #[error("the rule {0:?} must start with src: or fun:, or to exclude, wholly:")]
    BadRule(String),
    #[error("the pattern {pattern:?} is not valid: {}", cause.kind())]
    BadGlob { pattern: String, cause: globset::Error },
    #[error("cannot read the filter file {file:?}: {cause}")]
    Unreadable { file: PathBuf, cause: std::io::Error },
    #[error("the filter file {file:?} is not UTF-8 or UTF-16 text")]
    NotText { file: PathBuf },
    #[error("{file:?}, line {line}: {cause}")]
    InFile { file: PathBuf, line: usize, cause: Box<Error> },
    #[error("{0:?} is not a rule; write include=RULE or exclude=RULE")]
    BadLine(String),
    #[error("{0} cannot hold a semicolon, as {1:?} does; give each --pp-KEY=VALUE on its own")]
    Semicolon(String, OsString),
    #[error("context=on cannot be used with {0}")]
    NoContexts(&'static str),
    #[error("in {VARIABLE}: {0}")]
    InVariable(Box<Error>),
}

impl Default for Options {
    fn default() -> Self {
        Self {
            job: None,
            at: At::Optimized,
            mode: Mode::COUNT,
            has_contexts: false,
            link: Link::Any,
            filter: Filter::default(),
            save_ir: None,
            use_profile: None,
            items: Vec::new(),
        }
    }
}

impl Options {
    /// Applies `KEY=VALUE;…`. A later value replaces an earlier one, and rules add up.
    pub fn apply(&mut self, list: &OsStr) -> Result<(), Error> {
        items(list).map(split).try_for_each(|(key, value)| self.set(&key, value))
    }

    pub fn set(&mut self, key: &str, value: impl AsRef<OsStr>) -> Result<(), Error> {
        let (row, text) = (row(key).ok_or_else(|| Error::UnknownKey(key.into()))?, value.as_ref());
        if text.is_empty() {
            return Err(Error::NoValue(key.into()));
        }
        (row.set)(self, Value { key: row.name, text })?;
        self.items.push((row, text.into()));
        Ok(())
    }

    /// Whether functions that nothing calls are to have path maps too.
    pub fn keeps_unused(&self) -> bool {
        self.job == Some(Job::Coverage) && self.at == At::Source
    }

    /// Leaves out the functions whose code is all from `folder`, and those with no line tables.
    pub fn exclude_folder(&mut self, folder: &Path) -> Result<(), Error> {
        let glob = globset::escape(folder.to_string_lossy().trim_end_matches('/'));
        self.set("exclude", format!("wholly:{}/*", glob.replace([';', '\\'], "?")))
    }

    /// Whether this is either build of profile-guided optimisation. Both act early in the optimiser,
    /// and so in the compile even under LTO.
    pub fn is_pgo(&self) -> bool {
        self.job == Some(Job::Pgo) || self.use_profile.is_some()
    }

    /// What `mode` and `context` together ask to record.
    pub fn recorded_mode(&self) -> Result<Mode, Error> {
        match self.has_contexts {
            false => Ok(self.mode),
            true if self.mode.traces() => {
                Err(Error::NoContexts("mode=trace: a trace already has them"))
            }
            true if self.at == At::Source => Err(Error::NoContexts(
                "at=source: contexts follow the calls that remain after inlining",
            )),
            true => Ok(self.mode.with_contexts()),
        }
    }

    /// A wrapper's options: the variable's, then each `--pp-KEY=VALUE`, which it removes from `words`.
    pub fn take_from(words: &mut Vec<OsString>) -> Result<Self, Error> {
        let mut options = Self::default();
        for item in items(&std::env::var_os(VARIABLE).unwrap_or_default()) {
            options.set_for_child(item).map_err(|error| Error::InVariable(error.into()))?;
        }
        for word in words.extract_if(.., |word| Self::is_flag(word)) {
            options.set_for_child(&word.as_bytes()[FLAG.len()..])?;
        }
        Ok(options)
    }

    pub fn is_flag(word: &OsStr) -> bool {
        word.as_bytes().starts_with(FLAG.as_bytes())
    }

    /// The value has to survive being printed in a list, and read in another directory.
    fn set_for_child(&mut self, item: &[u8]) -> Result<(), Error> {
        let (key, value) = split(item);
        let is_path = row(&key).is_some_and(|row| row.kind != Kind::Text);
        let absolute = is_path.then(|| std::path::absolute(value).ok()).flatten();
        let value = absolute.as_ref().map_or(value, |path| path.as_os_str());
        if value.as_bytes().contains(&b';') {
            return Err(Error::Semicolon(key, value.into()));
        }
        self.set(&key, value)
    }

    /// The list that [`Self::apply`] turns into these options.
    pub fn to_list(&self) -> OsString {
        self.print(|_| true)
    }

    /// The part of that list which an LTO compile leaves to its link.
    pub fn deferred(&self) -> OsString {
        self.print(|key| key.is_deferred)
    }

    fn print(&self, is_wanted: fn(&Key) -> bool) -> OsString {
        let items = self.items.iter().filter(|(key, _)| is_wanted(key));
        let items = items.map(|(key, value)| [key.name.as_ref(), &**value].join(OsStr::new("=")));
        items.collect::<Vec<_>>().join(OsStr::new(";"))
    }

    /// The files whose contents decide what the compiler makes, and so belong in a cache's key.
    pub fn input_files(&self) -> impl Iterator<Item = &Path> {
        self.items.iter().filter(|(key, _)| key.kind == Kind::Input).map(|item| item.1.as_ref())
    }
}

fn row(name: &str) -> Option<&'static Key> {
    KEYS.iter().find(|key| key.name == name)
}

fn items(list: &OsStr) -> impl Iterator<Item = &[u8]> {
    let items = list.as_bytes().split(|&byte| byte == b';').map(<[u8]>::trim_ascii);
    items.filter(|item| !item.is_empty())
}

fn split(item: &[u8]) -> (String, &OsStr) {
    let mut parts = item.splitn(2, |&byte| byte == b'=');
    let key = String::from_utf8_lossy(parts.next().unwrap_or_default());
    (key.into(), OsStr::from_bytes(parts.next().unwrap_or_default()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(list: &str) -> Result<Options, String> {
        let mut options = Options::default();
        options.apply(list.as_ref()).map_err(|error| error.to_string())?;
        Ok(options)
    }

    #[test]
    fn later_values_win() {
        let options = parse("at=source; mode=trace;;mode=sample;save-ir=a=b").unwrap();
        assert_eq!((options.at, options.mode), (At::Source, Mode::SAMPLE));
        assert_eq!(options.save_ir.unwrap(), PathBuf::from("a=b"));
    }

    #[test]
    fn a_printed_list_parses_alike_and_the_link_gets_all_but_what_the_compile_used() {
        let list = "at=optimized;mode=trace;exclude=fun:a=b;save-ir=ir;link=executable";
        assert_eq!(parse(list).unwrap().to_list(), list);
        assert_eq!(parse(list).unwrap().deferred(), "at=optimized;mode=trace;save-ir=ir");
    }

    #[test]
    fn a_wrapper_takes_its_flags_and_makes_paths_absolute() {
        let mut words = ["-c", "--pp-save-ir=ir", "a.c"].map(OsString::from).to_vec();
        let options = Options::take_from(&mut words).unwrap();
        assert_eq!(words, ["-c", "a.c"]);
        assert_eq!(options.save_ir.unwrap(), std::env::current_dir().unwrap().join("ir"));
        let joined = Options::take_from(&mut vec!["--pp-at=source;mode=trace".into()]);
        assert!(matches!(joined, Err(Error::Semicolon(..))));
    }

    #[test]
    fn a_key_wins_over_the_job_in_either_order() {
        assert!(parse("for=coverage").unwrap().keeps_unused());
        for list in ["for=coverage;at=optimized", "at=optimized;for=coverage"] {
            let options = parse(list).unwrap();
            assert_eq!((options.at, options.keeps_unused()), (At::Optimized, false));
            assert_eq!(options.deferred(), list);
        }
    }

    #[test]
    fn errors_say_what_is_allowed() {
        assert!(parse("colour=red").unwrap_err().contains("at, mode, include, exclude"));
        assert!(parse("at=late").unwrap_err().contains("optimized or source"));
        assert!(parse("at").unwrap_err().contains("needs a value"));
        assert!(parse("include=main").unwrap_err().contains("src: or fun:"));
    }
}
