//! Causal profiling beside Coz: predictions against the real change, and overhead.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use fs_err as fs;
use serde_json::Value;

use super::sampling::{self, c_program, source};
use super::spread::{Spread, ratios};
use super::table::Table;
use super::variant::Variant;
use super::{Bench, artefacts, measure};
use crate::{setup, shell};

/// Each program, its source, and the functions whose loops it can halve.
const PROGRAMS: [(&str, &str, [&str; 2]); 3] = [
    ("barrier", "barrier.c", ["hottest", "critical"]),
    ("lock", "lock.c", ["inside", "outside"]),
    ("queue", "queue/src/main.rs", ["produce", "consume"]),
];
/// A turn takes about 4 ms.
const TURNS: u32 = 1000;
/// Every measurement here takes seconds, so there are fewer than elsewhere.
const MOST_ROUNDS: u16 = 3;

struct Builds {
    plain: PathBuf,
    sampled: PathBuf,
}

fn build(name: &str) -> Result<Builds> {
    if name != "queue" {
        let plain = c_program(name, &Variant::plain())?.path;
        return Ok(Builds { plain, sampled: c_program(name, &sampling::variant()?)?.path });
    }
    let build =
        |variant, cargo| super::rust::build(&source(name), variant, cargo).map(|it| it.path);
    let mut plain = shell::cargo();
    plain.env("CARGO_PROFILE_RELEASE_DEBUG", "true");
    let sampled = artefacts::pathprof("cargo --pp-mode=sample")?;
    Ok(Builds { plain: build("plain", plain)?, sampled: build("sampled", sampled)? })
}

/// Those of each of [`PROGRAMS`].
fn build_all(bench: &Bench) -> Result<Vec<Builds>> {
    setup::require(&["coz-profiler"])?;
    let builds = PROGRAMS.iter().map(|program| build(program.0)).collect::<Result<_>>()?;
    bench.start_measuring().map(|()| builds)
}

fn pathprof(dir: &Path, options: &[&str], program: &Path, turns: u32) -> Result<Command> {
    let mut command = artefacts::pathprof("causal run")?;
    command.args(options).arg("--").arg(program).arg(turns.to_string());
    command.current_dir(dir).stderr(Stdio::null());
    Ok(command)
}

fn coz(dir: &Path, options: &[&str], program: &Path, turns: u32) -> Command {
    let mut command = Command::new("coz");
    command.arg("run").args(options).arg("---").arg(program).arg(turns.to_string());
    command.current_dir(dir).stderr(Stdio::null());
    command
}

/// Coz records the experiment that the program's end cut short as if it had run in full.
fn drop_last_experiment(file: &Path) -> Result<()> {
    let text = fs::read_to_string(file)?;
    Ok(fs::write(file, &text[..text.rfind("experiment\t").unwrap_or(text.len())])?)
}

/// The finding for the path or line with the most experiments, in either profiler's file.
fn finding(dir: &Path) -> Result<Value> {
    let mut report = artefacts::pathprof("causal report --format=json")?;
    let report: Value = shell::json(report.current_dir(dir))?;
    let paths = report["points"][0]["paths"].as_array().into_iter().flatten();
    Ok(paths.max_by_key(|path| path["experiments"].as_u64()).cloned().unwrap_or_default())
}

fn gain(finding: &Value) -> String {
    let percent = |key: &str| finding["headline"][key].as_f64().map(|share| 100.0 * share);
    match (percent("gain"), percent("error")) {
        (Some(gain), Some(error)) => format!("{gain:.1}% ± {error:.1}"),
        (Some(gain), None) => format!("{gain:.1}%"),
        _ => "none".into(),
    }
}

/// `FILE:LINE` of the macro call that holds `function`'s loop.
fn line_of(file: &str, function: &str) -> Result<String> {
    let text = fs::read_to_string(source(file))?.to_lowercase().replace("!(", "(");
    let index = text.lines().position(|line| line.contains(&format!("work({function}")));
    let name = file.rsplit('/').next().unwrap_or(file);
    Ok(format!("{name}:{}", 1 + index.with_context(|| format!("{file} lacks {function}"))?))
}

pub fn predictions(bench: &Bench) -> Result<()> {
    let mut table =
        Table::new(["program", "halved", "samples", "real gain", "pathprof", "Coz", "verdict"]);
    for ((name, file, functions), Builds { plain, sampled }) in
        PROGRAMS.into_iter().zip(build_all(bench)?)
    {
        let changes = ["nothing", functions[0], functions[1]];
        let times = measure::interleaved(&changes, bench.rounds.min(MOST_ROUNDS), |change| {
            measure::seconds(Command::new(&plain).args([&(TURNS / 5).to_string(), *change]))
        })?;
        for (function, changed) in functions.into_iter().zip(&times[1..]) {
            let real = ratios(changed, &times[0]).into_iter().map(|ratio| 100.0 * (1.0 - ratio));
            let (ours, theirs) = (tempfile::tempdir()?, tempfile::tempdir()?);
            let options = ["--function", function, "--speedup", "50"];
            measure::seconds(&mut pathprof(ours.path(), &options, &sampled, TURNS)?)?;
            // With a fixed speed-up Coz runs no baseline, so it gets the same turns in two runs.
            for speedup in ["0", "50"] {
                let options =
                    ["--fixed-line", &line_of(file, function)?, "--fixed-speedup", speedup];
                measure::seconds(&mut coz(theirs.path(), &options, &plain, TURNS / 2))?;
                drop_last_experiment(&theirs.path().join("profile.coz"))?;
            }
            let (ours, theirs) = (finding(ours.path())?, finding(theirs.path())?);
            let samples = format!("{:.0}%", 100.0 * ours["samples"].as_f64().unwrap_or(0.0));
            let real = format!("{:.1}", Spread::of(real.collect::<Vec<_>>()));
            let verdict = ours["verdict"].as_str().unwrap_or("none").to_owned();
            table.row(
                name,
                [function.to_owned(), samples, real, gain(&ours), gain(&theirs), verdict],
            );
        }
    }
    table.print();
    Ok(())
}

/// Both profilers choose their own experiments, and runs add up in one file, as a user's would.
pub fn overhead(bench: &Bench) -> Result<()> {
    let mut table = Table::new(["program", "plain, seconds", "pathprof", "Coz"]);
    for ((name, _, _), Builds { plain, sampled }) in PROGRAMS.into_iter().zip(build_all(bench)?) {
        let (ours, theirs, turns) = (tempfile::tempdir()?, tempfile::tempdir()?, TURNS * 3 / 4);
        let times =
            measure::interleaved(&[0, 1, 2], bench.rounds.min(MOST_ROUNDS), |way| match way {
                0 => measure::seconds(Command::new(&plain).arg(turns.to_string())),
                1 => measure::seconds(&mut pathprof(ours.path(), &[], &sampled, turns)?),
                _ => measure::seconds(&mut coz(theirs.path(), &[], &plain, turns)),
            })?;
        let cells = [times[0].clone(), ratios(&times[1], &times[0]), ratios(&times[2], &times[0])];
        table.row(name, cells.map(|values| format!("{:.2}", Spread::of(values))));
    }
    table.print();
    Ok(())
}
