//! Which modules of a crate may import which.
//!
//! A module and the modules inside it are one unit, whose parts may use its items. So an import is
//! taken to be between the two siblings that hold its ends.

use std::collections::BTreeMap;

use crate::imports::Crate;
use crate::{assert_none, packages, reachable};

/// Modules of the pass, and the only others that may import them. `lib.rs` may import any.
const PASS_USERS: [(&str, &[&str]); 4] = [
    ("instrument", &["pipeline"]),
    ("optimize", &["pipeline"]),
    ("lower", &["pipeline"]),
    ("target", &["lower"]),
];

/// Each pair of siblings of which the first imports the second, with an example.
fn between_siblings(source: &Crate) -> BTreeMap<(String, String), String> {
    let lifted = source.imports().into_iter().filter_map(|(from, to)| {
        let fork = from.iter().zip(&to).position(|(a, b)| a != b)?;
        let example = format!("{} imports {}", from.join("::"), to.join("::"));
        Some(((from[..=fork].join("::"), to[..=fork].join("::")), example))
    });
    lifted.collect()
}

/// The imports that lie on a circle.
fn circles(source: &Crate) -> Vec<String> {
    let imports = between_siblings(source);
    let arrows: Vec<_> = imports.keys().map(|(from, to)| (from, to)).collect();
    let circular = imports.iter().filter(|((from, to), _)| reachable(&arrows, to).contains(from));
    circular.map(|(_, example)| example.clone()).collect()
}

fn across_stages(pass: &Crate) -> Vec<String> {
    let is_forbidden = |(from, to): &(String, String)| {
        PASS_USERS.iter().any(|(module, users)| module == to && !users.contains(&from.as_str()))
    };
    between_siblings(pass).into_iter().filter(|it| is_forbidden(&it.0)).map(|it| it.1).collect()
}

#[test]
fn no_crate_has_an_import_circle() {
    let mut faults = Vec::new();
    for package in packages() {
        let source = Crate::read(&package.manifest_path.with_file_name("src"));
        faults.extend(circles(&source).iter().map(|it| format!("{}: {it}", package.name)));
    }
    assert_none(&faults);
}

#[test]
fn the_stages_of_the_pass_keep_apart() {
    let pass = Crate::read("../pass/src".as_ref());
    assert_none(&across_stages(&pass));
    let imports = between_siblings(&pass);
    for (module, _) in PASS_USERS {
        assert!(imports.keys().any(|(_, to)| to == module), "the pass has no module {module}");
    }
}

fn crate_of(files: &[(&str, &str)]) -> Crate {
    let mut source = Crate::default();
    files.iter().for_each(|(file, text)| source.add(file, text));
    source
}

#[test]
fn a_circle_is_found_however_it_is_spelled() {
    let closed_by = |text: &str| {
        circles(&crate_of(&[
            ("lib.rs", "pub use a::{A as Renamed}; use anyhow::anyhow; struct Shared;"),
            ("a.rs", "use crate::b::B;"),
            ("b/mod.rs", "use inner::Inner;"),
            ("b/inner.rs", "use crate::c;"),
            ("c.rs", text),
        ]))
    };
    for text in [
        "use crate::a::A;",
        "use crate::{Shared, a::{self}};",
        "use super::Renamed;",
        "fn f() { println!(\"{}\", crate::a::name()); }",
    ] {
        assert_eq!(closed_by(text), ["a imports b", "b::inner imports c", "c imports a"], "{text}");
    }
    for text in ["use crate::{Shared, anyhow};", "mod tests { use crate::a; }", "// crate::a::A"] {
        assert_none(&closed_by(text));
    }
}

#[test]
fn an_import_across_stages_is_found() {
    let pass = crate_of(&[
        ("pipeline.rs", "use crate::{instrument, lower, optimize};"),
        ("instrument/mod.rs", "use crate::target::Processor;"),
        ("optimize/loops.rs", "use super::super::lower::emit;"),
        ("optimize/mod.rs", ""),
        ("lower/mod.rs", "use crate::target;"),
        ("target/mod.rs", ""),
    ]);
    let expected = ["instrument imports target", "optimize::loops imports lower"];
    assert_eq!(across_stages(&pass), expected);
}
