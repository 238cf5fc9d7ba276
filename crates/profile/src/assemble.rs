//! Sums the copies of each function, and says what the counts lack.

use std::collections::BTreeSet;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::context::ContextTree;
use crate::counts::{Build, Loss, Profile};

use crate::index::LazyMap;
use crate::map::ModuleMap;
use crate::program::{Function, Incomplete, OLDER_BUILD, Program, SkippedFunction};
use crate::text;

impl Program {
    /// The functions of the latest builds in a profile, or of all of them.
    pub fn of(profile: Profile, all_builds: bool) -> Self {
        Self::select(profile, all_builds, |_| true)
    }

    /// The same, but with only the `wanted` functions and those that have samples, which the
    /// totals of samples need. `wanted` sees each function before its counts are added.
    pub fn select(profile: Profile, all_builds: bool, wanted: impl Fn(&Function) -> bool) -> Self {
        let left_out = if all_builds { BTreeSet::new() } else { profile.older_builds() };
        let Profile { builds, mut losses, sampling, contexts: stored, .. } = profile;
        // Any function may be a caller of those that are wanted.
        let wanted = |function: &Function| !stored.is_empty() || wanted(function);
        let (older, mut shown): (Vec<_>, Vec<_>) =
            builds.into_iter().partition(|(id, _)| left_out.contains(id));
        // The first module that holds a function is the one that it is shown under.
        shown.sort_by(|(_, a), (_, b)| {
            (&a.map.name, &a.map.directory).cmp(&(&b.map.name, &b.map.directory))
        });

        let maps: FxHashMap<_, _> =
            shown.iter().map(|(id, it)| (*id, Arc::clone(&it.map))).collect();
        let mut functions: Vec<Function> = Vec::new();
        // The number of paths is part of the identity so that even a forged key cannot bring a
        // path number to a function that lacks it.
        let mut places = FxHashMap::default();
        let mut skipped = BTreeSet::new();
        for (_, Build { map, tallies }) in shown {
            let mut tallies = tallies.into_iter().peekable();
            for (index, entry) in map.functions.iter().enumerate() {
                let own = std::iter::from_fn(|| tallies.next_if(|it| it.0.0 as usize == index));
                let own: Vec<_> = own.collect();
                let place = match places.entry((entry.key, entry.possible_paths)) {
                    Entry::Occupied(known) => *known.get(),
                    Entry::Vacant(new) => {
                        let function = Function::new(&map, index);
                        if !wanted(&function) && own.iter().all(|it| it.1.samples.is_empty()) {
                            continue;
                        }
                        functions.push(function);
                        *new.insert(functions.len() - 1)
                    }
                };
                for ((_, path), tally) in own {
                    if functions[place].paths.entry(path).or_default().add(&tally) {
                        losses.insert(Loss::Saturated);
                    }
                }
            }
            skipped.extend(map.skipped.iter().map(|(symbol, reason)| SkippedFunction {
                symbol: text::from_bytes(symbol).into_owned(),
                reason: reason.clone(),
            }));
        }

        fn order(it: &Function) -> impl Ord {
            (it.symbol(), &it.build.name, it.key_number(), it.possible_paths())
        }
        functions.sort_unstable_by(|a, b| order(a).cmp(&order(b)));
        let mut contexts = ContextTree::default();
        if !stored.is_empty() {
            places
                .extend(functions.iter().map(|it| (it.key_number(), it.possible_paths())).zip(0..));
            contexts.add(&stored, |(build, index)| {
                let entry = maps.get(&build)?.functions.get(index as usize)?;
                Some(places[&(entry.key, entry.possible_paths)])
            });
        }
        let older: Vec<_> = older.into_iter().map(|(_, build)| build).collect();
        let incomplete =
            older_build(&older).into_iter().chain(losses.into_iter().map(Loss::explain)).collect();
        Self { functions, contexts, skipped: skipped.into_iter().collect(), incomplete, sampling }
    }
}

/// The functions of a program that one part of a module describes.
pub struct PartCheck<'a>(Vec<&'a mut Function>);

impl Program {
    /// What must be run, in any order, before a program from a lazy reader is used.
    pub fn part_checks(&mut self) -> Vec<PartCheck<'_>> {
        let (mut places, mut checks) = (FxHashMap::default(), Vec::new());
        for function in &mut self.functions {
            let part = (Arc::as_ptr(&function.build), function.module.part);
            let place = *places.entry(part).or_insert_with(|| {
                checks.push(PartCheck(Vec::new()));
                checks.len() - 1
            });
            checks[place].0.push(function);
        }
        checks
    }
}

impl PartCheck<'_> {
    /// Decodes and checks the part, and notes the instructions of each path that ran, so that
    /// ranking paths does not need the part again.
    pub fn run(mut self, keep_decoded: bool) -> Result<(), String> {
        let LazyMap { index, part } = self.0[0].module.clone();
        if keep_decoded {
            index.open(part)?;
        }
        index.peek(part, |part: &ModuleMap| {
            for function in &mut self.0 {
                let map = function.map_in(part);
                let decode = |number| map.numbering.decode(number).expect("each number is checked");
                let known = function.paths.keys().map(|&it| (it, map.instructions(&decode(it))));
                function.known_instructions = known.collect();
            }
        })
    }
}

fn older_build(older: &[Build]) -> Option<Incomplete> {
    let counted: Vec<_> = older.iter().filter(|build| !build.tallies.is_empty()).collect();
    let modules: BTreeSet<_> = counted.iter().map(|build| &build.map.name).collect();
    let mut named = text::from_bytes(modules.first()?).into_owned();
    if modules.len() > 1 {
        named += &format!(" and {}", text::counted(modules.len() as u64 - 1, "other module"));
    }
    let builds = text::counted(counted.len() as u64, "older build");
    let message = format!("counts from {builds} of {named} are left out; --all-builds shows them");
    Some(Incomplete { reason: OLDER_BUILD, message })
}

impl Loss {
    pub fn explain(self) -> Incomplete {
        let (reason, message) = match self {
            Loss::NoSpace => (
                "no-space",
                "the profile could not grow (a full disk or a limit on file size), so some paths \
             were not recorded",
            ),
            Loss::SharedCounters => (
                "shared-counters",
                "a forked process could not get counters of its own, so some counts may be too low",
            ),
            Loss::NoAccess => (
                "no-access",
                "a program closed the profile and could not open it again (it changed its user or \
                 its root, or the file was replaced), so some paths were not recorded",
            ),
            Loss::NoMemory => (
                "no-memory",
                "a program could not map more of the profile (a limit on address space), so some \
                 paths were not recorded",
            ),
            Loss::NoContexts => (
                "no-contexts",
                "the tree of calling contexts had no room even for one context of each function, so \
                 some paths were not recorded; leave code out, or build without contexts",
            ),
            Loss::Damaged => (
                "damaged",
                "a running program found the profile damaged, so some paths were not recorded",
            ),
            Loss::Saturated => {
                ("saturated", "some sums passed 2^64 - 1, and saturated at that number")
            }
            Loss::TraceOverflowed => (
                "trace-overflowed",
                "the run passed the recorder's limits (8,192 live threads, 65,536 modules, 512 MiB of \
             path maps), so some threads or modules were not recorded",
            ),
            Loss::TraceStopped => {
                ("trace-stopped", "the recording was stopped while traced processes were running")
            }
            Loss::TraceOverwritten => (
                "trace-overwritten",
                "the program wrote over events on their way to the recorder, so some are missing",
            ),
        };
        Incomplete { reason, message: message.to_owned() }
    }
}
