//! `causal report --format html`, with each curve in SVG.

use askama::Template;
use pathprof_analysis::causal::{Curve, Findings, Prediction, Verdict};
use pathprof_analysis::source::Sources;

use super::{drawing, extent, gain, gain_axis, heading, headline, name, notes, summary, verdict};
use crate::numbers::{counted, percent};

/// The edges of the plotted area, in the SVG's units.
const LEFT: f64 = 52.0;
const RIGHT: f64 = 340.0;
const TOP: f64 = 12.0;
const BOTTOM: f64 = 192.0;

#[derive(Template)]
#[template(path = "causal.html")]
pub struct Page<'a> {
    pub title: &'a str,
    pub findings: &'a Findings<'a>,
    pub sources: &'a Sources,
}

#[derive(Template)]
#[template(path = "curve.html")]
struct Plot<'a> {
    curve: &'a Curve<'a>,
    axis: (f64, f64),
}

impl<'a> Plot<'a> {
    fn new(curve: &'a Curve<'a>, axis: (f64, f64)) -> Self {
        Self { curve, axis }
    }

    fn x(speedup: u32) -> f64 {
        LEFT + (RIGHT - LEFT) * f64::from(speedup) / 100.0
    }

    fn y(&self, gain: f64) -> f64 {
        let (least, most) = self.axis;
        BOTTOM - (BOTTOM - TOP) * ((gain - least) / (most - least)).clamp(0.0, 1.0)
    }

    /// Each horizontal grid line's gain as a percentage, and its height.
    fn grid(&self) -> impl Iterator<Item = (i32, f64)> {
        let (least, most) = self.axis;
        let percentages = (-100..=100).step_by(if most - least > 0.85 { 20 } else { 10 });
        let gains = percentages.map(|percentage| (percentage, f64::from(percentage) / 100.0));
        gains.filter(move |(_, gain)| (least..=most).contains(gain)).map(|at| (at.0, self.y(at.1)))
    }

    /// The points of the curve if `side` is 0, or of its interval's upper (1) or lower (-1) edge.
    fn edge(&self, side: f64) -> impl DoubleEndedIterator<Item = (f64, f64)> {
        let height = move |at: &Prediction| self.y(at.gain + side * at.error.unwrap_or(0.0));
        self.curve.predictions.iter().map(move |at| (Self::x(at.speedup), height(at)))
    }
}
