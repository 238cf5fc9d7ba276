//! Turns Rust and C++ symbols into the names that people wrote.

use std::fmt::{self, Write};

use crate::text;

/// A short symbol can expand without bound, so a longer name than this stays mangled.
const LONGEST_NAME: usize = 1 << 16;

/// The readable name of a symbol. A Rust name has no hash, and a C name is unchanged.
pub fn demangle(symbol: &[u8]) -> String {
    let symbol = text::from_bytes(symbol);
    let stem = without_unique_suffixes(&symbol);
    rust(&stem).or_else(|| cpp(&stem, Default::default())).unwrap_or(stem)
}

/// A C++ name without its parameters or return type: `ns::score` for `ns::score(int*, int)`.
pub fn without_parameters(symbol: &[u8]) -> Option<String> {
    let options = cpp_demangle::DemangleOptions::new().no_params().no_return_type();
    cpp(&without_unique_suffixes(&text::from_bytes(symbol)), options)
}

/// Drops the numbers that the compiler adds to tell local symbols apart across modules.
fn without_unique_suffixes(symbol: &str) -> String {
    let mut stem = symbol.to_owned();
    for marker in [".llvm.", ".__uniq."] {
        if let Some((before, after)) = stem.split_once(marker) {
            stem = format!("{before}{}", after.trim_start_matches(|c: char| c.is_ascii_digit()));
        }
    }
    stem
}

fn rust(symbol: &str) -> Option<String> {
    // Without this test, a C function called `RNvC1a1b` or `ZN1aE` would be taken for Rust.
    let parsed = rustc_demangle::try_demangle(symbol).ok().filter(|_| symbol.starts_with('_'))?;
    let mut name = Bounded::default();
    write!(name, "{parsed:#}").ok().map(|()| name.0)
}

fn cpp(symbol: &str, options: cpp_demangle::DemangleOptions) -> Option<String> {
    // The parser also accepts bare types, and would turn the C function `f` into `float`.
    if !symbol.starts_with("_Z") {
        return None;
    }
    let mut name = Bounded::default();
    let parsed = cpp_demangle::Symbol::new(symbol).ok()?;
    parsed.structured_demangle(&mut name, &options).ok().map(|()| name.0)
}

#[derive(Default)]
struct Bounded(String);

impl Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.0.len() + text.len() > LONGEST_NAME {
            return Err(fmt::Error);
        }
        self.0.write_str(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_language_reads_as_it_was_written() {
        for (symbol, name) in [
            ("f", "f"),
            ("ZN1aE", "ZN1aE"),
            ("_Z5scorePii", "score(int*, int)"),
            ("_ZL3foov.__uniq.123.llvm.45", "foo()"),
            ("helper.__uniq.123", "helper"),
            ("_ZN4demo4main17h0123456789abcdefE", "demo::main"),
            ("_RNvCs1234_4demo4main", "demo::main"),
            ("_Znot a symbol", "_Znot a symbol"),
        ] {
            assert_eq!(demangle(symbol.as_bytes()), name);
        }
        assert_eq!(without_parameters(b"_ZN2ns3maxIiEET_S1_").as_deref(), Some("ns::max<int>"));
    }

    #[test]
    fn a_name_that_doubles_at_each_step_stays_mangled() {
        let digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ".chars();
        let pairs: String = digits.map(|last| format!("S_IS{last}_S{last}_E")).collect();
        let symbol = format!("_Z1f1pIiiE{pairs}");
        assert_eq!(demangle(symbol.as_bytes()), symbol);
        assert_eq!(
            demangle(b"_Z1f1pIiiES_IS0_S0_E"),
            "f(p<int, int>, p<p<int, int>, p<int, int> >)"
        );
    }
}
