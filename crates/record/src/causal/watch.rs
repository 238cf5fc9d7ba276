//! Watches a running program's progress through the board, and measures experiments.

use std::collections::BTreeMap;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use anyhow::Result;
use pathprof_delays::{Board, PointKind};
use pathprof_profile::causal::{Experiment, Label, Progress};
use pathprof_profile::text;
use pathprof_system::launch::Running;
use rustix::process::Signal;

use super::processes::{Scheduling, signal_tree};

/// An experiment goes on until it has seen this many visits.
const LEAST_VISITS: u64 = 5;
/// Each look takes a core from the program for a moment.
const SHORTEST_NAP: Duration = Duration::from_micros(250);
const LONGEST_NAP: Duration = Duration::from_millis(10);
/// How long a program has to end by itself after it is asked to.
const GRACE: Duration = Duration::from_secs(3);
const LONGEST_BETWEEN_LOOKS: Duration = Duration::from_secs(1);
const LATENCY_NAP: Duration = Duration::from_millis(1);

/// The board at one moment.
#[derive(Clone, Default)]
pub struct Reading {
    /// Nanoseconds since the program started, less the delay. It can step backwards.
    time: i64,
    samples: u64,
    selected_samples: u64,
    visits: BTreeMap<(PointKind, Vec<u8>), u64>,
    /// For each latency point, the requests in flight, integrated over `time`.
    request_time: BTreeMap<Vec<u8>, f64>,
}

impl Reading {
    fn of(&self, kind: PointKind, name: &[u8]) -> u64 {
        self.visits.get(&(kind, name.to_vec())).copied().unwrap_or(0)
    }

    /// Visits to every point that marks finished work.
    pub fn progress(&self) -> u64 {
        let finishing = self.visits.iter().filter(|((kind, _), _)| *kind != PointKind::Begin);
        finishing.fold(0, |sum, (_, &visits)| sum.wrapping_add(visits))
    }

    /// The experiment that ran from `start` to this reading.
    pub fn since(&self, start: &Self, selected: Label, speedup: u32) -> Experiment {
        let duration = (self.time - start.time).max(1) as u64;
        let added = |kind, name: &[u8]| self.of(kind, name).saturating_sub(start.of(kind, name));
        let point = |(kind, name): &(PointKind, Vec<u8>)| {
            let request_time = |at: &Self| at.request_time.get(name).copied().unwrap_or(0.0);
            let progress = match kind {
                PointKind::Throughput => Progress::Throughput { visits: added(*kind, name) },
                PointKind::Begin => Progress::Latency {
                    arrivals: added(PointKind::Begin, name),
                    departures: added(PointKind::End, name),
                    in_flight: (request_time(self) - request_time(start)).max(0.0)
                        / duration as f64,
                },
                PointKind::End => return None,
            };
            Some((text::escape_bytes(name), progress))
        };
        Experiment {
            selected,
            speedup,
            duration,
            selected_samples: self.selected_samples.saturating_sub(start.selected_samples),
            samples: self.samples.saturating_sub(start.samples),
            points: self.visits.keys().filter_map(point).collect(),
        }
    }

    /// Moves on to a later look at the board.
    fn advance(&mut self, time: i64, visits: BTreeMap<(PointKind, Vec<u8>), u64>) {
        let step = (time - self.time) as f64;
        (self.time, self.visits) = (time, visits);
        for ((_, name), &begun) in self.visits.iter().filter(|(key, _)| key.0 == PointKind::Begin) {
            let in_flight = begun.saturating_sub(self.of(PointKind::End, name));
            *self.request_time.entry(name.clone()).or_default() += in_flight as f64 * step;
        }
    }
}

pub struct Watch<'a> {
    board: &'a Board,
    program: Running,
    started: Instant,
    deadline: Option<Instant>,
    /// When the program was asked to end, if it has been.
    pub stopped: Option<Instant>,
    pub scheduling: Scheduling,
    next_look: Duration,
    pub latest: Reading,
    /// How and when the program ended, once it has.
    pub ended: Option<(ExitStatus, Duration)>,
}

impl<'a> Watch<'a> {
    pub fn new(board: &'a Board, program: Running, deadline: Option<Instant>) -> Self {
        Self {
            board,
            program,
            started: Instant::now(),
            deadline,
            stopped: None,
            scheduling: Scheduling::default(),
            next_look: 10 * LONGEST_NAP,
            latest: Reading::default(),
            ended: None,
        }
    }

    /// Lets queues settle for a third of `length`, then measures from one visit to another at least
    /// `length` later, so that no part of a unit of work is miscounted. `None` if the program ends.
    pub fn measure(&mut self, length: Duration) -> Result<Option<(Reading, Reading)>> {
        self.rest(length / 3, false)?;
        self.await_visits(self.latest.progress() + 1)?;
        let start = self.latest.clone();
        self.rest(length, !start.request_time.is_empty())?;
        self.await_visits((self.latest.progress() + 1).max(start.progress() + LEAST_VISITS))?;
        Ok(self.is_going().then(|| (start, self.latest.clone())))
    }

    /// Returns when progress has reached `visits`, or the program has ended. It is late by no more
    /// than a hundredth of the wait.
    pub fn await_visits(&mut self, visits: u64) -> Result<()> {
        let start = Instant::now();
        while self.ended.is_none() && self.latest.progress() < visits {
            let longest =
                if self.latest.request_time.is_empty() { LONGEST_NAP } else { LATENCY_NAP };
            self.nap((start.elapsed() / 100).clamp(SHORTEST_NAP, longest))?;
        }
        Ok(())
    }

    pub fn rest(&mut self, time: Duration, for_latency: bool) -> Result<()> {
        let end = Instant::now() + time;
        while self.ended.is_none() && Instant::now() < end {
            self.nap(if for_latency { LATENCY_NAP } else { LONGEST_NAP })?;
        }
        Ok(())
    }

    /// Whether experiments can still be made.
    pub fn is_going(&self) -> bool {
        self.ended.is_none() && self.stopped.is_none()
    }

    /// Ends the program at the deadline, and now and then sees how much it waits for a core.
    fn oversee(&mut self, elapsed: Duration) {
        if elapsed >= self.next_look {
            self.scheduling.look(self.program.id());
            self.next_look = elapsed + elapsed.min(LONGEST_BETWEEN_LOOKS);
        }
        match self.stopped {
            None if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) => {
                self.board.select(None, 0);
                signal_tree(self.program.id(), Signal::TERM);
                self.stopped = Some(Instant::now());
            }
            Some(asked) if asked.elapsed() > GRACE => signal_tree(self.program.id(), Signal::KILL),
            _ => {}
        }
    }

    fn nap(&mut self, time: Duration) -> Result<()> {
        std::thread::sleep(time);
        let status = self.program.try_wait()?;
        let elapsed = self.started.elapsed();
        self.ended = status.map(|status| (status, elapsed));
        if status.is_none() {
            self.oversee(elapsed);
        }
        let time = (elapsed.as_nanos() as i64).wrapping_sub(self.board.delay() as i64);
        let visits = self.board.points.read().map(|(kind, name, visits)| ((kind, name), visits));
        self.latest.advance(time, visits.collect());
        self.latest.samples = self.board.samples();
        self.latest.selected_samples = self.board.selected_samples();
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn requests_in_flight_are_averaged_over_virtual_time() {
        let mut reading = Reading::default();
        let mut look = |time, begun, ended| {
            let visits = [(PointKind::Begin, begun), (PointKind::End, ended)];
            reading.advance(time, visits.map(|(kind, n)| ((kind, b"a\tb".to_vec()), n)).into());
            reading.clone()
        };
        let start = look(100, 1, 1);
        look(200, 5, 1);
        let end = look(500, 7, 6);
        let experiment = end.since(&start, Label { text: "f#1".into(), key: None }, 0);
        let latency = Progress::Latency { arrivals: 6, departures: 5, in_flight: 1.75 };
        assert_eq!((experiment.duration, experiment.points[0].1), (400, latency));
        assert!(!experiment.points[0].0.contains('\t'));
    }
}
