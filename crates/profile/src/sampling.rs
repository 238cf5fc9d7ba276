//! What samples say: shares with their sampling error, and time for one run of a path.

use std::collections::{BTreeMap, BTreeSet};

use crate::program::Program;

/// The normal quantile for 95% confidence.
const Z: f64 = 1.96;

/// The samples of one event.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sampling {
    /// What one sample stands for: nanoseconds of `time`, or else events. If runs used different
    /// periods, this is their mean over all samples.
    pub period: f64,
    pub on_paths: u64,
    /// The samples that belong to no path.
    pub pathless: u64,
}

impl Sampling {
    /// `None` if the event has no samples. Call it before dropping functions from the program.
    pub fn of(program: &Program, event: &str) -> Option<Self> {
        let (mut taken, mut amount, mut pathless) = (0.0, 0.0, 0u64);
        for ((_, period), totals) in program.sampling.iter().filter(|(key, _)| key.0 == event) {
            taken += totals.taken as f64;
            amount += totals.taken as f64 * *period as f64;
            pathless = pathless.saturating_add(totals.pathless);
        }
        let tallies = program.functions.iter().flat_map(|function| function.paths.values());
        let on_paths = tallies.filter_map(|tally| tally.samples.get(event));
        let on_paths = on_paths.fold(0u64, |sum, &samples| sum.saturating_add(samples));
        let sampling = Self { period: amount / taken, on_paths, pathless };
        (taken > 0.0 && sampling.total() > 0).then_some(sampling)
    }

    /// Each event that has samples.
    pub fn all(program: &Program) -> BTreeMap<String, Self> {
        let events: BTreeSet<_> = program.sampling.keys().map(|(event, _)| event).collect();
        let sampling = |event: &String| Some((event.clone(), Self::of(program, event)?));
        events.into_iter().filter_map(sampling).collect()
    }

    pub fn total(&self) -> u64 {
        self.on_paths.saturating_add(self.pathless)
    }

    pub fn share(&self, samples: u64) -> f64 {
        samples as f64 / self.total() as f64
    }

    /// Half the width of the share's 95% interval. It is Wilson's, which unlike the usual formula
    /// does not claim certainty for a path with none or all of a few samples.
    pub fn error(&self, samples: u64) -> f64 {
        let (share, total) = (self.share(samples).min(1.0), self.total() as f64);
        Z * (share * (1.0 - share) * total + Z * Z / 4.0).sqrt() / (total + Z * Z)
    }

    /// The nanoseconds or events that the samples stand for.
    pub fn amount(&self, samples: u64) -> f64 {
        samples as f64 * self.period
    }

    /// [`Self::amount`] for one of a path's `count` runs. Without samples it is unknown, not 0.
    pub fn per_run(&self, samples: u64, count: u64) -> Option<f64> {
        (samples > 0 && count > 0).then(|| self.amount(samples) / count as f64)
    }
}

#[cfg(test)]
mod tests {
    use crate::counts::SampleTotals;

    use super::*;

    #[test]
    fn the_error_is_half_of_wilsons_interval() {
        // The score intervals are 0.2553 to 0.3662 for 81 of 263, and 0 to 0.1611 for 0 of 20.
        let of = |total| Sampling { period: 1.0, on_paths: total, pathless: 0 };
        assert!((of(263).error(81) - (0.3662 - 0.2553) / 2.0).abs() < 1e-4);
        assert!((of(20).error(0) - 0.1611 / 2.0).abs() < 1e-4);
    }

    #[test]
    fn runs_with_different_periods_keep_their_total_time() {
        let totals = |taken| SampleTotals { taken, pathless: taken };
        let sampling = [("time", 1000, 30), ("time", 5000, 10), ("cycles", 7, 0)]
            .map(|(event, period, taken)| ((event.to_owned(), period), totals(taken)));
        let all = Sampling::all(&Program { sampling: sampling.into(), ..Program::default() });
        assert_eq!(all.keys().collect::<Vec<_>>(), ["time"]);
        assert_eq!(all["time"].amount(40), 80_000.0);
        assert_eq!((all["time"].per_run(10, 4), all["time"].per_run(0, 4)), (Some(5000.0), None));
    }
}
