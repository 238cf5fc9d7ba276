//! Symbols as people write them, and patterns over them.

use globset::{GlobBuilder, GlobMatcher};

use crate::Error;

/// The source's name for a symbol. Rust names lose their hash.
pub fn demangle(symbol: &[u8]) -> String {
    demangle_with(symbol, &cpp_demangle::DemangleOptions::new())
}

/// The same, without C++'s parameters and return type.
pub fn demangle_briefly(symbol: &[u8]) -> String {
    demangle_with(symbol, &cpp_demangle::DemangleOptions::new().no_params().no_return_type())
}

fn demangle_with(symbol: &[u8], options: &cpp_demangle::DemangleOptions) -> String {
    let symbol = String::from_utf8_lossy(symbol);
    // The compiler adds these suffixes only to keep local symbols apart.
    let plain = [".llvm.", ".__uniq."]
        .iter()
        .fold(&*symbol, |name, suffix| name.split_once(suffix).map_or(name, |parts| parts.0));
    if is_rust(plain.as_bytes()) {
        return format!("{:#}", rustc_demangle::demangle(plain));
    }
    // Without the prefix check, the C function `f` would be read as the type `float`.
    let parsed = plain.starts_with("_Z").then(|| cpp_demangle::Symbol::new(plain).ok()).flatten();
    parsed.and_then(|parsed| parsed.demangle(options).ok()).unwrap_or_else(|| plain.into())
}

/// Whether rustc made this symbol. Its older mangling is C++'s with a hash at the end.
pub fn is_rust(symbol: &[u8]) -> bool {
    let parsed = str::from_utf8(symbol).ok().and_then(|s| rustc_demangle::try_demangle(s).ok());
    parsed.is_some_and(|name| symbol.starts_with(b"_R") || name.to_string() != format!("{name:#}"))
}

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
    fn demangles_each_language() {
        assert_eq!(demangle(b"f"), "f");
        assert_eq!(demangle(b"_Z5scorePii"), "score(int*, int)");
        assert_eq!(demangle(b"_ZL4stepi.__uniq.123.llvm.45"), "step(int)");
        assert_eq!(demangle(b"_ZN4demo4main17h0123456789abcdefE"), "demo::main");
    }

    #[test]
    fn a_pattern_takes_any_spelling() {
        for pattern in ["_Z5scorePii", "score", "score(int*, int)", "sc*"] {
            assert!(FunctionPattern::new(pattern).unwrap().matches(b"_Z5scorePii"), "{pattern}");
        }
        assert!(!FunctionPattern::new("core").unwrap().matches(b"_Z5scorePii"));
        assert!(FunctionPattern::new("A::operator[]").unwrap().matches(b"_ZN1AixEi"));
    }
}
