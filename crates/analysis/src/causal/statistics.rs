//! Turns one path's experiments into predicted gains with 95% intervals.

use std::collections::BTreeMap;

/// With fewer experiments than this, a speed-up borrows its variance from all of the path's.
const ENOUGH_FOR_OWN_VARIANCE: usize = 5;

/// One experiment: `units` of progress cost `time`.
#[derive(Clone, Copy, Debug)]
pub struct Observation {
    pub time: f64,
    pub units: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Prediction {
    /// The percentage of the path's time that was taken away.
    pub speedup: u32,
    /// The share of the time for each unit of progress that this saves.
    pub gain: f64,
    /// Half the width of the gain's 95% interval, if there are experiments enough to tell.
    pub error: Option<f64>,
    pub experiments: usize,
}

/// The experiments at one speed-up.
struct Level {
    /// Time for each unit: a ratio of sums, so that an experiment with no visit still counts.
    cost: f64,
    squared_residuals: f64,
    experiments: usize,
}

impl Level {
    fn of(observations: &[Observation]) -> Option<Self> {
        let units: f64 = observations.iter().map(|seen| seen.units).sum();
        let cost = observations.iter().map(|seen| seen.time).sum::<f64>() / units;
        let mean_units = units / observations.len() as f64;
        let residual = |seen: &Observation| (seen.time - cost * seen.units) / mean_units;
        let squared_residuals = observations.iter().map(|seen| residual(seen).powi(2)).sum();
        (units > 0.0).then_some(Self { cost, squared_residuals, experiments: observations.len() })
    }
}

/// One prediction for each speed-up above 0. Without a baseline there are none.
pub fn predict(by_speedup: &BTreeMap<u32, Vec<Observation>>) -> Vec<Prediction> {
    let levels: BTreeMap<u32, Level> = by_speedup
        .iter()
        .filter_map(|(&speedup, seen)| Some((speedup, Level::of(seen)?)))
        .collect();
    let Some(baseline) = levels.get(&0).filter(|baseline| baseline.cost > 0.0) else {
        return Vec::new();
    };
    let pooled_freedom: usize = levels.values().map(|level| level.experiments - 1).sum();
    let pooled: f64 = levels.values().map(|level| level.squared_residuals).sum();
    // The variance of a level's cost, and its degrees of freedom.
    let variance = |level: &Level| {
        let (squares, freedom) = match level.experiments {
            ENOUGH_FOR_OWN_VARIANCE.. => (level.squared_residuals, level.experiments - 1),
            _ => (pooled, pooled_freedom),
        };
        (squares / (freedom * level.experiments) as f64, freedom)
    };
    let predict = |(&speedup, level): (&u32, &Level)| {
        let ratio = level.cost / baseline.cost;
        let ((own, own_freedom), (base, base_freedom)) = (variance(level), variance(baseline));
        let deviation = (own + ratio * ratio * base).sqrt() / baseline.cost;
        let freedom = own_freedom.min(base_freedom);
        let error = (freedom >= 2).then(|| student_95(freedom) * deviation);
        Prediction { speedup, gain: 1.0 - ratio, error, experiments: level.experiments }
    };
    levels.range(1..).map(predict).collect()
}

/// Student's t for a two-sided 95% interval, by Cornish and Fisher's expansion. It is within 1%
/// from two degrees of freedom up.
fn student_95(freedom: usize) -> f64 {
    let x = 1.0 / freedom as f64;
    1.96 + x * (2.3723 + x * (2.8225 + x * (2.5558 + x * 1.5895)))
}

#[cfg(test)]
mod tests {
    use pathprof_sampling::Periods;

    use super::*;

    fn once_each(times: &[f64]) -> Vec<Observation> {
        times.iter().map(|&time| Observation { time, units: 1.0 }).collect()
    }

    #[test]
    fn t_matches_its_table() {
        for (freedom, table) in [(2, 4.303), (3, 3.182), (5, 2.571), (10, 2.228), (100, 1.984)] {
            assert!((student_95(freedom) / table - 1.0).abs() < 0.01, "{freedom}");
        }
    }

    #[test]
    fn a_worked_example() {
        // Pooled variance 2, so the deviation is sqrt(2/2 + 0.8² × 2/2) / 100.
        let levels = [(0, once_each(&[99.0, 101.0])), (50, once_each(&[79.0, 81.0]))];
        let [found] = predict(&levels.into())[..] else { panic!("there is one speed-up") };
        assert!((found.gain - 0.2).abs() < 1e-12);
        assert!((found.error.unwrap() - 4.303 * 1.64f64.sqrt() / 100.0).abs() < 5e-4);
    }

    #[test]
    fn an_experiment_with_no_visit_still_costs_its_time() {
        let stalled = [(10.0, 0.0), (10.0, 4.0)].map(|(time, units)| Observation { time, units });
        assert_eq!(predict(&[(0, once_each(&[10.0])), (50, stalled.into())].into())[0].gain, 0.5);
    }

    #[test]
    fn nothing_is_claimed_from_too_little() {
        assert_eq!(predict(&[(50, once_each(&[1.0, 2.0]))].into()), []);
        assert_eq!(
            predict(&[(0, once_each(&[2.0])), (50, once_each(&[1.0]))].into())[0].error,
            None
        );
    }

    #[test]
    fn intervals_cover_the_truth_about_19_times_in_20() {
        let mut noise = Periods::new(1000, 50, 1);
        let mut draw = |mean: f64, experiments| {
            let mut noisy =
                || mean + (0..4).map(|_| noise.draw() as f64 - 1000.0).sum::<f64>() / 100.0;
            once_each(&(0..experiments).map(|_| noisy()).collect::<Vec<_>>())
        };
        for experiments in [3, 20] {
            let covered = (0..2000).filter(|_| {
                let levels = [(0, draw(100.0, experiments)), (50, draw(70.0, experiments))];
                let found = predict(&levels.into())[0];
                (found.gain - 0.3).abs() <= found.error.unwrap()
            });
            assert!((1870..1950).contains(&covered.count()));
        }
    }
}
