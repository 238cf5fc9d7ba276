//! Globs over functions and files.

use globset::{GlobBuilder, GlobMatcher};
use pathprof_profile::names::{demangle, demangle_briefly};

use crate::Error;

pub(crate) fn compile(pattern: &str) -> Result<GlobMatcher, Error> {
    let glob = GlobBuilder::new(pattern).backslash_escape(true).allow_unclosed_class(true).build();
    let glob = glob.map_err(|cause| Error::BadGlob { pattern: pattern.into(), cause })?;
    Ok(glob.compile_matcher())
}

/// Matches a function by its symbol, or by its demangled name with or without parameters.
#[derive(Clone, Debug)]
pub struct FunctionPattern(GlobMatcher);

impl FunctionPattern {
    pub fn new(pattern: &str) -> Result<Self, Error> {
        compile(pattern).map(Self)
    }

    pub fn matches(&self, symbol: &[u8]) -> bool {
        // A name pasted from a report may hold brackets and braces that are not meant as a glob.
        let fits = |name: &str| self.0.is_match(name) || self.0.glob().glob() == name;
        fits(&String::from_utf8_lossy(symbol))
            || fits(&demangle(symbol))
            || fits(&demangle_briefly(symbol))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_takes_any_spelling() {
        for pattern in ["_Z5scorePii", "score", "score(int*, int)", "sc*"] {
            assert!(FunctionPattern::new(pattern).unwrap().matches(b"_Z5scorePii"), "{pattern}");
        }
        assert!(!FunctionPattern::new("core").unwrap().matches(b"_Z5scorePii"));
        assert!(FunctionPattern::new("A::operator[]").unwrap().matches(b"_ZN1AixEi"));
    }
}
