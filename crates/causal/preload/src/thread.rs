//! The calling thread's ledger, and the few things that an intercepted call can mean for it.

use std::cell::RefCell;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use pathprof_abi::sample::{Batch, PollOutcome};
use pathprof_delays::{Board, Clock, Ledger, PathId, WaitChannel};

use crate::real::{SavedErrno, call_next};

/// Empty until the library's constructor has run, and until then every call passes through.
pub static BOARD: OnceLock<&Board> = OnceLock::new();

struct DelayedThread {
    ledger: Ledger,
    /// Whether the board's number of threads includes this one.
    is_counted: bool,
    /// From the runtime's last poll: the sample flag, its value until it is raised, and when that is due.
    flag: Option<(&'static AtomicU64, u64, u64)>,
}

thread_local! {
    static THREAD: RefCell<Option<DelayedThread>> = const { RefCell::new(None) };
}

/// Does nothing outside `causal run`, or in a signal handler that has interrupted this library.
fn with<T>(work: impl FnOnce(&mut DelayedThread, &Board) -> T) -> Option<T> {
    let board = *BOARD.get()?;
    THREAD.with(|thread| {
        let mut thread = thread.try_borrow_mut().ok()?;
        let new =
            || DelayedThread { ledger: Ledger::new(board.delay()), is_counted: false, flag: None };
        Some(work(thread.get_or_insert_with(new), board))
    })
}

impl DelayedThread {
    fn count(&mut self, board: &Board) {
        if !std::mem::replace(&mut self.is_counted, true) {
            board.count_thread();
        }
    }

    /// Pays what is owed at a synchronising call, after crediting what was probably earned.
    fn catch_up(&mut self, board: &Board, site: usize) {
        if let Some((_, _, due)) =
            self.flag.filter(|(flag, lowered, _)| flag.load(Relaxed) != *lowered)
        {
            let overdue = || read_clock(libc::CLOCK_THREAD_CPUTIME_ID).saturating_sub(due);
            self.ledger.anticipate(board, site, || 1 + overdue() / board.period().max(1));
        }
        self.ledger.pay(board, &RealTime);
    }
}

/// Starts the thread's ledger at `lag`.
pub fn adopt(lag: u64) {
    with(|thread, _| thread.ledger = Ledger::new(lag));
}

/// Starts the ledger of a thread that was created by one whose lag was `lag`.
pub fn begin(lag: u64) {
    adopt(lag);
    with(DelayedThread::count);
}

/// The lag that a thread created now should start with.
pub fn lag_for_child() -> u64 {
    catch_up(0);
    with(|thread, _| thread.ledger.lag()).unwrap_or(0)
}

pub extern "C" fn forked() {
    with(|thread, _| (thread.is_counted, thread.flag) = (false, None));
}

/// For a call that waits for nobody, such as a sleep, or only tries to take something.
pub fn catch_up(site: usize) {
    with(|thread, board| thread.catch_up(board, site));
}

/// Call before an operation that may wake other threads.
pub fn will_wake(channel: WaitChannel) {
    with(|thread, board| {
        thread.catch_up(board, 2 * channel.index() + 1);
        thread.ledger.will_wake(board, channel);
    });
}

/// Makes a call that may block until it is woken through one of `channels`. `woken` tells that
/// from a timeout or an error, after which the thread owes all the delay that built up meanwhile.
pub fn wait<T: Copy>(
    channels: &[WaitChannel],
    call: impl FnOnce() -> T,
    woken: fn(T) -> bool,
) -> T {
    let start = will_block(channels[0]);
    let result = call();
    if woken(result) {
        was_woken(channels, start);
    }
    result
}

/// Returns the time, for [`was_woken`].
pub fn will_block(channel: WaitChannel) -> u64 {
    catch_up(2 * channel.index());
    RealTime.now()
}

pub fn was_woken(channels: &[WaitChannel], blocked_at: u64) {
    with(|thread, board| {
        let mut waited = RealTime.now() - blocked_at;
        for &channel in channels {
            let before = thread.ledger.lag();
            thread.ledger.was_woken(board, channel, waited);
            waited -= thread.ledger.lag() - before;
        }
    });
}

pub extern "C" fn taken(samples: u64) -> Batch {
    let collect = |thread: &mut DelayedThread, board: &Board| {
        thread.count(board);
        thread.ledger.collect(board, samples)
    };
    with(collect).unwrap_or(Batch { samples, ..Batch::default() })
}

pub extern "C" fn polled(outcome: &PollOutcome) {
    with(|thread, board| {
        // SAFETY: the runtime never unmaps a sample flag.
        thread.flag = Some((unsafe { &*outcome.flag }, outcome.lowered, outcome.due));
        if outcome.charged != Batch::default() {
            let path = PathId { function_key: outcome.function_key, number: outcome.path };
            thread.ledger.charge(board, path, outcome.charged);
        }
        thread.ledger.pay(board, &RealTime);
    });
}

struct RealTime;

impl Clock for RealTime {
    fn now(&self) -> u64 {
        read_clock(libc::CLOCK_MONOTONIC)
    }

    /// A bare system call, because libc's sleeps are points at which a thread can be cancelled.
    fn pause(&self, time: u64) {
        let _errno = SavedErrno::new();
        let time = libc::timespec { tv_sec: 0, tv_nsec: time as i64 };
        let (number, time, left) = (libc::SYS_nanosleep as usize, &raw const time as usize, 0);
        call_next!(syscall(number, time, left) -> isize);
    }
}

fn read_clock(clock: libc::clockid_t) -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is valid for writing.
    unsafe { libc::clock_gettime(clock, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}
