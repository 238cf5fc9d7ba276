//! What the experiments say, in the order and words that every format shows.

use std::collections::BTreeMap;

use serde::Serialize;

pub use super::statistics::Prediction;
use super::statistics::{Observation, predict};
use pathprof_analysis::source::Sources;
use pathprof_profile::causal::{CausalPaths, Experiment, Label, Progress, Run, Totals, WHOLE_RUN};
use pathprof_profile::short_name::short_name;
use pathprof_render::drawing::{Drawing, Options, PathDrawer};
use pathprof_render::numbers::{counted, percent};

/// The speed-up that paths are ranked by.
const HEADLINE: u32 = 50;
/// A headline with a wider interval than this says nothing.
const WIDEST_ERROR: f64 = 0.10;
/// Gains and losses below this are within what the method itself gets wrong.
const NEGLIGIBLE: f64 = 0.02;
/// A path is called worthless only if its gain is surely below this.
const SMALL: f64 = 0.05;

#[derive(Serialize)]
pub struct Findings {
    pub runs: usize,
    pub experiments: usize,
    /// The share of elapsed time that was spent waiting, if the program has one thread.
    pub waiting: Option<f64>,
    pub notes: Vec<String>,
    pub points: Vec<Point>,
}

/// One measure of progress, with its paths from most to least worth speeding up.
#[derive(Serialize)]
pub struct Point {
    pub name: String,
    pub kind: Kind,
    pub paths: Vec<Curve>,
    /// How many more paths there are than `paths` lists.
    pub left_out: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Throughput,
    Latency,
    WholeRun,
}

#[derive(Serialize)]
pub struct Curve {
    pub label: String,
    pub key: Option<String>,
    /// Short and demangled, with the path's number.
    pub name: String,
    /// Its share of all samples.
    pub samples: f64,
    pub experiments: usize,
    pub verdict: Verdict,
    /// The prediction at 50%, or at the nearest speed-up that was tried.
    pub headline: Option<Prediction>,
    pub predictions: Vec<Prediction>,
    /// The share of the run in which the path runs at all. Gains are already scaled by it.
    pub active: f64,
    pub summary: String,
    #[serde(skip)]
    pub drawing: Option<Drawing>,
    #[serde(skip)]
    source: Label,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Gain,
    Nothing,
    Loss,
    TooLittleData,
}

impl Verdict {
    fn of(headline: Option<Prediction>, predictions: &[Prediction]) -> Self {
        let Some(Prediction { gain, error: Some(error @ ..=WIDEST_ERROR), .. }) = headline else {
            return Self::TooLittleData;
        };
        let surely_gains = |at: &Prediction| at.error.is_some_and(|error| at.gain - error > SMALL);
        if gain > error && gain > NEGLIGIBLE {
            Self::Gain
        } else if gain + error < -SMALL {
            Self::Loss
        } else if gain + error < SMALL && !predictions.iter().any(surely_gains) {
            Self::Nothing
        } else {
            Self::TooLittleData
        }
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::Gain => "worth speeding up",
            Self::Nothing => "worth nothing",
            Self::Loss => "would slow it down",
            Self::TooLittleData => "too little data",
        }
    }
}

impl Prediction {
    /// Such as `12.5% ± 0.8`.
    pub fn words(&self) -> String {
        // Adding 0 turns -0 into 0.
        let gain = (self.gain * 1000.0).round() / 10.0 + 0.0;
        let error = self.error.map_or("?".into(), |error| format!("{:.1}", error * 100.0));
        format!("{gain:.1}% ± {error}")
    }
}

impl Point {
    pub fn title(&self) -> String {
        match self.kind {
            Kind::Throughput => format!("Time for each visit to {}", self.name),
            Kind::Latency => format!("Latency of {}", self.name),
            Kind::WholeRun => "Time for a whole run".into(),
        }
    }

    /// The least and the greatest gain to draw, shared by its curves so that they compare.
    pub fn scale(&self) -> (f64, f64) {
        let gains = || self.paths.iter().flat_map(|curve| &curve.predictions).map(|at| at.gain);
        let tenths = |gain: f64| ((gain + NEGLIGIBLE) * 10.0).ceil().min(10.0) / 10.0;
        (-tenths(-gains().fold(0.0, f64::min)), tenths(gains().fold(0.0, f64::max)))
    }
}

impl Curve {
    /// The headline for a table, which names the speed-up only if it is not the usual one.
    pub fn headline_words(&self) -> String {
        match self.headline {
            Some(at) if at.speedup == HEADLINE => at.words(),
            Some(at) => format!("{} at {}%", at.words(), at.speedup),
            None => "unknown".into(),
        }
    }
}

/// Samples summed over runs.
struct Samples<'a> {
    by_path: BTreeMap<&'a Label, f64>,
    total: f64,
}

impl<'a> Samples<'a> {
    /// `weight` gives what one sample of a run counts for.
    fn of(totals: &[&'a Totals], weight: impl Fn(&Totals) -> f64) -> Self {
        let mut sum = Self { by_path: BTreeMap::new(), total: 0.0 };
        for run in totals {
            for (label, count) in &run.locations {
                *sum.by_path.entry(label).or_default() += *count as f64 * weight(run);
            }
            let located: f64 = run.locations.iter().map(|(_, count)| *count as f64).sum();
            sum.total += located.max(run.samples as f64) * weight(run);
        }
        sum
    }

    fn share(&self, label: &Label) -> f64 {
        self.by_path.get(label).map_or(0.0, |samples| samples / self.total.max(1.0))
    }
}

impl Findings {
    pub fn new(runs: &[Run], paths: &CausalPaths, top: usize) -> Self {
        let (current, older): (Vec<_>, Vec<_>) =
            runs.iter().partition(|run| run.started >= paths.replaced_at);
        let totals: Vec<_> = current.iter().filter_map(|run| run.totals.as_ref()).collect();
        let experiments: Vec<_> = current.iter().flat_map(|run| &run.experiments).collect();
        let mut findings = Self {
            runs: current.len(),
            experiments: experiments.len(),
            waiting: None,
            notes: Vec::new(),
            points: Vec::new(),
        };
        if !older.is_empty() {
            let older = counted(older.len() as u64, "run");
            findings
                .notes
                .push(format!("The program has been rebuilt. Left out: {older} of older builds."));
        }
        if totals.iter().map(|run| run.threads).max() == Some(1) {
            findings.add_single_thread(&totals);
        } else {
            findings.add_experiments(&experiments, &Samples::of(&totals, |_| 1.0));
        }
        findings.points.iter_mut().for_each(|point| rank(point, paths, top));
        findings.advise();
        findings
    }

    /// With nobody to delay, an experiment can only measure the path's own time, and less well.
    fn add_single_thread(&mut self, totals: &[&Totals]) {
        let elapsed = totals.iter().map(|run| run.elapsed as f64).sum::<f64>().max(1.0);
        let (time, counts) =
            (Samples::of(totals, |run| run.period as f64), Samples::of(totals, |_| 1.0));
        let busy = (time.total / elapsed).min(1.0);
        let sampling = pathprof_profile::sampling::Sampling {
            period: 1.0,
            on_paths: counts.total as u64,
            pathless: 0,
        };
        self.waiting = Some(1.0 - busy);
        self.notes.push(format!(
            "The program has a single thread, so a path's gain is simply its CPU time as a share of \
             elapsed time. {} of the run was spent waiting, which no faster path can shorten.",
            percent(1.0 - busy)
        ));
        let curve = |(&label, &samples): (&&Label, &f64)| {
            let (share, error) = (time.share(label) * busy, sampling.error(samples as u64) * busy);
            let predictions = [25, 50, 75, 100].map(|speedup| {
                let part = f64::from(speedup) / 100.0;
                Prediction {
                    speedup,
                    gain: share * part,
                    error: Some(error * part),
                    experiments: 0,
                }
            });
            let mut curve = curve(label, time.share(label), predictions.into(), 0, 1.0);
            if curve.verdict == Verdict::Nothing {
                // It is no mystery here: any time taken out of the path is saved.
                curve.verdict = Verdict::Gain;
            }
            curve
        };
        let paths =
            counts.by_path.iter().filter(|(_, samples)| **samples > 0.0).map(curve).collect();
        self.points.push(Point {
            name: WHOLE_RUN.into(),
            kind: Kind::WholeRun,
            paths,
            left_out: 0,
        });
    }

    fn add_experiments(&mut self, experiments: &[&Experiment], samples: &Samples) {
        let mut points = BTreeMap::<_, BTreeMap<_, Vec<_>>>::new();
        for &experiment in experiments {
            for (name, progress) in &experiment.points {
                let (kind, seen) = observe(name, *progress, experiment.duration as f64);
                let by_path = points.entry((kind, name)).or_default();
                by_path.entry(&experiment.selected).or_default().push((experiment, seen));
            }
        }
        for ((kind, name), by_path) in points {
            // Whole runs are alike whichever path was chosen, so they share their baselines.
            let all = by_path.values().flatten().filter(|(done, _)| done.speedup == 0);
            let baselines: Vec<_> = all.map(|&(_, seen)| seen).collect();
            let curve = |(&label, done): (&&Label, &Vec<(&Experiment, Observation)>)| {
                let mut levels = BTreeMap::<_, Vec<_>>::new();
                done.iter()
                    .for_each(|(done, seen)| levels.entry(done.speedup).or_default().push(*seen));
                let mut active = active_share(samples.share(label), done.iter().map(|pair| pair.0));
                if kind == Kind::WholeRun {
                    levels.insert(0, baselines.clone());
                    active = 1.0;
                }
                curve(label, samples.share(label), predict(&levels), done.len(), active)
            };
            let paths = by_path.iter().map(curve).collect();
            self.points.push(Point { name: name.clone(), kind, paths, left_out: 0 });
        }
    }

    fn advise(&mut self) {
        let curves = || self.points.iter().flat_map(|point| &point.paths);
        if curves().all(|curve| curve.verdict == Verdict::TooLittleData) {
            self.notes.push(
                "There is too little data to say which path matters. Runs add up: run the program \
                 again, or for longer, or with --runs. --function and --path spend every \
                 experiment on fewer paths."
                    .into(),
            );
        }
    }

    /// Draws each listed path on its source.
    pub fn draw(&mut self, paths: &CausalPaths, sources: &Sources) {
        for curve in self.points.iter_mut().flat_map(|point| &mut point.paths) {
            curve.drawing = curve.source.path().and_then(|id| {
                let function = paths.function(id.function_key)?;
                let path = function.map().numbering.decode(id.number)?;
                Some(PathDrawer::new(function, sources, Options::default()).draw(&path))
            });
        }
    }
}

/// By Little's law, mean latency is the time that all requests spent in flight over their number.
fn observe(name: &str, progress: Progress, duration: f64) -> (Kind, Observation) {
    match progress {
        Progress::Throughput { visits } => (
            if name == WHOLE_RUN { Kind::WholeRun } else { Kind::Throughput },
            Observation { time: duration, units: visits as f64 },
        ),
        Progress::Latency { arrivals, in_flight, .. } => {
            (Kind::Latency, Observation { time: in_flight * duration, units: arrivals as f64 })
        }
    }
}

/// A path is chosen only while it runs, so its experiments overstate its worth to a program that
/// has other phases. Its share of samples then is higher than overall by the same factor.
fn active_share<'a>(overall: f64, experiments: impl Iterator<Item = &'a Experiment>) -> f64 {
    let (selected, all) = experiments.fold((0.0, 0.0), |(selected, all), experiment| {
        (selected + experiment.selected_samples as f64, all + experiment.samples as f64)
    });
    // Near 1 it is only noise, and without totals it is unknown.
    Some(overall * all / selected).filter(|&share| share > 0.0 && share < 0.9).unwrap_or(1.0)
}

fn curve(
    label: &Label,
    samples: f64,
    mut predictions: Vec<Prediction>,
    experiments: usize,
    active: f64,
) -> Curve {
    for prediction in &mut predictions {
        prediction.gain *= active;
        prediction.error = prediction.error.map(|error| error * active);
    }
    let headline = predictions.iter().copied().min_by_key(|at| at.speedup.abs_diff(HEADLINE));
    Curve {
        label: label.text.clone(),
        key: label.key.map(|key| format!("{key:016x}")),
        name: label.text.clone(),
        samples,
        experiments,
        verdict: Verdict::of(headline, &predictions),
        headline,
        predictions,
        active,
        summary: String::new(),
        drawing: None,
        source: label.clone(),
    }
}

fn rank(point: &mut Point, paths: &CausalPaths, top: usize) {
    let most_samples = point.paths.iter().map(|curve| curve.samples).fold(0.0, f64::max);
    let worth = |curve: &Curve| match (curve.verdict, curve.headline) {
        (Verdict::TooLittleData, _) | (_, None) => (false, curve.samples),
        (_, Some(headline)) => (true, headline.gain),
    };
    point.paths.sort_by(|a, b| worth(b).0.cmp(&worth(a).0).then(worth(b).1.total_cmp(&worth(a).1)));
    point.left_out = point.paths.len().saturating_sub(top);
    point.paths.truncate(top);
    for curve in &mut point.paths {
        curve.summary = summary(curve, curve.samples > 0.0 && curve.samples == most_samples);
        let id = curve.source.path();
        if let Some((id, function)) = id.and_then(|id| Some((id, paths.function(id.function_key)?)))
        {
            curve.name = format!("{}#{}", short_name(&function.name), id.number);
        }
    }
}

fn summary(curve: &Curve, has_most_samples: bool) -> String {
    let effect = curve.headline.map(|at| {
        format!("Taking {}% off its time would save {} of the program's.", at.speedup, at.words())
    });
    let effect = effect.unwrap_or_default();
    let mut summary = match curve.verdict {
        Verdict::Gain => effect,
        Verdict::Nothing if has_most_samples => {
            format!("It has the most samples, but speeding it up is worth nothing. {effect}")
        }
        Verdict::Nothing => format!("Speeding it up is worth nothing. {effect}"),
        Verdict::Loss => format!(
            "Speeding it up would slow the program down, which suggests contention. {effect}"
        ),
        Verdict::TooLittleData => {
            format!(
                "There is too little data to tell ({}).",
                counted(curve.experiments as u64, "experiment")
            )
        }
    };
    if curve.active < 1.0 {
        summary += &format!(
            " It runs in about {} of the run, and gains are scaled to match.",
            percent(curve.active)
        );
    }
    summary
}
