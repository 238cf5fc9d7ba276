//! Runs each file under `ir/` and `programs/` as a test. docs/internals/testing.md lists the directives.

mod expectation;
mod run;
mod script;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};

use script::Script;

/// As in lit, a folder of this name holds files that tests use, and no tests.
const INPUTS: &str = "Inputs";

fn main() -> ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut files = Vec::new();
    for folder in ["ir", "programs"] {
        collect(&root.join(folder), &mut files);
    }
    files.sort();
    let trials = files.iter().flat_map(|file| trials_for(root, file)).collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn collect(path: &Path, files: &mut Vec<PathBuf>) {
    if path.is_file() {
        files.push(path.into());
    } else if path.is_dir() && !path.ends_with(INPUTS) {
        for entry in fs_err::read_dir(path).unwrap() {
            collect(&entry.unwrap().path(), files);
        }
    }
}

fn trials_for(root: &Path, file: &Path) -> Vec<Trial> {
    let name = file.strip_prefix(root).unwrap().display().to_string();
    match Script::variants_of(file, name.starts_with("programs")) {
        Ok(scripts) => scripts
            .into_iter()
            .map(|script| {
                let name = format!("{name}{}", script.label());
                let ignored = !script.applies_here();
                Trial::test(name, move || {
                    run::run(&script).map_err(|error| format!("{error:#}").into())
                })
                .with_ignored_flag(ignored)
            })
            .collect(),
        Err(error) => vec![Trial::test(name, move || Err(format!("{error:#}").into()))],
    }
}
