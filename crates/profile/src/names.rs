//! Symbols as people write them.

use std::fmt::{self, Write};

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
    let mut name = BoundedName::default();
    let written = if is_rust(plain.as_bytes()) {
        write!(name, "{:#}", rustc_demangle::demangle(plain)).is_ok()
    } else {
        // Without the prefix check, the C function `f` would be read as the type `float`.
        plain.starts_with("_Z")
            && match cpp_demangle::Symbol::new(plain) {
                Ok(parsed) => parsed.structured_demangle(&mut name, options).is_ok(),
                Err(_) => write_template_name(&mut name, plain).is_some(),
            }
    };
    if written { name.0 } else { plain.into() }
}

/// Writes just `name<…>` for a function template that the demangler cannot read. Since version 18,
/// clang mangles `enable_if` parameters and constraints in ways that it does not know.
fn write_template_name(name: &mut BoundedName, symbol: &str) -> Option<()> {
    const MOST_TRIES: usize = 128;
    let starts = symbol.match_indices('I').map(|(start, _)| &symbol[..start]).take(MOST_TRIES);
    // A member's own arguments come after those of its class. A free function's come first.
    let is_nested = symbol.starts_with("_ZN");
    let mut stems: Vec<_> =
        starts.map(|stem| format!("{stem}{}", if is_nested { "E" } else { "" })).collect();
    if is_nested {
        stems.reverse();
    }
    *name = stems.into_iter().find_map(|stem| {
        let (mut name, options) = (BoundedName::default(), cpp_demangle::DemangleOptions::new());
        cpp_demangle::Symbol::new(stem).ok()?.structured_demangle(&mut name, &options).ok()?;
        Some(name)
    })?;
    name.write_str("<…>").ok()
}

/// A short symbol can expand exponentially, so one whose name outgrows this stays mangled.
#[derive(Default)]
struct BoundedName(String);

impl Write for BoundedName {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.0.len() + text.len() > 1 << 16 { Err(fmt::Error) } else { self.0.write_str(text) }
    }
}

/// Whether two symbols can be one function. A C++ constructor or destructor has several symbols,
/// which differ in one digit and demangle alike.
pub fn are_aliases(one: &[u8], other: &[u8]) -> bool {
    let differences = || one.iter().zip(other).filter(|(a, b)| a != b).count();
    one == other
        || (one.len() == other.len()
            && differences() == 1
            && !is_rust(one)
            && demangle(one) == demangle(other))
}

/// Whether rustc made this symbol. Its older mangling is C++'s with a hash at the end.
pub fn is_rust(symbol: &[u8]) -> bool {
    let parsed = str::from_utf8(symbol).ok().and_then(|s| rustc_demangle::try_demangle(s).ok());
    parsed.is_some_and(|name| symbol.starts_with(b"_R") || name.to_string() != format!("{name:#}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_template_in_a_newer_mangling_keeps_its_name() {
        let enable_if = "IiTnNSt9enable_ifIXsr2isIT_EE5valueEiE4typeELi0EE";
        assert_eq!(demangle(format!("_Z3get{enable_if}vS1_").as_bytes()), "get<…>");
        assert_eq!(
            demangle(format!("_ZN2ns3BoxIcE3get{enable_if}EvS3_").as_bytes()),
            "ns::Box<char>::get<…>"
        );
    }

    #[test]
    fn demangles_each_language() {
        assert_eq!(demangle(b"f"), "f");
        assert_eq!(demangle(b"_Z5scorePii"), "score(int*, int)");
        assert_eq!(demangle(b"_ZL4stepi.__uniq.123.llvm.45"), "step(int)");
        assert_eq!(demangle(b"_ZN4demo4main17h0123456789abcdefE"), "demo::main");
    }

    #[test]
    fn a_name_that_doubles_at_each_step_stays_mangled() {
        let digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ".chars();
        let pairs: String = digits.map(|last| format!("S_IS{last}_S{last}_E")).collect();
        let symbol = format!("_Z1f1pIiiE{pairs}");
        assert_eq!(demangle(symbol.as_bytes()), symbol);
        let one_step = demangle(b"_Z1f1pIiiES_IS0_S0_E");
        assert_eq!(one_step, "f(p<int, int>, p<p<int, int>, p<int, int> >)");
    }
}
