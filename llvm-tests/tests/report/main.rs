//! `pathprof report` on programs whose counts are known from their source.

mod callers;
mod findings;
mod optimised;
mod page;
mod sources;
mod time;
mod units;

use llvm_tests::{Run, Sandbox};
use serde_json::Value;

/// `sign` runs 1,000 times. Its three branches make eight possible paths, of which three run:
/// 400 with `x < 400`, 300 up to 700, and 300 above.
const SIGN: &str = "\
int total;
void sign(int x, int *small) {
  if (x < 400)
    total += 1;
  if (x >= 700)
    total += 2;
  if (!small[0])
    total += 3;
}
int main(void) {
  for (int i = 0; i < 1000; i++) {
    int small = i < 400;
    sign(i, &small);
  }
}
";

fn profiled(name: &str, source: impl AsRef<[u8]>, flags: &[&str], options: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(name, source);
    sandbox.command(sandbox.build(name, flags, options)).succeeds();
    sandbox
}

fn text_at(sandbox: &Sandbox, columns: usize, arguments: &[&str]) -> String {
    let mut command = sandbox.pathprof();
    command.env("COLUMNS", columns.to_string()).arg("report").args(arguments).succeeds().stdout
}

fn text(sandbox: &Sandbox, arguments: &[&str]) -> String {
    text_at(sandbox, 200, arguments)
}

fn json(sandbox: &Sandbox, arguments: &[&str]) -> Value {
    serde_json::from_str(&text(sandbox, &[arguments, &["--format", "json"]].concat())).unwrap()
}

/// One field of each item of a JSON array.
fn each(array: &Value, field: &str) -> Value {
    array.as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}

/// Runs of spaces count as one.
#[track_caller]
fn assert_shows(output: &str, expected: &str) {
    let squeezed = output.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(squeezed.contains(expected), "no {expected:?} in:\n{output}");
}
