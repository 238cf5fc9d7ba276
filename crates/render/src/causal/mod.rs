//! The findings of causal experiments, in the words that every format shares.

pub mod html;
pub mod json;
pub mod text;

use pathprof_analysis::causal::{
    Curve, Findings, HEADLINE, NEGLIGIBLE, PointKind, Prediction, ProgressPoint, Verdict,
};
use pathprof_analysis::source::Sources;
use pathprof_profile::causal::PathKey;
use pathprof_profile::short_name::short_name;

use crate::drawing::{Drawing, Options, PathDrawer};
use crate::numbers::{counted, percent};
use crate::route::path_name;

/// Such as `40 experiments in 2 runs`.
fn extent(findings: &Findings) -> String {
    let experiments = counted(findings.experiments as u64, "experiment");
    format!("{experiments} in {}", counted(findings.runs as u64, "run"))
}

fn notes(findings: &Findings) -> Vec<String> {
    let mut notes = Vec::new();
    if findings.older_runs > 0 {
        let older = counted(findings.older_runs as u64, "run");
        notes.push(format!("The program has been rebuilt. Left out: {older} of older builds."));
    }
    if let Some(waiting) = findings.waiting {
        notes.push(format!(
            "The program has a single thread, so a path's gain is simply its CPU time as a share of \
             elapsed time. {} of the run was spent waiting, which no faster path can shorten.",
            percent(waiting)
        ));
    }
    if findings.curves().all(|curve| curve.verdict == Verdict::TooLittleData) {
        notes.push(
            "There is too little data to say which path matters. Runs add up: run the program \
             again, or for longer, or with --runs. --function and --path spend every \
             experiment on fewer paths."
                .into(),
        );
    }
    notes
}

fn heading(point: &ProgressPoint) -> String {
    match point.kind {
        PointKind::Throughput => format!("Time for each visit to {}", point.name),
        PointKind::Latency => format!("Latency of {}", point.name),
        PointKind::WholeRun => "Time for a whole run".into(),
    }
}

/// The least and the greatest gain to plot, shared by a point's curves so that they compare.
fn gain_axis(point: &ProgressPoint) -> (f64, f64) {
    let gains = || point.curves.iter().flat_map(|curve| &curve.predictions).map(|at| at.gain);
    let tenths = |gain: f64| ((gain + NEGLIGIBLE) * 10.0).ceil().min(10.0) / 10.0;
    (-tenths(-gains().fold(0.0, f64::min)), tenths(gains().fold(0.0, f64::max)))
}

fn name(curve: &Curve) -> String {
    let known = curve.path.map(|(function, number)| match number {
        PathKey::WHOLE_FUNCTION => format!("all of {}", short_name(&function.name)),
        number => path_name(function, number),
    });
    known.unwrap_or_else(|| curve.label.text.clone())
}

fn drawing(curve: &Curve, sources: &Sources) -> Option<Drawing> {
    let (function, number) = curve.path?;
    let path = function.map().numbering.decode(number)?;
    Some(PathDrawer::new(function, sources, Options::default()).draw(&path))
}

fn verdict(curve: &Curve) -> &'static str {
    match curve.verdict {
        Verdict::Gain => "worth speeding up",
        Verdict::Nothing => "worth nothing",
        Verdict::Loss => "would slow it down",
        Verdict::TooLittleData => "too little data",
    }
}

/// Such as `12.5% ± 0.8`.
fn gain(prediction: &Prediction) -> String {
    // Adding 0 turns -0 into 0.
    let gain = (prediction.gain * 1000.0).round() / 10.0 + 0.0;
    let error = prediction.error.map_or("?".into(), |error| format!("{:.1}", error * 100.0));
    format!("{gain:.1}% ± {error}")
}

/// The gain for a table, which names the speed-up only if it is not the usual one.
fn headline(curve: &Curve) -> String {
    match &curve.headline {
        Some(at) if at.speedup == HEADLINE => gain(at),
        Some(at) => format!("{} at {}%", gain(at), at.speedup),
        None => "unknown".into(),
    }
}

fn summary(curve: &Curve) -> String {
    let effect = curve.headline.map(|at| {
        format!("Taking {}% off its time would save {} of the program's.", at.speedup, gain(&at))
    });
    let effect = effect.unwrap_or_default();
    let mut summary = match curve.verdict {
        Verdict::Gain => effect,
        Verdict::Nothing if curve.has_most_samples => {
            format!("It has the most samples, but speeding it up is worth nothing. {effect}")
        }
        Verdict::Nothing => format!("Speeding it up is worth nothing. {effect}"),
        Verdict::Loss => format!(
            "Speeding it up would slow the program down, which suggests contention. {effect}"
        ),
        Verdict::TooLittleData => {
            let experiments = counted(curve.experiments as u64, "experiment");
            format!("There is too little data to tell ({experiments}).")
        }
    };
    if curve.active < 1.0 {
        let active = percent(curve.active);
        summary +=
            &format!(" It runs in about {active} of the run, and gains are scaled to match.");
    }
    summary
}
