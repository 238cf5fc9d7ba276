//! A profile from LLVM 2.9 to 3.3. It has no graph, so its paths are only numbers.

use std::collections::{BTreeMap, BTreeSet};

use crate::map::Bytes;

/// The sum of the runs in one or more files.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LegacyProfile {
    /// The command line of each run.
    pub commands: Vec<Bytes>,
    /// By function number, which counts a module's defined functions from 1, then path number.
    pub counts: BTreeMap<(u32, u32), u64>,
    /// The paths whose counter stopped at 2^32 - 1 in some run.
    pub saturated: BTreeSet<(u32, u32)>,
    /// The number of packets of function, block or edge counters, which are passed over.
    pub other_packets: u64,
}

impl LegacyProfile {
    pub fn count(&mut self, path: (u32, u32), count: u64) {
        if count != 0 {
            let sum = self.counts.entry(path).or_default();
            *sum = sum.saturating_add(count);
        }
    }

    pub fn add(&mut self, other: Self) {
        self.commands.extend(other.commands);
        other.counts.into_iter().for_each(|(path, count)| self.count(path, count));
        self.saturated.extend(other.saturated);
        self.other_packets += other.other_packets;
    }
}
