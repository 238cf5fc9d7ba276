//! What one thread owes.
//!
//! A thread's *lag* is how far it is behind real time, so real time less its lag is where it would
//! be in the sped-up program. A sample in the selected path adds to its lag for free, and every
//! other thread then pauses until it lags as much. A thread that another wakes continues from the
//! waker's point in the sped-up program, so it takes the waker's lag without pausing.

use std::sync::atomic::Ordering::{Acquire, Relaxed};

use pathprof_abi::sample::Batch;

use crate::board::CHANNELS;
use crate::{Board, PathId};

/// A pause is cut into pieces this long, so that it ends soon after its experiment.
const LONGEST_PAUSE: u64 = 5_000_000;

/// Real time, in nanoseconds.
pub trait Clock {
    fn now(&self) -> u64;
    /// Sleeps for about this long.
    fn pause(&self, time: u64);
}

/// Something that threads wake each other through. Two objects may share a channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WaitChannel(usize);

impl WaitChannel {
    /// Every descriptor and child process: nothing cheap tells which two ends belong together.
    pub const IO: Self = Self(0);

    pub fn index(self) -> usize {
        self.0
    }

    /// The channel of the mutex, futex word or the like at `address`.
    pub fn of(address: usize) -> Self {
        let hash = (address as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
        Self(1 + hash as usize % (CHANNELS - 1))
    }
}

pub struct Ledger {
    lag: u64,
    /// What has been done about samples that the runtime has not collected yet.
    ahead: Batch,
    /// For each site, the fingerprint of the path that its waiting samples last went to.
    guesses: [u64; 64],
}

impl Ledger {
    /// A new thread starts with the lag of its creator.
    pub fn new(lag: u64) -> Self {
        Self { lag, ahead: Batch::default(), guesses: [0; 64] }
    }

    pub fn lag(&self) -> u64 {
        self.lag
    }

    /// Pauses for what is owed now. What builds up meanwhile waits for the next time.
    pub fn pay(&mut self, board: &Board, clock: &impl Clock) {
        let target = board.delay();
        while self.forgive(board) < target {
            let start = clock.now();
            clock.pause((target - self.lag).min(LONGEST_PAUSE));
            // Oversleeping is kept as credit against later debts.
            self.lag += clock.now() - start;
        }
    }

    /// Call after [`Self::pay`], before an operation that may wake threads through `channel`.
    pub fn will_wake(&self, board: &Board, channel: WaitChannel) {
        let waker = &board.wakers[channel.0];
        if waker.load(Relaxed) != self.lag {
            waker.store(self.lag, Relaxed);
        }
    }

    /// Call when a wait of `waited` was ended through `channel`, and not by a timeout or signal.
    ///
    /// The thread cannot fall behind by more than it waited. If the waker's lag is greater still,
    /// then in the sped-up program the waker came first and there was no wait.
    pub fn was_woken(&mut self, board: &Board, channel: WaitChannel, waited: u64) {
        self.lag = board.wakers[channel.0].load(Relaxed).clamp(self.lag, self.lag + waited);
    }

    /// Call before paying at a synchronising call, if samples are waiting for their path to end.
    ///
    /// A path that holds a lock ends after it has let go, and crediting it only then would speed
    /// up the wrong side of the unlock. So this guesses that the samples go to the path that they
    /// went to last time, and [`Self::charge`] takes back a wrong guess.
    pub fn anticipate(&mut self, board: &Board, site: usize, waiting: impl FnOnce() -> u64) {
        let site = site % self.guesses.len();
        self.ahead.sites |= 1 << site;
        let selected = board.selected.load(Acquire);
        if selected != 0 && self.guesses[site] == selected {
            let worth = waiting() * board.delay_per_sample.load(Relaxed);
            let more = worth.saturating_sub(self.ahead.advanced);
            self.ahead.advanced += more;
            self.credit(board, more, 0);
        }
    }

    /// The runtime has collected `samples`. It hands the result back when their path ends.
    pub fn collect(&mut self, board: &Board, samples: u64) -> Batch {
        board.samples.fetch_add(samples, Relaxed);
        Batch { samples, ..std::mem::take(&mut self.ahead) }
    }

    /// A path has ended, and was charged `batch`.
    pub fn charge(&mut self, board: &Board, path: PathId, batch: Batch) {
        board.add_recent(path, batch.samples);
        let selected = board.selected.load(Acquire);
        let whole = PathId { number: PathId::WHOLE_FUNCTION, ..path }.fingerprint();
        let fingerprint = if selected == whole { whole } else { path.fingerprint() };
        let mut sites = batch.sites;
        while sites != 0 {
            self.guesses[sites.trailing_zeros() as usize] = fingerprint;
            sites &= sites - 1;
        }
        let mut earned = 0;
        if selected == fingerprint {
            board.selected_samples.fetch_add(batch.samples, Relaxed);
            earned = batch.samples * board.delay_per_sample.load(Relaxed);
        }
        self.credit(board, earned, batch.advanced);
    }

    /// Threads that run the selected path side by side earn the same lag, and so owe nothing.
    fn credit(&mut self, board: &Board, earned: u64, taken_back: u64) {
        self.lag = (self.forgive(board) + earned).saturating_sub(taken_back);
        if earned > taken_back {
            board.delay.fetch_max(self.lag, Relaxed);
        }
    }

    /// Cancels debts from earlier experiments, and returns the lag.
    pub fn forgive(&mut self, board: &Board) -> u64 {
        self.lag = self.lag.max(board.forgiven.load(Relaxed));
        self.lag
    }
}
