//! Runs model programs on a simulated clock, once with a virtual speed-up and once with the path
//! really made faster. The second run makes no use of the ledger, and is the oracle.

use std::cell::Cell;
use std::collections::VecDeque;

use pathprof_abi::sample::Batch;

use crate::{Board, Clock, Ledger, PathId, PointKind, WaitChannel};

const PERIOD: u64 = 100;

fn path(number: u64) -> PathId {
    PathId { function_key: 0xf00d, number }
}

fn board() -> &'static Board {
    Board::create(&tempfile::tempfile().unwrap(), PERIOD).unwrap()
}

/// One thread's real time. Every pause oversleeps, as real ones do.
#[derive(Default)]
struct Time(Cell<u64>);

const OVERSLEEP: u64 = 7;

impl Clock for Time {
    fn now(&self) -> u64 {
        self.0.get()
    }

    fn pause(&self, time: u64) {
        self.0.set(self.now() + time + OVERSLEEP);
    }
}

#[derive(Clone, Copy)]
enum Step {
    /// A loop whose path has this number, for this many periods.
    Work(u64, u64),
    /// Uninstrumented code, whose samples wait for `End`.
    Call(u64, u64),
    End(u64),
    Sleep(u64),
    /// Locks, queues and barriers are all built from semaphores.
    Wait(usize),
    Post(usize),
}
use Step::{Call, End, Post, Sleep, Wait, Work};

struct Thread {
    steps: VecDeque<Step>,
    time: Time,
    ledger: Ledger,
    waiting_samples: u64,
    /// Whether it has paid for the wait or post that comes next.
    has_paid: bool,
    blocked_on: Option<usize>,
}

/// Splits loops into single samples, and shortens the work of path `faster` by `percent`.
fn unroll(turn: &[Step], faster: u64, percent: u64) -> VecDeque<Step> {
    let length = |number, periods| periods - u64::from(number == faster) * periods * percent / 100;
    let mut steps = Vec::new();
    for &step in turn {
        match step {
            Work(number, periods) => {
                steps.extend(
                    [Call(number, 1), End(number)].repeat(length(number, periods) as usize),
                );
            }
            Call(number, periods) => steps.push(Call(number, length(number, periods))),
            _ => steps.push(step),
        }
    }
    steps.repeat(100).into()
}

/// How long the program takes, less the delay that was inserted.
fn run(board: &Board, threads: Vec<VecDeque<Step>>, mut semaphores: Vec<u32>) -> u64 {
    let start = |steps| Thread {
        steps,
        time: Time::default(),
        ledger: Ledger::new(0),
        waiting_samples: 0,
        has_paid: false,
        blocked_on: None,
    };
    let mut threads: Vec<Thread> = threads.into_iter().map(start).collect();
    while let Some(thread) = threads
        .iter_mut()
        .filter(|thread| thread.blocked_on.is_none() && !thread.steps.is_empty())
        .min_by_key(|thread| thread.time.now())
    {
        let now = thread.time.now();
        match thread.steps.pop_front().unwrap() {
            Call(_, periods) => {
                thread.time.0.set(now + periods * PERIOD);
                thread.waiting_samples += periods;
            }
            End(number) => {
                let batch =
                    thread.ledger.collect(board, std::mem::take(&mut thread.waiting_samples));
                thread.ledger.charge(board, path(number), batch);
                thread.ledger.pay(board, &thread.time);
            }
            Work(..) => unreachable!("loops are unrolled"),
            Sleep(periods) => thread.time.0.set(now + periods * PERIOD),
            step @ (Wait(at) | Post(at)) if !thread.has_paid => {
                if thread.waiting_samples > 0 {
                    thread.ledger.anticipate(board, at, || thread.waiting_samples);
                }
                thread.ledger.pay(board, &thread.time);
                thread.has_paid = true;
                thread.steps.push_front(step);
            }
            Wait(at) => {
                thread.has_paid = false;
                match semaphores[at].checked_sub(1) {
                    Some(left) => semaphores[at] = left,
                    None => thread.blocked_on = Some(at),
                }
            }
            Post(at) => {
                thread.has_paid = false;
                thread.ledger.will_wake(board, WaitChannel::of(at));
                match threads.iter_mut().find(|other| other.blocked_on == Some(at)) {
                    Some(woken) => {
                        woken.ledger.was_woken(board, WaitChannel::of(at), now - woken.time.now());
                        woken.time.0.set(now);
                        woken.blocked_on = None;
                    }
                    None => semaphores[at] += 1,
                }
            }
        }
    }
    assert!(threads.iter().all(|thread| thread.steps.is_empty()), "the model deadlocked");
    threads.iter().map(|thread| thread.time.now() - thread.ledger.lag()).max().unwrap()
}

/// Checks every speed-up of one path against the real change, and returns the gain from halving it.
#[track_caller]
fn check(turns: &[&[Step]], semaphores: &[u32], number: u64) -> f64 {
    let time = |really: u64, virtually: u32| {
        let board = board();
        board.select(Some(path(number)), virtually);
        let threads = turns.iter().map(|turn| unroll(turn, number, really)).collect();
        run(board, threads, semaphores.to_vec()) as f64
    };
    let baseline = time(0, 0);
    for percent in [25, 50, 75, 100] {
        let real = 1.0 - time(percent.into(), 0) / baseline;
        let predicted = 1.0 - time(0, percent) / baseline;
        assert!((real - predicted).abs() < 0.02, "at {percent}%: {predicted}, but really {real}");
    }
    (100.0 * (1.0 - time(0, 50) / baseline)).round()
}

#[test]
fn a_barrier_gains_until_the_other_thread_is_the_slower() {
    let turns: &[&[Step]] = &[&[Work(1, 40), Post(0), Wait(1)], &[Work(2, 28), Post(1), Wait(0)]];
    assert_eq!(check(turns, &[0, 0], 1), 30.0);
    assert_eq!(check(turns, &[0, 0], 2), 0.0);
}

#[test]
fn a_queue_gains_only_from_its_slower_end() {
    let turns: &[&[Step]] = &[&[Work(1, 16), Wait(0), Post(1)], &[Wait(1), Post(0), Work(2, 40)]];
    assert_eq!(check(turns, &[4, 0], 1), 0.0);
    assert_eq!(check(turns, &[4, 0], 2), 50.0);
}

#[test]
fn a_contended_lock_gains_only_from_what_it_guards() {
    let turn: &[Step] = &[Work(1, 16), Wait(0), Work(2, 40), Post(0)];
    assert_eq!(check(&[turn, turn], &[1], 1), 0.0);
    assert_eq!(check(&[turn, turn], &[1], 2), 50.0);
}

#[test]
fn a_path_that_ends_after_its_unlock_is_credited_before_it() {
    let turn: &[Step] = &[Work(1, 16), Wait(0), Call(2, 40), Post(0), End(2)];
    assert!(check(&[turn, turn], &[1], 2) >= 49.0);
}

#[test]
fn a_sleep_is_not_shortened_by_another_thread() {
    let turns: &[&[Step]] = &[&[Work(1, 32), Post(0), Wait(1)], &[Sleep(40), Post(1), Wait(0)]];
    assert_eq!(check(turns, &[0, 0], 1), 0.0);
}

#[test]
fn threads_in_the_same_path_do_not_delay_each_other() {
    let board = board();
    board.select(Some(path(1)), 50);
    let time = Time::default();
    let mut ledgers = [Ledger::new(0), Ledger::new(0)];
    for ledger in &mut ledgers {
        ledger.charge(board, path(1), Batch { samples: 4, ..Batch::default() });
        ledger.pay(board, &time);
    }
    assert_eq!((time.now(), board.delay(), board.selected_samples()), (0, 2 * PERIOD, 8));
}

#[test]
fn a_wrong_guess_is_paid_back() {
    let board = board();
    board.select(Some(path(1)), 100);
    let (time, mut ledger) = (Time::default(), Ledger::new(0));
    for number in [1, 2] {
        ledger.anticipate(board, 5, || 3);
        let batch = ledger.collect(board, 3);
        ledger.charge(board, path(number), batch);
        ledger.pay(board, &time);
    }
    assert_eq!((board.delay(), time.now()), (6 * PERIOD, 3 * PERIOD + OVERSLEEP));
}

#[test]
fn debts_end_with_their_experiment() {
    let board = board();
    board.select(Some(path(1)), 100);
    Ledger::new(0).charge(board, path(1), Batch { samples: 9, ..Batch::default() });
    board.select(None, 0);
    let time = Time::default();
    Ledger::new(0).pay(board, &time);
    assert_eq!((board.delay(), time.now()), (9 * PERIOD, 0));
}

#[test]
fn a_point_has_one_counter_for_each_kind_and_name() {
    let points = &board().points;
    let counter = |kind, name: &str| points.counter(kind, name.as_bytes()).map(std::ptr::from_ref);
    assert_eq!(counter(PointKind::Begin, "a"), counter(PointKind::Begin, "a"));
    assert_ne!(counter(PointKind::Begin, "a"), counter(PointKind::End, "a"));
    let more = (0..300).filter_map(|index| counter(PointKind::Throughput, &index.to_string()));
    assert_eq!(more.count(), 254);
    assert!(points.overflowed());
}
