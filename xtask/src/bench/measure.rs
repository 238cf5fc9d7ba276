//! Runs programs and takes their instructions, time, memory and profiles.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use fs_err as fs;

use super::build::{Executable, llvm_tool};
use super::cache::Key;
use crate::shell;

/// What one command used.
#[derive(Clone, Copy, Debug)]
pub struct Usage {
    pub wall_seconds: f64,
    pub cpu_seconds: f64,
    pub peak_megabytes: f64,
}

/// Runs `command` under GNU time, and discards its stdout.
pub fn usage(command: &Command) -> Result<Usage> {
    let log = tempfile::NamedTempFile::new()?;
    let mut time = Command::new("time");
    time.args(["--format=%U %S %M", "--output"]).arg(log.path());
    let wall_seconds = seconds(wrapping(&mut time, command))?;
    let log = fs::read_to_string(log.path())?;
    let fields: Result<Vec<f64>, _> = log.split_whitespace().map(str::parse).collect();
    let Ok(&[user, system, kilobytes]) = fields.as_deref() else {
        anyhow::bail!("GNU time printed {log:?}");
    };
    Ok(Usage { wall_seconds, cpu_seconds: user + system, peak_megabytes: kilobytes / 1024.0 })
}

/// The wall time of `command`, whose stdout is discarded.
pub fn seconds(command: &mut Command) -> Result<f64> {
    let start = Instant::now();
    shell::run(command.stdout(Stdio::null()))?;
    Ok(start.elapsed().as_secs_f64())
}

/// Makes `wrapper` run `command`, in that command's directory and environment.
fn wrapping<'a>(wrapper: &'a mut Command, command: &Command) -> &'a mut Command {
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => wrapper.env(name, value),
            None => wrapper.env_remove(name),
        };
    }
    if let Some(dir) = command.get_current_dir() {
        wrapper.current_dir(dir);
    }
    wrapper.arg(command.get_program()).args(command.get_args())
}

/// For each subject, one measurement a round. The subjects take turns, and each round starts with
/// the next, so that a drift in the machine's speed falls on all alike.
pub fn interleaved<S, M>(
    subjects: &[S],
    rounds: u16,
    mut measure: impl FnMut(&S) -> Result<M>,
) -> Result<Vec<Vec<M>>> {
    let mut results: Vec<_> = subjects.iter().map(|_| Vec::new()).collect();
    for round in 0..usize::from(rounds) {
        for turn in 0..subjects.len() {
            let index = (round + turn) % subjects.len();
            results[index].push(measure(&subjects[index])?);
        }
    }
    Ok(results)
}

/// Interleaved wall times of several builds of one program, each run into a fresh profile.
pub fn wall_times(builds: &[Executable], rounds: u16) -> Result<Vec<Vec<f64>>> {
    let mut expected = None;
    interleaved(builds, rounds, |build| {
        let dir = tempfile::tempdir()?;
        let start = Instant::now();
        let output = shell::read(&mut build.command_in(dir.path()))?;
        let seconds = start.elapsed().as_secs_f64();
        same_output(&mut expected, build, output)?;
        Ok(seconds)
    })
}

/// The instructions that each of several builds of one program executes.
pub fn instructions(builds: &[Executable]) -> Result<Vec<f64>> {
    let mut expected = None;
    let mut count = |build: &Executable| {
        let folder = run_key(build)?.folder("counts", |dir| cachegrind(build, dir))?;
        same_output(&mut expected, build, fs::read_to_string(folder.join("stdout"))?)?;
        let counts = folder.join("cachegrind.out");
        eprintln!("{}: {}, counted in {}", build.label, build.path.display(), counts.display());
        let text = fs::read_to_string(&counts)?;
        let summary = text.lines().rev().find_map(|line| line.strip_prefix("summary:"));
        let total = summary.and_then(|total| total.trim().parse().ok());
        total.with_context(|| format!("{} has no summary", counts.display()))
    };
    builds.iter().map(&mut count).collect()
}

fn cachegrind(build: &Executable, dir: &Path) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    // Debian 12's valgrind cannot read clang's DWARF 5.
    let stripped = Executable { path: scratch.path().join("program"), ..build.clone() };
    shell::run(
        llvm_tool("llvm-objcopy").arg("--strip-debug").arg(&build.path).arg(&stripped.path),
    )?;
    let mut valgrind = Command::new("valgrind");
    valgrind.args(["--tool=cachegrind", "--cache-sim=no", "--log-file=valgrind.log"]);
    valgrind.arg("--cachegrind-out-file=cachegrind.out");
    let output = shell::read(wrapping(&mut valgrind, &stripped.command_in(scratch.path())))
        .with_context(|| {
            let log = fs::read_to_string(scratch.path().join("valgrind.log"));
            format!("{} failed under valgrind:\n{}", build.label, log.unwrap_or_default())
        })?;
    fs::copy(scratch.path().join("cachegrind.out"), dir.join("cachegrind.out"))?;
    Ok(fs::write(dir.join("stdout"), output)?)
}

/// The profile of one run of a build with pathprof.
pub fn path_profile(build: &Executable) -> Result<PathBuf> {
    let folder = run_key(build)?
        .folder("profiles", |dir| shell::read(&mut build.command_in(dir)).map(drop))?;
    Ok(folder.join("llvmprof.out"))
}

/// The indexed profile of one run of a build with clang's counters, added to an `earlier` one.
pub fn clang_profile(build: &Executable, earlier: Option<&Path>) -> Result<PathBuf> {
    let folder = run_key(build)?.folder("profiles", |dir| {
        shell::read(build.command_in(dir).env("LLVM_PROFILE_FILE", "run.profraw"))?;
        let merge = ["merge", "run.profraw", "-o", "run.profdata"];
        shell::run(llvm_tool("llvm-profdata").args(merge).args(earlier).current_dir(dir))
    })?;
    Ok(folder.join("run.profdata"))
}

fn run_key(build: &Executable) -> Result<Key> {
    let (files, words): (Vec<_>, Vec<_>) =
        build.args.iter().partition(|arg| Path::new(arg).is_file());
    Key::default().contents([&build.path])?.contents(files).map(|key| key.words(words))
}

fn same_output(expected: &mut Option<String>, build: &Executable, output: String) -> Result<()> {
    let expected = expected.get_or_insert_with(|| output.clone());
    ensure!(output == *expected, "{} printed {output:?}, and not {expected:?}", build.label);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_round_starts_with_the_next_subject() {
        let mut turns = 0..;
        let results = interleaved(&["a", "b", "c"], 3, |_| Ok(turns.next().unwrap())).unwrap();
        assert_eq!(results, [[0, 5, 7], [1, 3, 8], [2, 4, 6]]);
    }

    #[test]
    fn a_build_that_prints_something_else_is_not_timed() {
        let echo = |word: &str| Executable {
            label: word.to_owned(),
            path: "echo".into(),
            args: vec![word.into()],
        };
        assert!(wall_times(&[echo("1"), echo("1")], 2).is_ok());
        let error = wall_times(&[echo("1"), echo("2")], 2).unwrap_err();
        assert_eq!(error.to_string(), r#"2 printed "2\n", and not "1\n""#);
    }
}
