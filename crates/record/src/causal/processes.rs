//! A program's processes, as `/proc` shows them.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::Path;

use rustix::process::{Pid, Signal, kill_process};

/// The entries of a folder whose names are numbers.
fn numbered(folder: impl AsRef<Path>) -> impl Iterator<Item = u32> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

/// A process and all that descend from it.
fn tree(root: u32) -> Vec<u32> {
    let mut children = HashMap::<u32, Vec<u32>>::new();
    for process in numbered("/proc") {
        let status = fs::read(format!("/proc/{process}/status")).unwrap_or_default();
        let status = String::from_utf8_lossy(&status);
        let parent =
            status.lines().find_map(|line| line.strip_prefix("PPid:")?.trim().parse().ok());
        children.entry(parent.unwrap_or(0)).or_default().push(process);
    }
    let (mut found, mut next) = (vec![root], 0);
    while let Some(parent) = found.get(next) {
        found.extend(children.remove(parent).unwrap_or_default());
        next += 1;
    }
    found
}

/// The program may be a script, whose children would otherwise outlive it.
pub fn signal_tree(root: u32, signal: Signal) {
    for process in tree(root).into_iter().filter_map(|id| Pid::from_raw(id as i32)) {
        // It fails only if the process has just ended.
        let _ = kill_process(process, signal);
    }
}

/// How long threads have run, and how long they were ready to run but had no core.
#[derive(Default)]
pub struct Scheduling {
    /// By thread id, in nanoseconds. A thread that has ended keeps its last figures.
    threads: BTreeMap<u32, (u64, u64)>,
}

impl Scheduling {
    pub fn look(&mut self, root: u32) {
        for process in tree(root) {
            for thread in numbered(format!("/proc/{process}/task")) {
                let text = fs::read_to_string(format!("/proc/{process}/task/{thread}/schedstat"));
                let text = text.unwrap_or_default();
                let mut times = text.split(' ').map(str::parse);
                if let (Some(Ok(ran)), Some(Ok(waited))) = (times.next(), times.next()) {
                    self.threads.insert(thread, (ran, waited));
                }
            }
        }
    }

    /// The share of the time in which threads could run that they spent waiting for a core. `None`
    /// if too little was seen to tell.
    pub fn share_waiting(&self) -> Option<f64> {
        const LEAST_NANOSECONDS: u64 = 50_000_000;
        let (ran, waited) =
            self.threads.values().fold((0, 0), |sum, times| (sum.0 + times.0, sum.1 + times.1));
        (ran + waited >= LEAST_NANOSECONDS).then(|| waited as f64 / (ran + waited) as f64)
    }
}
