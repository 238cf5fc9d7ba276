//! Which crates may depend on which. Tests' own dependencies are free.

use crate::{Dependency, Package, assert_none, packages, reachable};

/// Each crate, less its `pathprof-`, and the crates below it. It may use those, and what they may.
const ARROWS: &[(&str, &[&str])] = &[
    ("abi", &[]),
    ("paths", &[]),
    ("sequitur", &[]),
    ("toolchain", &[]),
    ("progress", &[]),
    ("sampling", &["abi"]),
    ("delays", &["abi"]),
    ("preload", &["delays"]),
    ("system", &["abi", "toolchain"]),
    ("profile", &["paths", "sequitur"]),
    ("format", &["profile", "abi"]),
    ("options", &["profile"]),
    ("wrappers", &["options", "system"]),
    ("analysis", &["profile", "options"]),
    ("render", &["analysis"]),
    ("record", &["format", "system", "delays", "sampling"]),
    ("pathprof", &["wrappers", "render", "record"]),
    ("pass", &["format", "options", "toolchain"]),
    ("rt-core", &["abi"]),
    ("rt-count", &["rt-core"]),
    ("rt-sample", &["rt-core", "sampling"]),
    ("rt-trace", &["rt-core"]),
    ("rt-context", &["rt-core"]),
    // The oracle is here, and must share no code with what it checks.
    ("llvm-tests", &[]),
    ("workloads", &[]),
    ("xtask", &["llvm-tests", "workloads", "toolchain"]),
];

/// Libraries, by the start of their names, and the only crates that may use them.
const RESERVED: &[(&str, &[&str])] = &[
    ("bincode", &["format"]),
    ("serde", &["format", "render", "wrappers", "llvm-tests", "workloads", "xtask"]),
    ("clap", &["pathprof", "xtask"]),
    ("tracing-subscriber", &["pathprof"]),
    ("anstream", &["pathprof"]),
    ("anstyle", &["pathprof", "render"]),
    ("askama", &["render"]),
    ("inkwell", &["pass"]),
    ("llvm-sys", &["pass"]),
];

/// These go into other people's programs, so they use no library but `libc`.
const IN_PROGRAMS: &[&str] = &[
    "abi",
    "progress",
    "sampling",
    "delays",
    "preload",
    "rt-core",
    "rt-count",
    "rt-sample",
    "rt-trace",
    "rt-context",
];

fn short(name: &str) -> &str {
    name.strip_prefix("pathprof-").unwrap_or(name)
}

fn is_allowed(user: &str, dependency: &Dependency) -> bool {
    let name = short(&dependency.name);
    if dependency.path.is_some() {
        let arrows = ARROWS.iter().flat_map(|&(from, to)| to.iter().map(move |&to| (from, to)));
        return reachable(&arrows.collect::<Vec<_>>(), user).contains(name);
    }
    let owners = RESERVED.iter().find(|(start, _)| name.starts_with(start));
    owners.is_none_or(|(_, owners)| owners.contains(&user))
        && (name == "libc" || !IN_PROGRAMS.contains(&user))
}

fn faults(packages: &[Package]) -> Vec<String> {
    let mut faults = Vec::new();
    for package in packages {
        let user = short(&package.name);
        if !ARROWS.iter().any(|&(name, _)| name == user) {
            faults.push(format!("{user} has no place among the crates"));
        }
        let shipped = package.dependencies.iter().filter(|it| it.kind.as_deref() != Some("dev"));
        let forbidden = shipped.filter(|dependency| !is_allowed(user, dependency));
        faults.extend(forbidden.map(|it| format!("{user} depends on {}", short(&it.name))));
    }
    faults
}

#[test]
fn each_crate_depends_only_on_what_it_may() {
    let packages = packages();
    assert_none(&faults(&packages));
    assert_eq!(packages.len(), ARROWS.len(), "ARROWS names a crate that is gone");
}

#[test]
fn a_forbidden_dependency_is_found() {
    let added = |user: &str, name: &str, kind: Option<&str>| {
        let path = name.starts_with("pathprof-").then(Default::default);
        let dependencies = vec![Dependency { name: name.into(), kind: kind.map(Into::into), path }];
        faults(&[Package { name: user.into(), manifest_path: Default::default(), dependencies }])
    };
    for (user, name) in [
        ("analysis", "pathprof-format"),
        ("analysis", "clap"),
        ("paths", "serde"),
        ("render", "bincode"),
        ("rt-count", "pathprof-rt-trace"),
        ("rt-core", "rustix"),
        ("llvm-tests", "pathprof-paths"),
    ] {
        assert_eq!(added(user, name, None), [format!("{user} depends on {}", short(name))]);
        assert_eq!(added(user, name, Some("build")).len(), 1);
        assert_none(&added(user, name, Some("dev")));
    }
    assert_none(&added("render", "pathprof-paths", None));
    assert_eq!(added("newcomer", "libc", None), ["newcomer has no place among the crates"]);
}
