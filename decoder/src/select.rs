//! `--function`: which functions a command looks at.

use globset::{Glob, GlobMatcher};

use crate::model::{Function, Program};
use crate::short_name::short_name;
use crate::{demangle, output, text};

#[derive(clap::Args, Clone, Debug, Default)]
pub struct FunctionFilter {
    /// Only the functions whose name, symbol or key matches; may be repeated
    #[arg(long = "function", value_name = "GLOB", value_parser = Pattern::parse)]
    patterns: Vec<Pattern>,
}

#[derive(Clone, Debug)]
struct Pattern {
    text: String,
    /// `None` for a name such as `operator[]`, which is no glob but can still match as it is.
    glob: Option<GlobMatcher>,
}

impl Pattern {
    fn new(text: &str) -> Self {
        // Compiling panics on a glob that is too large for the regex engine.
        let glob = Glob::new(text).ok().filter(|_| text.len() <= 4096);
        Self { text: text.to_owned(), glob: glob.map(|glob| glob.compile_matcher()) }
    }

    fn parse(text: &str) -> Result<Self, std::convert::Infallible> {
        Ok(Self::new(text))
    }

    fn matches(&self, name: &str) -> bool {
        self.text == name || self.glob.as_ref().is_some_and(|glob| glob.is_match(name))
    }

    fn matches_function(&self, function: &Function) -> bool {
        self.matches(&function.name)
            || self.matches(&text::from_bytes(function.symbol()))
            || self.text == function.key()
            || self.matches(&short_name(&function.name))
            || demangle::without_parameters(function.symbol()).is_some_and(|n| self.matches(&n))
    }
}

impl FunctionFilter {
    pub fn new(pattern: &str) -> Self {
        Self { patterns: vec![Pattern::new(pattern)] }
    }

    /// Whether the user gave no pattern, so that every function matches.
    pub fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }

    /// A C++ function matches with or without its parameters.
    pub fn matches(&self, function: &Function) -> bool {
        self.is_empty() || self.patterns.iter().any(|pattern| pattern.matches_function(function))
    }

    /// Drops the functions that do not match, and warns of each pattern that matches none.
    pub fn apply(&self, program: &mut Program) {
        self.warn_of_unmatched(&[program]);
        self.retain(program);
    }

    /// [`Self::apply`] without the warning.
    pub fn retain(&self, program: &mut Program) {
        program.functions.retain(|function| self.matches(function));
        program.skipped.retain(|skipped| {
            let name = demangle::demangle(skipped.symbol.as_bytes());
            self.is_empty()
                || self.patterns.iter().any(|p| p.matches(&skipped.symbol) || p.matches(&name))
        });
    }

    pub fn warn_of_unmatched(&self, programs: &[&Program]) {
        for pattern in &self.patterns {
            let mut functions = programs.iter().flat_map(|program| &program.functions);
            if !functions.any(|function| pattern.matches_function(function)) {
                output::warn(format_args!(
                    "no function matches '{}'; if it was inlined, its paths are in its callers \
                     (`pathprof decode --all` lists every function)",
                    pattern.text
                ));
            }
        }
    }
}

/// `--path`: a number, or `FUNCTION#NUMBER` as reports write it.
#[derive(Clone, Debug)]
pub struct PathId {
    pub function: FunctionFilter,
    pub number: u64,
}

impl PathId {
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let (function, number) = match text.rsplit_once('#') {
            Some(("", number)) => (FunctionFilter::default(), number),
            Some((function, number)) => (FunctionFilter::new(function), number),
            None => (FunctionFilter::default(), text),
        };
        let number = number.parse().map_err(|_| "expected a path number such as 7, or score#7")?;
        Ok(Self { function, number })
    }
}
