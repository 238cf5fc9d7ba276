//! Keeps a caller's samples away from its callees.
//!
//! Samples that are waiting when a function is entered were taken in its caller, or in
//! uninstrumented code that the caller called. They stay pending until a path ends further up the
//! stack. Positions are stack addresses, so a callee's is lower than its caller's.
//!
//! Polls around a call that may leave instrumented code *settle* the frame's samples: those before
//! the call are its own, and those that have come by its return were taken inside it.

use pathprof_abi::sample::{Batch, IN_KERNEL};

const CAPACITY: usize = 90;

#[derive(Clone, Copy, Default)]
struct Waiting {
    /// It belongs to the nearest frame above this.
    position: u64,
    /// See [`pathprof_abi::sample::OUTSIDE_SHIFT`].
    outside: u32,
    is_settled: bool,
    batch: Batch,
}

/// The samples that a poll finds, of which `in_kernel` were taken there.
#[derive(Clone, Copy, Default)]
pub struct Fresh {
    pub batch: Batch,
    pub in_kernel: u64,
}

impl Fresh {
    fn parts(self) -> [Waiting; 2] {
        let user = Batch { samples: self.batch.samples - self.in_kernel, ..self.batch };
        let kernel = Batch { samples: self.in_kernel, ..Batch::default() };
        [(0, user), (IN_KERNEL, kernel)].map(|(outside, batch)| Waiting {
            outside,
            batch,
            ..Waiting::default()
        })
    }
}

/// All zeros is a valid, empty value.
pub struct PendingSamples {
    /// Positions never ascend.
    waiting: [Waiting; CAPACITY],
    len: usize,
}

impl PendingSamples {
    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// The lowest position at which a poll must call the runtime even if no sample is due.
    pub fn limit(&self) -> u64 {
        self.waiting.get(self.len.wrapping_sub(1)).map_or(u64::MAX, |last| last.position + 1)
    }

    /// A function is entered at `position`.
    pub fn enter(&mut self, position: u64, fresh: Fresh) {
        // An earlier callee at the same position had the same caller.
        self.gather(position, fresh, |it| Waiting {
            outside: it.outside & IN_KERNEL,
            is_settled: false,
            ..it
        });
    }

    /// The frame at `position` is about to make a call, if `call` is 0, or is back from one.
    pub fn settle(&mut self, position: u64, call: u32, fresh: Fresh) {
        self.gather(position - 1, fresh, |it| match it.is_settled_by(position) {
            true => it,
            false => {
                Waiting { outside: call << 1 | it.outside & IN_KERNEL, is_settled: true, ..it }
            }
        });
    }

    /// A path ends at `position`. Returns what it is charged, and tells `each` of the parts.
    pub fn end_path(
        &mut self,
        position: u64,
        fresh: Fresh,
        mut each: impl FnMut(u32, u64),
    ) -> Batch {
        let (first, mut whole) = (self.first_below(position), Batch::default());
        let waiting = self.waiting.iter().take(self.len).skip(first).copied();
        for it in waiting.chain(fresh.parts()) {
            // A frame that was skipped settled on its own calls, which are not this function's.
            each(
                if it.is_settled_by(position) { it.outside } else { it.outside & IN_KERNEL },
                it.batch.samples,
            );
            whole.absorb(it.batch);
        }
        self.len = first;
        whole
    }

    fn first_below(&self, position: u64) -> usize {
        self.waiting
            .iter()
            .take(self.len)
            .rposition(|it| it.position >= position)
            .map_or(0, |at| at + 1)
    }

    /// Moves the fresh samples, and all that wait at or below `position`, to there.
    fn gather(&mut self, position: u64, fresh: Fresh, change: impl Fn(Waiting) -> Waiting) {
        let (first, end) = (self.first_below(position + 1), self.len);
        self.len = first;
        for index in first..end {
            let old = self.waiting.get(index).copied().unwrap_or_default();
            self.add(first, Waiting { position, ..change(old) });
        }
        fresh
            .parts()
            .into_iter()
            .for_each(|part| self.add(first, Waiting { position, ..change(part) }));
    }

    /// With no room the samples belong to no path, which is better than to a wrong one.
    fn add(&mut self, first: usize, new: Waiting) {
        let mut near = self.waiting.iter_mut().take(self.len).skip(first);
        if let Some(alike) = near.find(|it| it.outside == new.outside) {
            alike.batch.absorb(new.batch);
        } else if let Some(free) =
            self.waiting.get_mut(self.len).filter(|_| new.batch != Batch::default())
        {
            *free = new;
            self.len += 1;
        }
    }
}

impl Waiting {
    fn is_settled_by(&self, frame: u64) -> bool {
        self.is_settled && self.position + 1 == frame
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn empty() -> PendingSamples {
        PendingSamples { waiting: [Default::default(); CAPACITY], len: 0 }
    }

    fn samples(samples: u64) -> Fresh {
        Fresh { batch: Batch { samples, ..Batch::default() }, in_kernel: 0 }
    }

    fn charge(pending: &mut PendingSamples, position: u64, fresh: u64) -> u64 {
        pending.end_path(position, samples(fresh), |_, _| ()).samples
    }

    #[test]
    fn samples_between_the_polls_of_a_call_are_that_calls() {
        let mut pending = empty();
        pending.settle(1000, 0, samples(2));
        // A callback, which has a library call of its own and then leaves by `longjmp`.
        pending.enter(500, samples(10));
        pending.settle(500, 7, samples(20));
        pending.settle(1000, 3, Fresh { in_kernel: 4, ..samples(5) });
        pending.enter(900, samples(1));
        assert_eq!(charge(&mut pending, 900, 0), 0);
        let mut parts = [0; 16];
        let whole =
            pending.end_path(1000, samples(0), |outside, count| parts[outside as usize] += count);
        assert_eq!((whole.samples, parts[0], parts[3 << 1], parts[3 << 1 | 1]), (38, 3, 31, 4));
    }

    #[test]
    fn a_callee_is_not_charged_for_what_its_caller_did_first() {
        let mut pending = empty();
        pending.enter(900, samples(5));
        assert_eq!(pending.limit(), 901);
        assert_eq!(charge(&mut pending, 900, 2), 2);
        assert_eq!(charge(&mut pending, 1000, 1), 6);
        assert_eq!(pending.limit(), u64::MAX);
    }

    #[test]
    fn a_later_callee_with_a_smaller_frame_is_not_mistaken_for_the_caller() {
        let mut pending = empty();
        pending.enter(500, samples(5));
        pending.enter(900, samples(0));
        assert_eq!(charge(&mut pending, 900, 0), 0);
        assert_eq!(charge(&mut pending, 1000, 0), 5);
    }

    #[test]
    fn callbacks_from_one_library_call_share_a_batch() {
        let mut pending = empty();
        for _ in 0..3 * CAPACITY {
            pending.enter(500, samples(1));
        }
        assert_eq!(charge(&mut pending, 1000, 0), 3 * CAPACITY as u64);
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
            assert_eq!(charge(&mut pending, position(depth), 0), expected);
        }
    }
}
