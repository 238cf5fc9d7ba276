//! The rules of ARCHITECTURE.md about what may depend on what.

mod crates;
mod imports;
mod modules;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Command;

use llvm_tests::Run;
use serde::Deserialize;

/// From `cargo metadata`.
#[derive(Deserialize)]
struct Package {
    name: String,
    manifest_path: PathBuf,
    dependencies: Vec<Dependency>,
}

#[derive(Deserialize)]
struct Dependency {
    name: String,
    /// `dev`, `build`, or none for an ordinary one.
    kind: Option<String>,
    /// Only the project's own crates have one.
    path: Option<PathBuf>,
}

/// The members of both workspaces.
fn packages() -> Vec<Package> {
    #[derive(Deserialize)]
    struct Metadata {
        packages: Vec<Package>,
    }
    let members = |workspace: &str| {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["metadata", "--format-version=1", "--no-deps"]);
        let output = cargo.current_dir(workspace).succeeds();
        serde_json::from_str::<Metadata>(&output.stdout).unwrap().packages
    };
    ["..", "../rt"].into_iter().flat_map(members).collect()
}

/// Everything that one or more of the arrows lead to from `start`.
fn reachable<T: Copy + Ord>(arrows: &[(T, T)], start: T) -> BTreeSet<T> {
    let (mut found, mut stack) = (BTreeSet::new(), vec![start]);
    while let Some(node) = stack.pop() {
        let next = arrows.iter().filter(|arrow| arrow.0 == node).map(|arrow| arrow.1);
        stack.extend(next.filter(|&next| found.insert(next)));
    }
    found
}

#[track_caller]
fn assert_none(faults: &[String]) {
    assert!(faults.is_empty(), "ARCHITECTURE.md forbids these:\n{}", faults.join("\n"));
}
