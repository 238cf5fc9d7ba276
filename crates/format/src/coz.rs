//! Coz's file format: lines of tab-separated `key=value` fields, with times in nanoseconds.
//! Since 0.2.5 Coz writes each line as a JSON object instead, with the same fields.
//!
//! pathprof adds fields, which Coz's viewer ignores, and no kinds of line, which it would refuse.

use std::io::Read;
use std::str::FromStr;

use anyhow::{Context, Result, anyhow, bail, ensure};
use pathprof_profile::causal::{Experiment, Label, Progress, Run, Totals};
use pathprof_profile::text;

use crate::limits;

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

struct Fields(Vec<(String, String)>);

impl Fields {
    /// Also returns the kind of line.
    fn of(line: &str) -> Result<(String, Self)> {
        if !line.starts_with('{') {
            let (kind, fields) = line.split_once('\t').unwrap_or((line, ""));
            let pairs = fields.split('\t').filter_map(|field| field.split_once('='));
            return Ok((
                kind.into(),
                Self(pairs.map(|(key, it)| (key.into(), it.into())).collect()),
            ));
        }
        let object: serde_json::Map<_, _> =
            serde_json::from_str(line).map_err(|_| anyhow!("it is not valid JSON"))?;
        let pairs = object.into_iter().map(|(key, value)| {
            (key.replace('_', "-"), value.as_str().map_or_else(|| value.to_string(), String::from))
        });
        let fields = Self(pairs.collect());
        Ok((fields.text("type")?.to_owned(), fields))
    }

    fn text(&self, key: &str) -> Result<&str> {
        let field = self.0.iter().find(|field| field.0 == key);
        field.map(|field| &*field.1).with_context(|| format!("it has no field '{key}'"))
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

/// A file's bytes. One of another kind, however large, is refused after its first few.
pub fn read(mut file: impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.by_ref().take(4096).read_to_end(&mut bytes)?;
    check_start(&bytes)?;
    file.take(limits::COZ_BYTES).read_to_end(&mut bytes)?;
    ensure!(
        bytes.len() as u64 <= limits::COZ_BYTES,
        "it passes the limit of {} bytes",
        limits::COZ_BYTES
    );
    Ok(bytes)
}

fn without_mark(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes)
}

pub fn is_json(bytes: &[u8]) -> bool {
    without_mark(bytes).trim_ascii_start().starts_with(b"{\"type\"")
}

fn check_start(bytes: &[u8]) -> Result<()> {
    let start = without_mark(bytes).trim_ascii_start();
    let is_tabbed = start.starts_with(b"startup\t") || start.starts_with(b"experiment\t");
    ensure!(
        start.is_empty() || is_tabbed || is_json(bytes),
        "it is not in Coz's format, which `pathprof causal run` writes"
    );
    Ok(())
}

pub fn parse(bytes: &[u8]) -> Result<Vec<Run>> {
    check_start(bytes)?;
    let mut runs = Vec::new();
    for (index, line) in text::from_bytes(without_mark(bytes)).lines().enumerate() {
        add_line(&mut runs, line.trim_end()).with_context(|| format!("line {}", index + 1))?;
    }
    Ok(runs)
}

fn add_line(runs: &mut Vec<Run>, line: &str) -> Result<()> {
    let (kind, fields) = Fields::of(line)?;
    let kind = &*kind;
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
    fn lines_of_json_read_as_their_tabbed_form_does() {
        let json = r#"{"type":"startup","time":1}
{"type":"experiment","selected":"a.c:3","speedup":0.50,"duration":18446744073709551615,"selected_samples":9}
{"type":"latency-point","name":"a \"b\"","arrivals":5,"departures":6,"difference":2}"#;
        let tabbed = "startup\ttime=1\n\
            experiment\tselected=a.c:3\tspeedup=0.50\tduration=0\tselected-samples=9\n\
            latency-point\tname=a \"b\"\tarrivals=5\tdepartures=6\tdifference=2";
        assert_eq!(parse(json.as_bytes()).unwrap(), parse(tabbed.as_bytes()).unwrap());
    }

    #[test]
    fn an_endless_file_of_another_kind_is_refused() {
        assert!(read(std::io::repeat(0)).unwrap_err().to_string().contains("not in Coz's format"));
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
