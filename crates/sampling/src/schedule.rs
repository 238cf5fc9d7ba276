//! The points, in a thread's CPU time or count of events, at which it is sampled.

/// An endless supply of periods that vary at random around a mean.
#[derive(Clone, Copy)]
pub struct Periods {
    mean: u64,
    /// How far a period may be from the mean.
    spread: u64,
    random: u64,
}

impl Periods {
    pub fn new(mean: u64, fuzz_percent: u64, seed: u64) -> Self {
        Self { mean, spread: mean * fuzz_percent / 100, random: seed }
    }

    pub fn draw(&mut self) -> u64 {
        self.mean - self.spread + self.below(2 * self.spread + 1)
    }

    /// SplitMix64, scaled to the bound.
    fn below(&mut self, bound: u64) -> u64 {
        self.random = self.random.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mut mixed = self.random;
        mixed = (mixed ^ mixed >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((u128::from(mixed ^ mixed >> 31) * u128::from(bound)) >> 64) as u64
    }
}

/// Each point follows from the one before, never from when that one was noticed. Samples are
/// noticed where paths end, so the other way would tie them to the program's own rhythm.
#[derive(Clone, Copy)]
pub struct Schedule {
    periods: Periods,
    due: u64,
}

/// How many periods the ticker's samples may stray from a thread's CPU time.
const TICKER_SLACK: u64 = 4;

impl Schedule {
    /// The first point comes anywhere within a period, so short threads get their share.
    pub fn new(mut periods: Periods, now: u64) -> Self {
        let due = now + 1 + periods.below(periods.mean);
        Self { periods, due }
    }

    pub fn due(&self) -> u64 {
        self.due
    }

    /// Passes every point up to `now`, and says how many there were.
    pub fn reach(&mut self, now: u64) -> u64 {
        let mut samples = 0;
        while self.due <= now {
            self.due += self.periods.draw();
            samples += 1;
        }
        samples
    }

    /// The samples that `ticks` stand for, given that the thread has now used `now` of CPU time.
    ///
    /// A ticker that finds a thread running picks a fair moment, but may miss or repeat ticks on
    /// a busy machine. Weighing every tick by the CPU time since the last would favour the end of
    /// each burst of work, so the clock only corrects a drift.
    pub fn accept_ticks(&mut self, ticks: u64, now: u64) -> u64 {
        let slack = TICKER_SLACK * self.periods.mean;
        let mut samples = 0;
        while samples < ticks && self.due <= now + slack {
            self.due += self.periods.mean;
            samples += 1;
        }
        if ticks > 0 {
            samples += self.reach(now.saturating_sub(slack));
        }
        samples
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn periods_fill_their_range_and_keep_their_mean() {
        let mut periods = Periods::new(100, 30, 1);
        let drawn: Vec<u64> = (0..100_000).map(|_| periods.draw()).collect();
        assert_eq!((drawn.iter().min(), drawn.iter().max()), (Some(&70), Some(&130)));
        assert!(drawn.iter().sum::<u64>().abs_diff(10_000_000) < 20_000);
    }

    /// The share of samples in the first 300 of every 1,000 time units, sampled every 1,000.
    fn share_of_first_part(fuzz: u64, seed: u64) -> f64 {
        let mut schedule = Schedule::new(Periods::new(1000, fuzz, seed), 0);
        let (mut first, mut second) = (0, 0);
        for turn in 0..10_000 {
            first += schedule.reach(turn * 1000 + 300);
            second += schedule.reach(turn * 1000 + 1000);
        }
        first as f64 / (first + second) as f64
    }

    #[test]
    fn fuzz_keeps_sampling_out_of_step_with_a_periodic_program() {
        for seed in 0..10 {
            assert!([0.0, 1.0].contains(&share_of_first_part(0, seed)));
            assert!((share_of_first_part(25, seed) - 0.3).abs() < 0.03);
        }
    }

    #[test]
    fn threads_shorter_than_a_period_are_sampled_in_proportion() {
        let sampled = |seed| Schedule::new(Periods::new(1000, 25, seed), 5000).reach(5100);
        assert!((0..10_000).map(sampled).sum::<u64>().abs_diff(1000) < 100);
    }

    #[test]
    fn cpu_time_corrects_a_ticker_that_drifts() {
        for (ticks, step) in [(1, 3000), (3, 1000), (1, 1000)] {
            let mut schedule = Schedule::new(Periods::new(1000, 0, 7), 0);
            let samples: u64 = (1..=100).map(|n| schedule.accept_ticks(ticks, n * step)).sum();
            assert!(samples.abs_diff(step / 10) <= TICKER_SLACK, "{samples}");
        }
        assert_eq!(Schedule::new(Periods::new(1000, 0, 7), 0).accept_ticks(0, 90_000), 0);
    }
}
