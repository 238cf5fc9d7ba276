//! `--function`: which functions a command looks at.

use pathprof_options::pattern::FunctionPattern;

use crate::output;
use pathprof_profile::program::{Function, Program};
use pathprof_profile::short_name::short_name;

#[derive(clap::Args, Clone, Debug, Default)]
pub struct FunctionFilter {
    /// Only the functions whose name, symbol or key matches; may be repeated
    #[arg(long = "function", value_name = "GLOB")]
    patterns: Vec<Pattern>,
}

#[derive(Clone, Debug)]
struct Pattern {
    text: String,
    /// `None` for text that is no glob, which can still be a function's exact name.
    glob: Option<FunctionPattern>,
}

impl From<&str> for Pattern {
    fn from(text: &str) -> Self {
        Self { text: text.to_owned(), glob: FunctionPattern::new(text).ok() }
    }
}

impl Pattern {
    fn matches_symbol(&self, symbol: &[u8]) -> bool {
        self.glob.as_ref().is_some_and(|glob| glob.matches(symbol))
    }

    fn matches_function(&self, function: &Function) -> bool {
        self.text == function.name
            || self.text == function.key()
            || self.matches_symbol(short_name(&function.name).as_bytes())
            || self.matches_symbol(function.symbol())
    }
}

impl FunctionFilter {
    pub fn new(pattern: &str) -> Self {
        Self { patterns: vec![pattern.into()] }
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
            let symbol = skipped.symbol.as_bytes();
            self.is_empty() || self.patterns.iter().any(|p| p.matches_symbol(symbol))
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
