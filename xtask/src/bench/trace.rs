//! Whole program paths, beside `xz -6 -T1` on the same events at 4 bytes each.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use fs_err as fs;
use pathprof_workloads::{Program, Workload};

use super::build::{self, Executable};
use super::cache::Key;
use super::measure::{self, Usage};
use super::overhead::Comparison;
use super::spread::geometric_mean;
use super::table::Table;
use super::variant::Variant;
use super::{Bench, artefacts};
use crate::{setup, shell};

struct Recorded {
    dir: tempfile::TempDir,
    events: f64,
    grammar_bytes: f64,
    /// The CPU time is the recorder's alone. The memory is the larger of its and the program's.
    recorder: Usage,
}

pub fn run(bench: &Bench) -> Result<()> {
    setup::require(&["xz-utils"])?;
    let variants = vec![Variant::pathprof("trace", "mode=trace")?];
    let built = Comparison::build(bench, &Workload::SIX, variants)?;
    let mut sizes =
        Table::new(["program", "million events", "xz, kB", "trace, kB", "times smaller"]);
    let mut times = Table::new([
        "program",
        "xz, CPU s",
        "recorder, CPU s",
        "of xz",
        "hot, CPU s",
        "recorder, MB",
        "plain, s",
        "recorded, s",
        "slowdown",
    ]);
    let mut ratios = Vec::new();
    for (name, builds) in built.programs {
        let Recorded { dir, events, grammar_bytes, recorder } = record(&builds[1])?;
        let plain = measure::seconds(&mut builds[0].command_in(dir.path()))?;
        let hot =
            measure::usage(artefacts::pathprof("wpp hot")?.current_dir(dir.path()))?.cpu_seconds;
        let (xz_bytes, xz_seconds) = xz(dir.path())?;
        let [smaller, of_xz, slowdown] = [
            xz_bytes / grammar_bytes,
            recorder.cpu_seconds / xz_seconds,
            recorder.wall_seconds / plain,
        ];
        ratios.push([smaller, of_xz, slowdown]);
        sizes.row(
            &name,
            cells([(events / 1e6, 0), (xz_bytes / 1e3, 0), (grammar_bytes / 1e3, 1), (smaller, 2)]),
        );
        times.row(
            &name,
            cells([
                (xz_seconds, 1),
                (recorder.cpu_seconds, 1),
                (of_xz, 2),
                (hot, 2),
                (recorder.peak_megabytes, 0),
                (plain, 2),
                (recorder.wall_seconds, 1),
                (slowdown, 1),
            ]),
        );
    }
    let mean = |column: usize| geometric_mean(ratios.iter().map(|row| row[column]));
    let blank = String::new;
    sizes.row("geomean", [blank(), blank(), blank(), format!("{:.2}", mean(0))]);
    let (of_xz, slowdown) = (format!("{:.2}", mean(1)), format!("{:.1}", mean(2)));
    times.row("geomean", [blank(), blank(), of_xz, blank(), blank(), blank(), blank(), slowdown]);
    sizes.print();
    times.print();
    Ok(())
}

/// The example's two orders are steady: one repeats, and the other is noise throughout.
pub fn scaling(bench: &Bench) -> Result<()> {
    let sources = vec![shell::root().join("examples/sessions/sessions.c")];
    let program = Program { is_cxx: false, flags: Vec::new(), sources, run_args: Vec::new() };
    let variant = Variant::pathprof("trace", "mode=trace;at=source")?;
    let built = build::program("sessions", &program, &variant)?;
    bench.start_measuring()?;
    let mut table =
        Table::new(["order", "million events", "CPU s", "ten times as many, CPU s", "ratio", "MB"]);
    for order in ["in-order", "shuffled"] {
        let run = |rounds: &str| {
            record(&Executable { args: vec![order.into(), rounds.into()], ..built.clone() })
        };
        let (small, large) = (run("2500")?, run("25000")?.recorder);
        let (events, small) = (small.events / 1e6, small.recorder.cpu_seconds);
        let ratio = large.cpu_seconds / small;
        table.row(
            order,
            cells([
                (events, 0),
                (small, 2),
                (large.cpu_seconds, 2),
                (ratio, 1),
                (large.peak_megabytes, 0),
            ]),
        );
    }
    table.print();
    Ok(())
}

/// Figures, each with its number of decimals.
fn cells<const N: usize>(figures: [(f64, usize); N]) -> [String; N] {
    figures.map(|(figure, decimals)| format!("{figure:.decimals$}"))
}

fn record(build: &Executable) -> Result<Recorded> {
    let dir = tempfile::tempdir()?;
    let mut record = artefacts::pathprof("wpp record --quiet --")?;
    record.args(["time", "--format=%U %S", "--output=program"]).current_dir(dir.path());
    let mut recorder = measure::usage(record.arg(&build.path).args(&build.args))?;
    for seconds in fs::read_to_string(dir.path().join("program"))?.split_whitespace() {
        recorder.cpu_seconds -= seconds.parse::<f64>()?;
    }
    let mut stats = artefacts::pathprof("wpp stats --format=json")?;
    let stats: serde_json::Value = shell::json(stats.current_dir(dir.path()))?;
    ensure!(stats["incomplete"][0].is_null(), "the trace of {} is incomplete", build.label);
    let field =
        |name: &str| stats[name].as_f64().with_context(|| format!("no {name} in `wpp stats`"));
    Ok(Recorded { events: field("events")?, grammar_bytes: field("grammar_bytes")?, recorder, dir })
}

/// xz's bytes and CPU seconds on the events of the trace in `dir`. It takes minutes, so it is kept
/// for as long as the events stay the same.
fn xz(dir: &Path) -> Result<(f64, f64)> {
    shell::run(artefacts::pathprof("wpp expand --format=raw -o events")?.current_dir(dir))?;
    let folder = Key::default().contents([dir.join("events")])?.folder("xz", |kept| {
        let usage =
            measure::usage(Command::new("xz").args(["-6", "-T1", "events"]).current_dir(dir))?;
        let figures = (fs::metadata(dir.join("events.xz"))?.len(), usage.cpu_seconds);
        Ok(fs::write(kept.join("figures.json"), serde_json::to_vec(&figures)?)?)
    })?;
    Ok(serde_json::from_slice(&fs::read(folder.join("figures.json"))?)?)
}
