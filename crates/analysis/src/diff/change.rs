//! How much a total grew, and whether that is more than sampling noise.

/// The normal quantile for 95% confidence.
const Z: f64 = 1.96;

#[derive(Clone, Copy, Debug)]
pub struct Change {
    pub old: f64,
    pub new: f64,
    /// Half the width of the 95% interval of `new - old`. It is 0 for counts, which are exact.
    pub margin: f64,
}

impl Change {
    pub(super) fn exact([old, new]: [u128; 2]) -> Self {
        Self { old: old as f64, new: new as f64, margin: 0.0 }
    }

    /// Each side's samples, and what one stands for. A number of samples is taken to be Poisson,
    /// and one more is added to its variance so that having none does not pass for certainty.
    pub(super) fn sampled(sides: [(u64, f64); 2]) -> Self {
        let [old, new] = sides.map(|(samples, period)| samples as f64 * period);
        let [one, other] = sides.map(|(samples, period)| (samples as f64 + 1.0).sqrt() * period);
        Self { old, new, margin: Z * one.hypot(other) }
    }

    pub fn is_real(&self) -> bool {
        (self.new - self.old).abs() > self.margin
    }

    /// As a share of the old total, if that is not 0.
    pub fn growth(&self) -> Option<f64> {
        (self.old > 0.0).then(|| (self.new - self.old) / self.old)
    }

    /// Whether even the least rise that the samples allow is more than `percent` of the old total.
    pub fn rose_above(&self, percent: f64) -> bool {
        100.0 * (self.new - self.old - self.margin) > percent * self.old
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_is_real_only_beyond_the_noise_of_both_sides() {
        // The margins are 1.96 × √212 = 28.5 and 1.96 × √21,002 = 284 samples.
        assert!(!Change::sampled([(100, 1.0), (110, 1.0)]).is_real());
        assert!(Change::sampled([(10_000, 1.0), (11_000, 1.0)]).is_real());
        assert!(!Change::sampled([(10_000, 1.0), (1_000, 10.0)]).is_real());
        assert!(!Change::sampled([(0, 1.0), (3, 1.0)]).is_real());
    }

    #[test]
    fn a_rise_of_just_the_limit_is_not_above_it() {
        assert!(!Change::exact([1000, 1100]).rose_above(10.0));
        assert!(Change::exact([1000, 1101]).rose_above(10.0));
        assert!(Change::exact([0, 1]).rose_above(500.0));
        assert!(!Change::sampled([(10_000, 1.0), (11_000, 1.0)]).rose_above(8.0));
    }
}
