//! What causal experiments predict: the gain from speeding up each path, and a verdict on it.

mod statistics;

use std::collections::BTreeMap;

use pathprof_profile::causal::{
    CausalPaths, Experiment, Label, PathKey, Progress, Run, Totals, WHOLE_RUN,
};
use pathprof_profile::program::Function;
use pathprof_profile::sampling::Sampling;

pub use self::statistics::Prediction;
use self::statistics::{Observation, predict};

/// The speed-up that paths are ranked by.
pub const HEADLINE: u32 = 50;
/// A headline with a wider interval than this says nothing.
const WIDEST_ERROR: f64 = 0.10;
/// Gains and losses below this are within what the method itself gets wrong.
pub const NEGLIGIBLE: f64 = 0.02;
/// A path is called worthless only if its gain is surely below this.
const SMALL: f64 = 0.05;

pub struct Findings<'a> {
    pub runs: usize,
    /// The runs that are left out because the program has been rebuilt since.
    pub older_runs: usize,
    pub experiments: usize,
    /// The share of elapsed time that was spent waiting, if the program has one thread.
    pub waiting: Option<f64>,
    pub points: Vec<ProgressPoint<'a>>,
}

/// One measure of progress, with its paths from most to least worth speeding up.
pub struct ProgressPoint<'a> {
    pub name: &'a str,
    pub kind: PointKind,
    pub curves: Vec<Curve<'a>>,
    /// How many more paths there are than `curves` lists.
    pub left_out: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum PointKind {
    Throughput,
    Latency,
    WholeRun,
}

/// One path's gain at each speed-up.
pub struct Curve<'a> {
    pub label: &'a Label,
    /// The function and the path's number, if the path's map is known.
    pub path: Option<(&'a Function, u64)>,
    /// Its share of all samples.
    pub samples: f64,
    pub has_most_samples: bool,
    pub experiments: usize,
    pub verdict: Verdict,
    /// The prediction at [`HEADLINE`], or at the nearest speed-up that was tried.
    pub headline: Option<Prediction>,
    pub predictions: Vec<Prediction>,
    /// The share of the run in which the path runs at all. Gains are already scaled by it.
    pub active: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Gain,
    Nothing,
    Loss,
    TooLittleData,
}

impl<'a> Findings<'a> {
    /// Lists `top` paths for each progress point.
    pub fn new(runs: &'a [Run], paths: &'a CausalPaths, top: usize) -> Self {
        let current = Vec::from_iter(runs.iter().filter(|run| run.started >= paths.replaced_at));
        let totals = Vec::from_iter(current.iter().filter_map(|&run| run.totals.as_ref()));
        let experiments = Vec::from_iter(current.iter().flat_map(|&run| &run.experiments));
        let (waiting, mut points) = if totals.iter().map(|run| run.threads).max() == Some(1) {
            let (waiting, point) = single_thread(&totals, &experiments);
            (Some(waiting), vec![point])
        } else {
            (None, from_experiments(&experiments, &Samples::of(&totals, &experiments, |_| 1.0)))
        };
        points.iter_mut().for_each(|point| point.rank(paths, top));
        let older_runs = runs.len() - current.len();
        Self { runs: current.len(), older_runs, experiments: experiments.len(), waiting, points }
    }

    pub fn curves(&self) -> impl Iterator<Item = &Curve<'a>> {
        self.points.iter().flat_map(|point| &point.curves)
    }
}

impl<'a> ProgressPoint<'a> {
    fn rank(&mut self, paths: &'a CausalPaths, top: usize) {
        let most_samples = self.curves.iter().map(|curve| curve.samples).fold(0.0, f64::max);
        let worth = |curve: &Curve| match (curve.verdict, curve.headline) {
            (Verdict::TooLittleData, _) | (_, None) => (false, curve.samples),
            (_, Some(headline)) => (true, headline.gain),
        };
        self.curves
            .sort_by(|a, b| worth(b).0.cmp(&worth(a).0).then(worth(b).1.total_cmp(&worth(a).1)));
        self.left_out = self.curves.len().saturating_sub(top);
        self.curves.truncate(top);
        for curve in &mut self.curves {
            curve.has_most_samples = curve.samples > 0.0 && curve.samples == most_samples;
            curve.path = (curve.label.path())
                .and_then(|path| Some((paths.function(path.function_key)?, path.number)));
        }
    }
}

impl<'a> Curve<'a> {
    fn new(
        label: &'a Label,
        samples: f64,
        mut predictions: Vec<Prediction>,
        experiments: usize,
        active: f64,
    ) -> Self {
        for prediction in &mut predictions {
            prediction.gain *= active;
            prediction.error = prediction.error.map(|error| error * active);
        }
        let headline = predictions.iter().copied().min_by_key(|at| at.speedup.abs_diff(HEADLINE));
        Self {
            label,
            path: None,
            samples,
            has_most_samples: false,
            experiments,
            verdict: Verdict::of(headline, &predictions),
            headline,
            predictions,
            active,
        }
    }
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
}

/// Samples summed over runs.
struct Samples<'a> {
    by_path: BTreeMap<&'a Label, f64>,
    total: f64,
}

impl<'a> Samples<'a> {
    /// `weight` gives what one sample of a run counts for.
    fn of(
        totals: &[&'a Totals],
        experiments: &[&'a Experiment],
        weight: impl Fn(&Totals) -> f64,
    ) -> Self {
        let mut sum = Self { by_path: BTreeMap::new(), total: 0.0 };
        for run in totals {
            for (label, count) in &run.locations {
                *sum.by_path.entry(label).or_default() += *count as f64 * weight(run);
            }
            let located: f64 = run.locations.iter().map(|(_, count)| *count as f64).sum();
            sum.total += located.max(run.samples as f64) * weight(run);
        }
        // A function that was tried whole has the samples of all its paths.
        let mut by_function = BTreeMap::<_, f64>::new();
        sum.by_path
            .iter()
            .for_each(|(label, own)| *by_function.entry(label.key).or_default() += own);
        for label in experiments.iter().map(|experiment| &experiment.selected) {
            if label.path().is_some_and(PathKey::is_whole_function) {
                sum.by_path.insert(label, by_function.get(&label.key).copied().unwrap_or(0.0));
            }
        }
        sum
    }

    fn share(&self, label: &Label) -> f64 {
        self.by_path.get(label).map_or(0.0, |samples| samples / self.total.max(1.0))
    }
}

/// With no other thread to delay, an experiment could only measure the path's own time, which the
/// samples give better. Also returns the share of the run that was spent waiting.
fn single_thread<'a>(
    totals: &[&'a Totals],
    experiments: &[&'a Experiment],
) -> (f64, ProgressPoint<'a>) {
    let elapsed = totals.iter().map(|run| run.elapsed as f64).sum::<f64>().max(1.0);
    let (time, counts) = (
        Samples::of(totals, experiments, |run| run.period as f64),
        Samples::of(totals, experiments, |_| 1.0),
    );
    let busy = (time.total / elapsed).min(1.0);
    let sampling = Sampling { period: 1.0, on_paths: counts.total as u64, pathless: 0 };
    let curve = |(&label, &samples): (&&'a Label, &f64)| {
        let (share, error) = (time.share(label) * busy, sampling.error(samples as u64) * busy);
        let predictions = [25, 50, 75, 100].map(|speedup| {
            let part = f64::from(speedup) / 100.0;
            Prediction { speedup, gain: share * part, error: Some(error * part), experiments: 0 }
        });
        let mut curve = Curve::new(label, time.share(label), predictions.into(), 0, 1.0);
        if curve.verdict == Verdict::Nothing {
            // With one thread, any time that is taken out of a path is saved.
            curve.verdict = Verdict::Gain;
        }
        curve
    };
    let curves = counts.by_path.iter().filter(|(_, samples)| **samples > 0.0).map(curve).collect();
    (1.0 - busy, ProgressPoint { name: WHOLE_RUN, kind: PointKind::WholeRun, curves, left_out: 0 })
}

fn from_experiments<'a>(
    experiments: &[&'a Experiment],
    samples: &Samples,
) -> Vec<ProgressPoint<'a>> {
    let mut observed = BTreeMap::<_, BTreeMap<_, Vec<_>>>::new();
    for &experiment in experiments {
        for (name, progress) in &experiment.points {
            let (kind, seen) = observe(name, *progress, experiment.duration as f64);
            let by_path = observed.entry((kind, name)).or_default();
            by_path.entry(&experiment.selected).or_default().push((experiment, seen));
        }
    }
    let points = observed.into_iter().map(|((kind, name), by_path)| {
        // Whole runs are alike whichever path was chosen, so they share their baselines.
        let baselines = by_path.values().flatten().filter(|(done, _)| done.speedup == 0);
        let baselines: Vec<_> = baselines.map(|&(_, seen)| seen).collect();
        let curves = by_path.iter().map(|(&label, done)| {
            let mut levels = BTreeMap::<_, Vec<_>>::new();
            for &(experiment, seen) in done {
                levels.entry(experiment.speedup).or_default().push(seen);
            }
            let mut active = active_share(samples.share(label), done.iter().map(|pair| pair.0));
            if kind == PointKind::WholeRun {
                levels.insert(0, baselines.clone());
                active = 1.0;
            }
            Curve::new(label, samples.share(label), predict(&levels), done.len(), active)
        });
        ProgressPoint { name, kind, curves: curves.collect(), left_out: 0 }
    });
    points.collect()
}

/// By Little's law, mean latency is the time that all requests spent in flight over their number.
fn observe(name: &str, progress: Progress, duration: f64) -> (PointKind, Observation) {
    match progress {
        Progress::Throughput { visits } => (
            if name == WHOLE_RUN { PointKind::WholeRun } else { PointKind::Throughput },
            Observation { time: duration, units: visits as f64 },
        ),
        Progress::Latency { arrivals, in_flight, .. } => {
            (PointKind::Latency, Observation { time: in_flight * duration, units: arrivals as f64 })
        }
    }
}

/// A path is chosen only while it runs, so its experiments overstate its worth to a program that
/// has other phases. Its share of samples then is higher than overall by the same factor.
fn active_share<'a>(overall: f64, experiments: impl Iterator<Item = &'a Experiment>) -> f64 {
    let (selected, all) = experiments.fold((0.0, 0.0), |(selected, all), experiment| {
        (selected + experiment.selected_samples as f64, all + experiment.samples as f64)
    });
    // Near 1 the ratio is only noise, and without totals it is unknown.
    Some(overall * all / selected).filter(|&share| share > 0.0 && share < 0.9).unwrap_or(1.0)
}
