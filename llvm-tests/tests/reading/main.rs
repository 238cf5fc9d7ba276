//! Tests of the commands that read profiles: `calls`, `coverage`, `decode`, `merge`, `export` and `diff`.

mod bad_files;
mod calls;
mod coverage;
mod decode;
mod diff;
mod export;
mod fuzz;
mod lcov;
mod stored;

use llvm_tests::{Output, Run, Sandbox};

/// Runs `pathprof` with arguments that hold no spaces, and checks its exit status.
#[track_caller]
fn pathprof(sandbox: &Sandbox, arguments: &str, status: i32) -> Output {
    sandbox.pathprof().args(arguments.split(' ')).exits_with(status)
}

#[track_caller]
fn json(sandbox: &Sandbox, arguments: &str) -> serde_json::Value {
    serde_json::from_str(&pathprof(sandbox, &format!("{arguments} --format json"), 0).stdout)
        .unwrap()
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}

/// `score` takes one route for each negative, odd and even argument of the program.
const SCORE: &str = "\
#include <stdlib.h>
volatile int sink;
int score(int v) {
  if (v < 0)
    return 0;
  if (v & 1)
    sink = 3 * v;
  else
    sink = v;
  return 1;
}
int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++)
    score(atoi(argv[i]));
}
";

/// A sandbox in which `./score` is built from [`SCORE`].
fn score_sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    build_score(&sandbox, SCORE, &["-O0", "-g"]);
    sandbox
}

fn build_score(sandbox: &Sandbox, source: &str, flags: &[&str]) {
    sandbox.write("score.c", source);
    sandbox.build("score.c", flags, "at=source");
}

fn run_score(sandbox: &Sandbox, profile: &str, arguments: &str) {
    let mut command = sandbox.command(sandbox.path("score"));
    command.env("LLVMPROF_OUTPUT", profile).args(arguments.split(' ')).succeeds();
}
