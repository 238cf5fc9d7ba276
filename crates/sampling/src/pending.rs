//! Keeps a caller's samples away from its callees.
//!
//! Samples that are waiting when a function is entered were taken in its caller, or in
//! uninstrumented code that the caller called. They stay pending until a path ends further up the
//! stack. Positions are stack addresses, so a callee's is lower than its caller's.

use pathprof_abi::sample::Batch;

const CAPACITY: usize = 100;

/// All zeros is a valid, empty value.
pub struct PendingSamples {
    /// Each batch belongs to the nearest frame above its position. Positions descend.
    batches: [(u64, Batch); CAPACITY],
    len: usize,
}

impl PendingSamples {
    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// The lowest position at which a poll must call the runtime even if no sample is due.
    pub fn limit(&self) -> u64 {
        self.last().map_or(u64::MAX, |(position, _)| position + 1)
    }

    /// A function is entered at `position`, and `fresh` samples were waiting.
    pub fn enter(&mut self, position: u64, fresh: Batch) {
        // An earlier callee at the same position had the same caller.
        let batch = self.end_path(position + 1, fresh);
        // With no room the samples belong to no path, which is better than to a wrong one.
        if let Some(free) = self.batches.get_mut(self.len).filter(|_| batch != Batch::default()) {
            *free = (position, batch);
            self.len += 1;
        }
    }

    /// A path ends at `position`. Returns what it is charged, `fresh` included.
    pub fn end_path(&mut self, position: u64, mut fresh: Batch) -> Batch {
        while let Some((_, batch)) = self.last().filter(|&(at, _)| at < position) {
            fresh.absorb(batch);
            self.len -= 1;
        }
        fresh
    }

    fn last(&self) -> Option<(u64, Batch)> {
        self.batches.get(self.len.checked_sub(1)?).copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn empty() -> PendingSamples {
        PendingSamples { batches: [Default::default(); CAPACITY], len: 0 }
    }

    fn samples(samples: u64) -> Batch {
        Batch { samples, ..Batch::default() }
    }

    #[test]
    fn a_callee_is_not_charged_for_what_its_caller_did_first() {
        let mut pending = empty();
        pending.enter(900, samples(5));
        assert_eq!(pending.limit(), 901);
        assert_eq!(pending.end_path(900, samples(2)), samples(2));
        assert_eq!(pending.end_path(1000, samples(1)), samples(6));
        assert_eq!(pending.limit(), u64::MAX);
    }

    #[test]
    fn a_later_callee_with_a_smaller_frame_is_not_mistaken_for_the_caller() {
        let mut pending = empty();
        pending.enter(500, samples(5));
        pending.enter(900, samples(0));
        assert_eq!(pending.end_path(900, samples(0)), samples(0));
        assert_eq!(pending.end_path(1000, samples(0)), samples(5));
    }

    #[test]
    fn callbacks_from_one_library_call_share_a_batch() {
        let mut pending = empty();
        for _ in 0..3 * CAPACITY {
            pending.enter(500, samples(1));
        }
        assert_eq!(pending.end_path(1000, samples(0)), samples(3 * CAPACITY as u64));
    }

    #[test]
    fn each_level_of_a_recursion_gets_its_own_until_there_is_no_room() {
        let mut pending = empty();
        let position = |depth: usize| 100_000 - 16 * depth as u64;
        for depth in 1..=CAPACITY + 5 {
            pending.enter(position(depth), samples(depth as u64));
        }
        for depth in (0..=CAPACITY + 5).rev() {
            let expected = if depth < CAPACITY { depth as u64 + 1 } else { 0 };
            assert_eq!(pending.end_path(position(depth), samples(0)), samples(expected));
        }
    }
}
