//! Random C programs, free of undefined behaviour, from Csmith.

use anyhow::Result;
use fastrand::Rng;

use crate::{Run, Sandbox};

pub const INCLUDE: &str = "-I/usr/include/csmith";

/// The program's lines.
pub fn generate(seed: u64, rng: &mut Rng) -> Result<Vec<String>> {
    // Csmith leaves a file in its working directory.
    let sandbox = Sandbox::new();
    let mut csmith = sandbox.command("csmith");
    csmith.args(["--seed", &seed.to_string(), "--concise", "--no-packed-struct"]);
    // Large expressions take most of the compile time and add little control flow.
    csmith.args(["--max-funcs", &rng.u8(6..=12).to_string()]);
    csmith.args(["--max-expr-complexity", &rng.u8(2..=5).to_string()]);
    csmith.args(["--max-block-size", &rng.u8(4..=5).to_string()]);
    csmith.args(["--max-array-dim", "2"]);
    if rng.bool() {
        csmith.arg("--inline-function");
    }
    Ok(csmith.checked()?.stdout.lines().map(String::from).collect())
}

/// Whether the rest might still compile without these lines, which saves most futile builds.
pub fn can_remove(lines: &[String]) -> bool {
    let count = |brace| lines.iter().map(|line| line.matches(brace).count()).sum::<usize>();
    count('{') == count('}')
}
