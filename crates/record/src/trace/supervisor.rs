//! Keeps collecting until the program, and every traced process that it left behind, has ended.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use pathprof_profile::counts::Loss;
use pathprof_system::launch::{self, Running};
use rustix::io::Errno;
use rustix::process::{WaitOptions, wait};

use super::channel::Receiver;
use super::collector::{Collected, Collector};

/// How long an untraced process, such as a shell, is given to start a traced one.
const GRACE: Duration = Duration::from_secs(2);

pub struct Supervisor<'a> {
    pub collector: Collector,
    pub receiver: &'a Receiver,
    pub progress: &'a (dyn Fn(u64) + Sync),
}

impl Supervisor<'_> {
    /// This process must be a subreaper, so that the program's orphans become its children.
    pub fn run(mut self, program: Running) -> Result<(ExitStatus, Collected)> {
        let status = loop {
            match wait(WaitOptions::NOHANG).context("cannot wait for the program")? {
                Some((child, status)) if child.as_raw_pid() as u32 == program.id() => {
                    break ExitStatus::from_raw(status.as_raw());
                }
                Some(_orphan) => {}
                None => self.collect(),
            }
        };
        drop(program);
        let is_whole = self.wait_for_orphans()?;
        let mut collected = self.collector.finish();
        if !is_whole {
            collected.losses.insert(Loss::TraceStopped);
        }
        Ok((status, collected))
    }

    fn collect(&mut self) {
        self.collector.collect();
        (self.progress)(self.collector.collected.events);
    }

    /// Returns false if it was interrupted while traced processes were running.
    fn wait_for_orphans(&mut self) -> Result<bool> {
        let interrupted = launch::catch_interrupts()?;
        let mut last_traced = Instant::now();
        let mut explain_at = Some(last_traced + GRACE);
        loop {
            match wait(WaitOptions::NOHANG) {
                Ok(Some(_)) => continue,
                Err(Errno::CHILD) => return Ok(true),
                _ if interrupted.load(Relaxed) => return Ok(!self.receiver.has_writers()),
                _ => self.collect(),
            }
            if self.receiver.has_writers() {
                last_traced = Instant::now();
                if explain_at.take_if(|time| *time < last_traced).is_some() {
                    let note = "the program has ended, but traced processes that it started go on; \
                                Ctrl-C ends the recording and keeps it";
                    tracing::info!("{note}");
                }
            } else if last_traced.elapsed() > GRACE {
                let warning = "the program left untraced processes running; what they start from \
                               now on is not recorded";
                tracing::warn!("{warning}");
                return Ok(true);
            }
        }
    }
}
