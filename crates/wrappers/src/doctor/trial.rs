//! Profiles tiny programs from end to end, through the same commands that a user would type.
//!
//! Each calls `probe` ten times, and three of the calls take its branch.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use pathprof_system::destination;
use serde_json::Value;
use tempfile::TempDir;

const C: &str = "
volatile int sink;
__attribute__((noinline)) void probe(int i) { if (i < 3) sink = i; }
int main(void) { for (volatile int i = 0; i < 10; i = i + 1) probe(i); return 0; }
";

const RUST: &str = "
#[inline(never)]
fn probe(i: u32) { if i < 3 { std::hint::black_box(i); } }
fn main() { for i in 0..10 { probe(i); } }
";

const MANIFEST: &str = "
[package]
name = 'trial'
version = '0.0.0'
edition = '2021'
[[bin]]
name = 'trial'
path = 'trial.rs'
[workspace]
";

const EXPECTED_COUNTS: [u64; 2] = [3, 7];

/// `command` is `cc` or `c++`.
pub fn clang(command: &str, flags: &[&str]) -> Result<()> {
    let source = if command == "cc" { "trial.c" } else { "trial.cc" };
    let trial = Trial::with(&[(source, C)])?;
    trial.run(pathprof()?.args([command, source, "-o", "trial"]).args(flags))?;
    trial.run(&mut Command::new(trial.path("trial")))?;
    trial.check()
}

pub fn rust() -> Result<()> {
    let trial = Trial::with(&[("trial.rs", RUST), ("Cargo.toml", MANIFEST)])?;
    // From the user's own directory, so that rustup picks the toolchain that was examined.
    let mut cargo = pathprof()?;
    cargo.args(["cargo", "run", "--quiet", "--offline"]).current_dir(std::env::current_dir()?);
    cargo.arg("--manifest-path").arg(trial.path("Cargo.toml"));
    trial.run(cargo.arg("--target-dir").arg(trial.path("target")))?;
    trial.check()
}

fn pathprof() -> Result<Command> {
    Ok(Command::new(std::env::current_exe()?))
}

struct Trial(TempDir);

impl Trial {
    fn with(files: &[(&str, &str)]) -> Result<Self> {
        let trial = Self(TempDir::with_prefix("pathprof-doctor-")?);
        files.iter().try_for_each(|(name, text)| fs_err::write(trial.path(name), text))?;
        Ok(trial)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn run(&self, command: &mut Command) -> Result<Vec<u8>> {
        if command.get_current_dir().is_none() {
            command.current_dir(self.0.path());
        }
        command.env(destination::VARIABLE, self.path(destination::DEFAULT_FILE));
        command.env_remove(pathprof_options::VARIABLE);
        let output = command.stdin(Stdio::null()).output().context("it does not start")?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        let complaint: Vec<_> =
            complaint.lines().take(10).map(|line| format!("{line:.200}")).collect();
        ensure!(output.status.success(), "{}\n{}", output.status, complaint.join("\n"));
        Ok(output.stdout)
    }

    fn check(&self) -> Result<()> {
        let decode = ["decode", "--format=json", "--function=*probe*"];
        let json = self.run(pathprof()?.args(decode))?;
        let list = |parent: &Value, field| parent[field].as_array().cloned().unwrap_or_default();
        let functions = list(&serde_json::from_slice(&json)?, "functions");
        let paths = functions.iter().flat_map(|function| list(function, "paths"));
        let mut counts: Vec<_> = paths.filter_map(|path| path["count"].as_u64()).collect();
        counts.sort_unstable();
        ensure!(
            counts == EXPECTED_COUNTS,
            "its paths were counted {counts:?}, not {EXPECTED_COUNTS:?}"
        );
        Ok(())
    }
}
