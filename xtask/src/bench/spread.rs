//! Summaries of repeated measurements.

use std::fmt;

/// A median and its quartiles, shown as `1.10 (1.08–1.13)`, or alone for a single measurement.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spread {
    pub median: f64,
    quartiles: Option<(f64, f64)>,
}

impl Spread {
    /// There must be at least one value.
    pub fn of(values: impl IntoIterator<Item = f64>) -> Self {
        let mut sorted: Vec<_> = values.into_iter().collect();
        sorted.sort_by(f64::total_cmp);
        let quantile = |share: f64| {
            let rank = share * (sorted.len() - 1) as f64;
            let (below, above) = (sorted[rank.floor() as usize], sorted[rank.ceil() as usize]);
            below + (above - below) * rank.fract()
        };
        let quartiles = (sorted.len() > 1).then(|| (quantile(0.25), quantile(0.75)));
        Self { median: quantile(0.5), quartiles }
    }
}

impl fmt::Display for Spread {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let digits = out.precision().unwrap_or(2);
        write!(out, "{:.digits$}", self.median)?;
        match self.quartiles {
            Some((low, high)) => write!(out, " ({low:.digits$}–{high:.digits$})"),
            None => Ok(()),
        }
    }
}

/// Each round's measurement over the baseline's in the same round.
pub fn ratios(values: &[f64], baseline: &[f64]) -> Vec<f64> {
    values.iter().zip(baseline).map(|(value, baseline)| value / baseline).collect()
}

pub fn geometric_mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    (values.map(f64::ln).sum::<f64>() / count).exp()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outlier_moves_neither_median_nor_quartiles() {
        assert_eq!(Spread::of([4.0, 1.0, 90.0, 3.0, 2.0]).to_string(), "3.00 (2.00–4.00)");
    }

    #[test]
    fn quantiles_between_two_values_are_interpolated() {
        assert_eq!(format!("{:.1}", Spread::of([0.0, 10.0])), "5.0 (2.5–7.5)");
    }

    #[test]
    fn a_doubling_and_a_halving_cancel() {
        assert!((geometric_mean([2.0, 0.5].into_iter()) - 1.0).abs() < 1e-12);
    }
}
