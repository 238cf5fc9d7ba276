//! The instrumentation options: one set of keys, whether they come from a wrapper's flags, a pass
//! pipeline or the environment.
#![forbid(unsafe_code)]

mod filter;
pub mod pattern;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

pub use filter::Filter;
use filter::Verdict;
pub use pathprof_profile::map::{At, Mode};

pub const VARIABLE: &str = "PATHPROF_OPTIONS";
/// Set by a wrapper for an LTO compile: instrument nothing yet, and keep these options for the link.
pub const DEFER_VARIABLE: &str = "PATHPROF_DEFER";
pub const KEYS: [&str; 7] = ["at", "mode", "include", "exclude", "filter-file", "save-ir", "link"];

/// What position-independent code will be linked into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    Any,
    /// Allows a faster way to the counters, which a shared library cannot use.
    Executable,
}

#[derive(Clone, Debug)]
pub struct Options {
    pub at: At,
    pub mode: Mode,
    pub link: Link,
    pub filter: Filter,
    pub save_ir: Option<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("unknown option {0:?}; the options are {keys}", keys = KEYS.join(", "))]
    UnknownKey(String),
    #[error("option {0:?} needs a value, as KEY=VALUE")]
    NoValue(String),
    #[error("{key} cannot be {value:?}; it can be {allowed}")]
    BadValue { key: String, value: String, allowed: String },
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
}

impl Default for Options {
    fn default() -> Self {
        Self {
            at: At::Optimized,
            mode: Mode::COUNT,
            link: Link::Any,
            filter: Filter::default(),
            save_ir: None,
        }
    }
}

impl Options {
    /// Applies `KEY=VALUE;…`. A later value replaces an earlier one, and rules add up.
    pub fn apply(&mut self, list: &OsStr) -> Result<(), Error> {
        for item in list.as_bytes().split(|&byte| byte == b';').map(<[u8]>::trim_ascii) {
            if !item.is_empty() {
                let mut parts = item.splitn(2, |&byte| byte == b'=');
                let key = String::from_utf8_lossy(parts.next().unwrap_or_default());
                self.set(&key, OsStr::from_bytes(parts.next().unwrap_or_default()))?;
            }
        }
        Ok(())
    }

    pub fn set(&mut self, key: &str, value: &OsStr) -> Result<(), Error> {
        let text = value.to_string_lossy();
        match key {
            _ if value.is_empty() && KEYS.contains(&key) => return Err(Error::NoValue(key.into())),
            "at" => {
                let choices = [("optimized", At::Optimized), ("source", At::Source)];
                self.at = choose(key, &text, &choices)?;
            }
            "mode" => {
                let choices =
                    [("count", Mode::COUNT), ("trace", Mode::TRACE), ("sample", Mode::SAMPLE)];
                self.mode = choose(key, &text, &choices)?;
            }
            "link" => {
                let choices = [("any", Link::Any), ("executable", Link::Executable)];
                self.link = choose(key, &text, &choices)?;
            }
            "include" => self.filter.add(Verdict::Include, &text)?,
            "exclude" => self.filter.add(Verdict::Exclude, &text)?,
            "filter-file" => self.filter.add_file(value.as_ref())?,
            "save-ir" => self.save_ir = Some(value.into()),
            _ => return Err(Error::UnknownKey(key.into())),
        }
        Ok(())
    }
}

fn choose<T: Copy>(key: &str, value: &str, choices: &[(&str, T)]) -> Result<T, Error> {
    choices.iter().find(|choice| choice.0 == value).map(|choice| choice.1).ok_or_else(|| {
        let names: Vec<&str> = choices.iter().map(|choice| choice.0).collect();
        Error::BadValue { key: key.into(), value: value.into(), allowed: names.join(" or ") }
    })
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
    fn errors_say_what_is_allowed() {
        assert!(parse("colour=red").unwrap_err().contains("at, mode, include, exclude"));
        assert!(parse("at=late").unwrap_err().contains("optimized or source"));
        assert!(parse("at").unwrap_err().contains("needs a value"));
        assert!(parse("include=main").unwrap_err().contains("src: or fun:"));
    }
}
