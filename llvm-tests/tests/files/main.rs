//! Runs each file under `ir/` and `programs/` as a test. docs/internals/testing.md lists the directives.

mod expectation;
mod run;
mod script;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};
use llvm_tests::Mode;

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

/// Counting runs every variant of a file, and the other modes share them out: each takes a third.
/// `--include-ignored` runs the rest.
fn is_in_short_set(scripts: &[Script], index: usize) -> bool {
    let mode = scripts[index].mode;
    let Some(turn) =
        [Mode::Sample, Mode::Trace, Mode::Context].iter().position(|&it| mode == Some(it))
    else {
        return true;
    };
    let in_mode = |scripts: &[Script]| scripts.iter().filter(|it| it.mode == mode).count();
    let shares = in_mode(scripts).min(3);
    in_mode(&scripts[..index]) % shares == turn % shares
}

fn trials_for(root: &Path, file: &Path) -> Vec<Trial> {
    let name = file.strip_prefix(root).unwrap().display().to_string();
    match Script::variants_of(file, name.starts_with("programs")) {
        Ok(scripts) => (0..scripts.len())
            .map(|index| {
                let script = scripts[index].clone();
                let name = format!("{name}{}", script.label());
                let ignored = !script.applies_here() || !is_in_short_set(&scripts, index);
                Trial::test(name, move || {
                    run::run(&script).map_err(|error| format!("{error:#}").into())
                })
                .with_ignored_flag(ignored)
            })
            .collect(),
        Err(error) => vec![Trial::test(name, move || Err(format!("{error:#}").into()))],
    }
}
