//! `causal report --format json`. These types are the schema that `docs/reference/json.md` describes.

use std::io::{self, Write};

use pathprof_analysis::causal::{self, Findings, PointKind, ProgressPoint, Verdict};
use serde::Serialize;

#[derive(Serialize)]
struct Document<'a> {
    schema: u32,
    runs: usize,
    experiments: usize,
    waiting: Option<f64>,
    notes: Vec<String>,
    points: Vec<Point<'a>>,
}

#[derive(Serialize)]
struct Point<'a> {
    name: &'a str,
    kind: &'static str,
    paths: Vec<Curve<'a>>,
    left_out: usize,
}

#[derive(Serialize)]
struct Curve<'a> {
    label: &'a str,
    key: Option<String>,
    name: String,
    samples: f64,
    experiments: usize,
    verdict: &'static str,
    headline: Option<Prediction>,
    predictions: Vec<Prediction>,
    active: f64,
    summary: String,
}

crate::json::copied!(Prediction from causal::Prediction {
    speedup: u32, gain: f64, error: Option<f64>, experiments: usize
});

pub fn write(out: &mut dyn Write, findings: &Findings) -> io::Result<()> {
    let Findings { runs, experiments, waiting, .. } = *findings;
    let (notes, points) = (super::notes(findings), findings.points.iter().map(point).collect());
    crate::json::write(out, &Document { schema: 1, runs, experiments, waiting, notes, points })
}

fn point<'a>(point: &ProgressPoint<'a>) -> Point<'a> {
    let kind = match point.kind {
        PointKind::Throughput => "throughput",
        PointKind::Latency => "latency",
        PointKind::WholeRun => "whole-run",
    };
    let paths = point.curves.iter().map(curve).collect();
    Point { name: point.name, kind, paths, left_out: point.left_out }
}

fn curve<'a>(curve: &causal::Curve<'a>) -> Curve<'a> {
    Curve {
        label: &curve.label.text,
        key: curve.label.key.map(|key| format!("{key:016x}")),
        name: super::name(curve),
        samples: curve.samples,
        experiments: curve.experiments,
        verdict: match curve.verdict {
            Verdict::Gain => "gain",
            Verdict::Nothing => "nothing",
            Verdict::Loss => "loss",
            Verdict::TooLittleData => "too-little-data",
        },
        headline: curve.headline.as_ref().map(Prediction::from),
        predictions: curve.predictions.iter().map(Prediction::from).collect(),
        active: curve.active,
        summary: super::summary(curve),
    }
}
