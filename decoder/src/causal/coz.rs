//! Coz's file format: lines of tab-separated `key=value` fields, with times in nanoseconds.
//!
//! pathprof adds fields, which Coz's viewer ignores, and no kinds of line, which it would refuse.

use std::fmt::{self, Display};
use std::str::FromStr;

use anyhow::{Context, Result, anyhow, bail, ensure};
use pathprof_delays::PathId;

use pathprof_profile::text;

/// The version of the added fields.
const VERSION: u32 = 1;
/// The progress point that stands for a whole run of a program that has none.
pub const WHOLE_RUN: &str = "whole run";

/// `SYMBOL#NUMBER`, and the function's key, since a symbol need not be unique.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Label {
    pub text: String,
    pub key: Option<u64>,
}

impl Label {
    /// `None` in a file that Coz itself wrote.
    pub fn path(&self) -> Option<PathId> {
        Some(PathId {
            function_key: self.key?,
            number: self.text.rsplit_once('#')?.1.parse().ok()?,
        })
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Run {
    /// Since 1970.
    pub started: u64,
    pub experiments: Vec<Experiment>,
    /// `None` while the program runs.
    pub totals: Option<Totals>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Experiment {
    pub selected: Label,
    /// As a percentage of the path's time.
    pub speedup: u32,
    /// Elapsed time less inserted delay.
    pub duration: u64,
    pub selected_samples: u64,
    /// In any path or none. Coz leaves it out.
    pub samples: u64,
    pub points: Vec<(String, Progress)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Progress {
    Throughput {
        visits: u64,
    },
    /// `in_flight` is the mean number of requests that had begun and not ended.
    Latency {
        arrivals: u64,
        departures: u64,
        in_flight: f64,
    },
}

/// Coz gives only `elapsed` and `locations`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Totals {
    pub elapsed: u64,
    pub threads: u64,
    pub period: u64,
    pub samples: u64,
    pub locations: Vec<(Label, u64)>,
}

pub fn startup(time: u64) -> String {
    format!("startup\ttime={time}\tpathprof={VERSION}\n")
}

fn key_field(label: &Label) -> String {
    label.key.map(|key| format!("\tkey={key:016x}")).unwrap_or_default()
}

impl Display for Experiment {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { selected, duration, selected_samples, samples, .. } = self;
        writeln!(
            out,
            "experiment\tselected={}\tspeedup={:.2}\tduration={duration}\t\
             selected-samples={selected_samples}\tsamples={samples}{}",
            selected.text,
            f64::from(self.speedup) / 100.0,
            key_field(selected)
        )?;
        self.points.iter().try_for_each(|(name, progress)| match progress {
            Progress::Throughput { visits } => {
                writeln!(out, "throughput-point\tname={name}\tdelta={visits}")
            }
            Progress::Latency { arrivals, departures, in_flight } => writeln!(
                out,
                "latency-point\tname={name}\tarrivals={arrivals}\tdepartures={departures}\t\
                 difference={in_flight:.0}\tin-flight={in_flight:.6}"
            ),
        })
    }
}

impl Display for Totals {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { elapsed, threads, period, samples, locations } = self;
        writeln!(
            out,
            "runtime\ttime={elapsed}\tthreads={threads}\tperiod={period}\tsamples={samples}"
        )?;
        locations.iter().try_for_each(|(label, count)| {
            writeln!(out, "samples\tlocation={}\tcount={count}{}", label.text, key_field(label))
        })
    }
}

struct Fields<'a>(&'a str);

impl Fields<'_> {
    fn text(&self, key: &str) -> Result<&str> {
        let mut values =
            self.0.split('\t').filter_map(|field| field.strip_prefix(key)?.strip_prefix('='));
        values.next().with_context(|| format!("it has no field '{key}'"))
    }

    fn number<T: FromStr>(&self, key: &str) -> Result<T> {
        let value = self.text(key)?;
        value.parse().map_err(|_| anyhow!("'{}' is no valid {key}", text::truncate(value, 40)))
    }

    /// A field that pathprof adds.
    fn or_zero(&self, key: &str) -> Result<u64> {
        self.text(key).map_or(Ok(0), |_| self.number(key))
    }

    fn label(&self, field: &str) -> Result<Label> {
        let key = self.text("key").ok().map(|key| u64::from_str_radix(key, 16)).transpose();
        Ok(Label { text: self.text(field)?.to_owned(), key: key.context("its key is not valid")? })
    }
}

pub fn parse(bytes: &[u8]) -> Result<Vec<Run>> {
    let bytes = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes);
    let start = bytes.trim_ascii_start();
    ensure!(
        start.is_empty() || start.starts_with(b"startup\t") || start.starts_with(b"experiment\t"),
        "it is not in Coz's format, which `pathprof causal run` writes"
    );
    let mut runs = Vec::new();
    for (index, line) in text::from_bytes(bytes).lines().enumerate() {
        add_line(&mut runs, line.trim_end()).with_context(|| format!("line {}", index + 1))?;
    }
    Ok(runs)
}

fn add_line(runs: &mut Vec<Run>, line: &str) -> Result<()> {
    let (kind, fields) = line.split_once('\t').unwrap_or((line, ""));
    let fields = Fields(fields);
    if kind == "startup" || runs.is_empty() && !kind.is_empty() {
        runs.push(Run::default());
    }
    let Some(run) = runs.last_mut() else { return Ok(()) };
    match kind {
        "" | "shutdown" => {}
        "startup" => {
            ensure!(fields.or_zero("pathprof")? <= VERSION.into(), "a newer pathprof wrote it");
            run.started = fields.number("time")?;
        }
        "experiment" => run.experiments.push(experiment(&fields)?),
        "throughput-point" | "progress-point" | "latency-point" => {
            let experiment = run.experiments.last_mut().context("it follows no experiment")?;
            experiment.points.push((fields.text("name")?.to_owned(), progress(kind, &fields)?));
        }
        // Coz writes the totals again and again as the run goes on.
        "runtime" => {
            run.totals = Some(Totals {
                elapsed: fields.number("time")?,
                threads: fields.or_zero("threads")?,
                period: fields.or_zero("period")?,
                samples: fields.or_zero("samples")?,
                locations: Vec::new(),
            });
        }
        "samples" => {
            let totals = run.totals.as_mut().context("it follows no 'runtime' line")?;
            totals.locations.push((fields.label("location")?, fields.number("count")?));
        }
        _ => bail!("'{}' is no kind of line in Coz's format", text::truncate(kind, 40)),
    }
    Ok(())
}

fn experiment(fields: &Fields) -> Result<Experiment> {
    let speedup: f64 = fields.number("speedup")?;
    ensure!((0.0..=1.0).contains(&speedup), "its speedup is not between 0 and 1");
    // When Coz inserts more delay than time has passed, its subtraction wraps around.
    let duration: i128 = fields.number("duration")?;
    Ok(Experiment {
        selected: fields.label("selected")?,
        speedup: (speedup * 100.0).round() as u32,
        duration: i64::try_from(duration).unwrap_or(0).max(0) as u64,
        selected_samples: fields.number("selected-samples")?,
        samples: fields.or_zero("samples")?,
        points: Vec::new(),
    })
}

fn progress(kind: &str, fields: &Fields) -> Result<Progress> {
    if kind != "latency-point" {
        return Ok(Progress::Throughput { visits: fields.number("delta")? });
    }
    let key = if fields.text("in-flight").is_ok() { "in-flight" } else { "difference" };
    let in_flight: f64 = fields.number(key)?;
    ensure!((0.0..=u64::MAX as f64).contains(&in_flight), "its {key} is out of range");
    let (arrivals, departures) = (fields.number("arrivals")?, fields.number("departures")?);
    Ok(Progress::Latency { arrivals, departures, in_flight })
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLE: &str = "startup\ttime=17\tpathprof=1\n\
        experiment\tselected=f#3\tspeedup=0.55\tduration=900\tselected-samples=4\tsamples=9\tkey=00000000000000ab\n\
        throughput-point\tname=a.c:4\tdelta=12\n\
        latency-point\tname=x=y\tarrivals=5\tdepartures=6\tdifference=2\tin-flight=1.750000\n\
        runtime\ttime=1000\tthreads=2\tperiod=10\tsamples=90\n\
        samples\tlocation=f#3\tcount=40\tkey=00000000000000ab\n";

    #[test]
    fn the_first_version_reads_and_writes_alike() {
        let [run] = &parse(SAMPLE.as_bytes()).unwrap()[..] else { panic!("there is one run") };
        let (experiment, totals) = (&run.experiments[0], run.totals.as_ref().unwrap());
        assert_eq!(experiment.selected.path(), Some(PathId { function_key: 0xab, number: 3 }));
        assert_eq!(experiment.speedup, 55);
        assert_eq!(format!("{}{experiment}{totals}", startup(run.started)), SAMPLE);
        let windows = format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n"));
        assert_eq!(parse(windows.as_bytes()).unwrap(), std::slice::from_ref(run));
    }

    #[test]
    fn damage_is_named_by_its_line() {
        let error =
            |from, to| format!("{:#}", parse(SAMPLE.replace(from, to).as_bytes()).unwrap_err());
        assert_eq!(error("delta=12", "delta=x"), "line 3: 'x' is no valid delta");
        assert_eq!(error("0.55", "NaN"), "line 2: its speedup is not between 0 and 1");
        assert_eq!(error("pathprof=1", "pathprof=2"), "line 1: a newer pathprof wrote it");
        assert_eq!(error("\tcount=40", ""), "line 6: it has no field 'count'");
    }

    #[test]
    fn no_cut_file_panics() {
        let readable = (0..SAMPLE.len()).filter(|&end| parse(&SAMPLE.as_bytes()[..end]).is_ok());
        assert!(readable.count() < SAMPLE.len() / 2);
    }
}
