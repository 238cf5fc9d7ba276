//! Shortens demangled names, which in C++ and Rust can run to thousands of characters.

/// The function's name and its innermost class or module, without types or parameters.
pub fn short_name(name: &str) -> String {
    let bare = without_brackets(&self_type(name));
    // A C++ template's name follows its return type.
    let operator = bare.find("operator").unwrap_or(bare.len());
    let bare = bare[..operator].rfind(' ').map_or(&*bare, |space| &bare[space + 1..]);
    let parts: Vec<&str> = bare.split("::").filter(|part| !part.is_empty()).collect();
    // Closures have no name, so they need that of the function around them.
    let unnamed = |part: &&&str| part.starts_with(['{', '$']) || **part == "operator()";
    let kept = (parts.iter().rev().take_while(unnamed).count() + 1).max(2);
    let short = parts[parts.len().saturating_sub(kept)..].join("::");
    if short.is_empty() { name.to_owned() } else { short }
}

/// Rust's `<Type as Trait>::method` as `Type::method`.
fn self_type(name: &str) -> String {
    let Some(end) = name.starts_with('<').then(|| closing(name)).flatten() else {
        return name.to_owned();
    };
    let inside = without_brackets(&name[1..end]);
    let own = inside.split(" as ").next().unwrap_or_default();
    format!("{}{}", own.rsplit([' ', '&']).next().unwrap_or_default(), &name[end + 1..])
}

fn without_brackets(name: &str) -> String {
    let mut bare = String::new();
    let mut rest = name;
    while let Some(character) = rest.chars().next() {
        let mut used = character.len_utf8();
        if bare.ends_with("operator") && "<>([-".contains(character) {
            let signs = ["()", "[]", "<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "->"];
            used = signs.iter().find(|sign| rest.starts_with(**sign)).map_or(1, |sign| sign.len());
            bare.push_str(&rest[..used]);
        } else if let Some(end) = "<([".contains(character).then(|| closing(rest)).flatten() {
            used = end + 1;
            for qualifier in [" const", " volatile", " &&", " &"] {
                used += if character == '(' && rest[used..].starts_with(qualifier) {
                    qualifier.len()
                } else {
                    0
                };
            }
        } else {
            bare.push(character);
        }
        rest = &rest[used..];
    }
    bare.trim().to_owned()
}

/// Where the bracket that opens `text` closes.
fn closing(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let close = match bytes[0] {
        b'<' => b'>',
        b'(' => b')',
        _ => b']',
    };
    let mut depth = 0;
    (0..bytes.len()).find(|&index| {
        depth += i32::from(bytes[index] == bytes[0]);
        let is_arrow = close == b'>' && bytes[..index].ends_with(b"-");
        depth -= i32::from(bytes[index] == close && !is_arrow);
        depth == 0
    })
}

#[cfg(test)]
mod tests {
    use super::short_name;

    #[test]
    fn keeps_the_name_and_its_owner() {
        for (name, short) in [
            ("luaV_execute", "luaV_execute"),
            ("score(int*, int)", "score"),
            ("(anonymous namespace)::f(int)", "f"),
            ("bool a::b::lexer<x<int>, y>::scan<char>(int (*)(int)) const", "lexer::scan"),
            ("std::map<int, int>::operator[](int const&)", "map::operator[]"),
            ("bool ns::operator< <int>(int, int)", "ns::operator<"),
            ("ns::Box::operator->() const &", "Box::operator->"),
            ("operator new(unsigned long)", "operator new"),
            ("ns::dump[abi:cxx11](int)", "ns::dump"),
            ("ns::run(int)::{lambda(int)#1}::operator()(int) const", "run::{lambda#1}::operator()"),
            ("<alloc::vec::Vec<T, A> as core::ops::Drop>::drop", "Vec::drop"),
            ("<&mut a::B<fn() -> u8>>::next::<u8>", "B::next"),
            ("app::parse::line::{{closure}}", "line::{{closure}}"),
            ("<<>", "<"),
        ] {
            assert_eq!(short_name(name), short, "{name}");
        }
    }
}
