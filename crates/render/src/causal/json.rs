//! `causal report --format json`. The schema that `docs/reference/json.md` describes.

use std::io::{self, Write};

use pathprof_analysis::causal::{Curve, Findings, PointKind, Prediction, ProgressPoint, Verdict};
use serde::Serialize;

use crate::json::{self, object};

pub fn write(out: &mut dyn Write, findings: &Findings) -> io::Result<()> {
    let document = object! {
        schema: u32 = 1,
        runs: usize = findings.runs,
        experiments: usize = findings.experiments,
        waiting: Option<f64> = findings.waiting,
        notes: Vec<String> = super::notes(findings),
        points: Vec<_> = findings.points.iter().map(point).collect(),
    };
    json::write(out, &document)
}

fn point(point: &ProgressPoint) -> impl Serialize {
    object! {
        name: &str = point.name,
        kind: &str = match point.kind {
            PointKind::Throughput => "throughput",
            PointKind::Latency => "latency",
            PointKind::WholeRun => "whole-run",
        },
        paths: Vec<_> = point.curves.iter().map(curve).collect(),
        left_out: usize = point.left_out,
    }
}

fn curve(curve: &Curve) -> impl Serialize {
    object! {
        label: &str = &curve.label.text,
        key: Option<String> = curve.label.key.map(|key| format!("{key:016x}")),
        name: String = super::name(curve),
        samples: f64 = curve.samples,
        experiments: usize = curve.experiments,
        verdict: &str = match curve.verdict {
            Verdict::Gain => "gain",
            Verdict::Nothing => "nothing",
            Verdict::Loss => "loss",
            Verdict::TooLittleData => "too-little-data",
        },
        headline: Option<_> = curve.headline.as_ref().map(prediction),
        predictions: Vec<_> = curve.predictions.iter().map(prediction).collect(),
        active: f64 = curve.active,
        summary: String = super::summary(curve),
    }
}

fn prediction(prediction: &Prediction) -> impl Serialize {
    object! {
        speedup: u32 = prediction.speedup,
        gain: f64 = prediction.gain,
        error: Option<f64> = prediction.error,
        experiments: usize = prediction.experiments,
    }
}
