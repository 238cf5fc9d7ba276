//! `mode=sample` and `pathprof causal`. Nothing here depends on how fast the machine is: paths are
//! charged page faults, which are exact, and delays are judged by whether a thread paused at all.

mod causal;
mod causal_report;
mod sampling;

use std::path::PathBuf;

use llvm_tests::artefacts;

fn input(name: &str) -> PathBuf {
    artefacts::repository().join("llvm-tests/tests/timing/inputs").join(name)
}
