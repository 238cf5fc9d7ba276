//! Sums the copies of each function, and says what the counts lack.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::counts::{Build, Loss, Profile};
use crate::names::demangle;
use crate::program::{Function, Incomplete, Program, SkippedFunction};
use crate::text;

impl Program {
    /// The functions of the latest builds in a profile, or of all of them.
    pub fn of(profile: Profile, all_builds: bool) -> Self {
        let left_out = if all_builds { BTreeSet::new() } else { profile.older_builds() };
        let Profile { builds, mut losses, sampling, .. } = profile;
        let (older, mut shown): (Vec<_>, Vec<_>) =
            builds.into_iter().partition(|(id, _)| left_out.contains(id));
        // The first module that holds a function is the one that it is shown under.
        shown.sort_by(|(_, a), (_, b)| {
            (&a.map.name, &a.map.directory).cmp(&(&b.map.name, &b.map.directory))
        });

        let mut functions = BTreeMap::new();
        let mut skipped = BTreeSet::new();
        for (_, Build { map, tallies, .. }) in shown {
            // The number of paths is part of the identity so that even a forged key cannot bring a
            // path number to a function that lacks it.
            let identity = |index: usize| {
                (map.functions[index].key, map.functions[index].numbering.possible_paths())
            };
            for (index, function) in map.functions.iter().enumerate() {
                functions.entry(identity(index)).or_insert_with(|| Function {
                    name: demangle(&map[function.symbol]),
                    module: Arc::clone(&map),
                    index,
                    paths: BTreeMap::new(),
                });
            }
            for ((index, path), tally) in tallies {
                let function = functions.get_mut(&identity(index as usize)).expect("added above");
                if function.paths.entry(path).or_default().add(&tally) {
                    losses.insert(Loss::Saturated);
                }
            }
            skipped.extend(map.skipped.iter().map(|function| SkippedFunction {
                symbol: text::from_bytes(&map[function.symbol]).into_owned(),
                reason: function.reason.clone(),
            }));
        }

        let mut functions: Vec<Function> = functions.into_values().collect();
        functions.sort_by(|a, b| (a.symbol(), &a.module.name).cmp(&(b.symbol(), &b.module.name)));
        let older: Vec<_> = older.into_iter().map(|(_, build)| build).collect();
        let incomplete =
            older_build(&older).into_iter().chain(losses.into_iter().map(Loss::explain)).collect();
        Self { functions, skipped: skipped.into_iter().collect(), incomplete, sampling }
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
    Some(Incomplete { reason: "older-build", message })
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
            Loss::Saturated => {
                ("saturated", "some sums passed 2^64 - 1 and are shown as that number")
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
