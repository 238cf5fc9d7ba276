//! Coz's file format: lines of tab-separated `key=value` fields, with times in nanoseconds.
//!
//! pathprof adds fields, which Coz's viewer ignores, and no kinds of line, which it would refuse.

use std::str::FromStr;

use anyhow::{Context, Result, anyhow, bail, ensure};
use pathprof_profile::causal::{Experiment, Label, Progress, Run, Totals};
use pathprof_profile::text;

/// The version of the added fields.
const VERSION: u32 = 1;

pub fn startup(time: u64) -> String {
    format!("startup\ttime={time}\tpathprof={VERSION}\n")
}

fn key_field(label: &Label) -> String {
    label.key.map(|key| format!("\tkey={key:016x}")).unwrap_or_default()
}

pub fn experiment_lines(experiment: &Experiment) -> String {
    let Experiment { selected, speedup, duration, selected_samples, samples, points } = experiment;
    let first = format!(
        "experiment\tselected={}\tspeedup={:.2}\tduration={duration}\t\
         selected-samples={selected_samples}\tsamples={samples}{}\n",
        selected.text,
        f64::from(*speedup) / 100.0,
        key_field(selected)
    );
    let points = points.iter().map(|(name, progress)| match progress {
        Progress::Throughput { visits } => {
            format!("throughput-point\tname={name}\tdelta={visits}\n")
        }
        Progress::Latency { arrivals, departures, in_flight } => format!(
            "latency-point\tname={name}\tarrivals={arrivals}\tdepartures={departures}\t\
             difference={in_flight:.0}\tin-flight={in_flight:.6}\n"
        ),
    });
    std::iter::once(first).chain(points).collect()
}

pub fn totals_lines(totals: &Totals) -> String {
    let Totals { elapsed, threads, period, samples, locations } = totals;
    let first =
        format!("runtime\ttime={elapsed}\tthreads={threads}\tperiod={period}\tsamples={samples}\n");
    let locations = locations.iter().map(|(label, count)| {
        format!("samples\tlocation={}\tcount={count}{}\n", label.text, key_field(label))
    });
    std::iter::once(first).chain(locations).collect()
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
    use pathprof_profile::causal::PathKey;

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
        assert_eq!(experiment.selected.path(), Some(PathKey { function_key: 0xab, number: 3 }));
        assert_eq!(experiment.speedup, 55);
        assert_eq!(
            startup(run.started) + &experiment_lines(experiment) + &totals_lines(totals),
            SAMPLE
        );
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
