//! What a profile holds, whichever kind of file it came from.

pub mod context;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use self::context::ContextTree;
use crate::index::ModuleIndex;
use crate::map::Bytes;

/// Names one build of a module, as linked into one build of an executable or library.
pub type BuildId = u64;

/// A function in a profile: its module's build, and its index there.
pub type FunctionId = (BuildId, u32);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Profile {
    pub builds: BTreeMap<BuildId, Build>,
    /// For each executable or library, when each build of a module last started in it, in
    /// nanoseconds since 1970.
    pub images: BTreeMap<Bytes, BTreeMap<BuildId, u64>>,
    pub losses: BTreeSet<Loss>,
    /// Empty except with `context=on`. Each of its counts is also in its build's tallies.
    pub contexts: ContextTree<FunctionId>,
    /// Empty except in `mode=sample`.
    pub sampling: BTreeMap<SampledEvent, SampleTotals>,
}

/// An event's name and its period: nanoseconds for `time`, and otherwise events.
pub type SampledEvent = (String, u64);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SampleTotals {
    /// Every sample, the pathless ones included.
    pub taken: u64,
    /// The samples that belong to no path.
    pub pathless: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Build {
    pub map: Arc<ModuleIndex>,
    /// By index into the map's functions, then path number. No tally is empty.
    pub tallies: BTreeMap<(u32, u64), Tally>,
}

/// What was seen of one path.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub count: u64,
    /// By event name. Empty except in `mode=sample`.
    pub samples: BTreeMap<String, u64>,
    /// Those of `samples` that were not taken in the path's own code. Empty without contexts.
    pub outside: BTreeMap<(String, Outside), u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Outside {
    /// The call that was open, counting the function's calls in the order of its map.
    pub call: Option<u32>,
    pub in_kernel: bool,
}

/// A reason that counts are known to be missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Loss {
    NoSpace,
    SharedCounters,
    NoAccess,
    NoMemory,
    Damaged,
    NoContexts,
    /// A sum passed 2^64 - 1 and stayed there.
    Saturated,
    /// A trace's recorder had no room for another thread or module.
    TraceOverflowed,
    /// The recorder was interrupted while traced processes were running.
    TraceStopped,
    /// The program wrote over events on their way to the recorder.
    TraceOverwritten,
}

/// The profile that was to be subtracted has counts that the other lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("it holds counts that the profile lacks")]
pub struct NotEarlier;
