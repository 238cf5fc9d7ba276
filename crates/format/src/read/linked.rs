//! Tells apart the counts of one module in different builds of an executable or library.
//!
//! After an edit, most modules are linked again unchanged. Their old counts belong to the old
//! program, so a module's counts are named by its own id together with a hash of all the ids in its image.
//! Programs of version 1 kept counts by module alone, and those keep the bare id.

use std::collections::{BTreeSet, HashMap, HashSet};

use pathprof_profile::counts::{Build, BuildId, Profile};
use pathprof_profile::map::Bytes;

use crate::{Error, digest};

pub(super) struct Image {
    pub name: Bytes,
    pub started: u64,
    pub modules: BTreeSet<BuildId>,
}

#[derive(Default)]
pub(super) struct Linked {
    /// By bare id, with nothing counted.
    modules: HashMap<BuildId, Build>,
    /// The hash of each set of modules that has counters.
    sets: HashSet<u64>,
    /// From a module's id XOR the checksum of its image's counters, as the runtime names it.
    names: HashMap<u64, BuildId>,
    /// For each module, when it last started, and the name of its counts then.
    latest: HashMap<BuildId, (u64, BuildId)>,
}

impl Linked {
    pub fn add_module(&mut self, id: BuildId, build: Build) {
        self.modules.insert(id, build);
    }

    /// Gives the profile a build for each place, and puts its id in the place.
    pub fn add_counters(
        &mut self,
        checksum: u64,
        places: &mut [(u64, BuildId)],
        profile: &mut Profile,
    ) -> Result<(), Error> {
        let set = digest(&BTreeSet::from_iter(places.iter().map(|place| place.1)));
        self.sets.insert(set);
        for (_, id) in places {
            let build = self.modules.get(id);
            let build = build.ok_or_else(|| Error::damaged("it has counters with no path map"))?;
            self.latest.entry(*id).or_insert((0, *id ^ set));
            self.names.insert(*id ^ checksum, *id ^ set);
            *id ^= set;
            profile.add_build(*id, build.clone());
        }
        Ok(())
    }

    /// Notes when each image started. Call it once, after all modules and counters are added.
    pub fn add_images(&mut self, images: Vec<Image>, profile: &mut Profile) {
        for Image { name, started, modules } in images {
            let set = Some(digest(&modules)).filter(|set| self.sets.contains(set)).unwrap_or(0);
            for &id in &modules {
                let latest = self.latest.entry(id).or_default();
                *latest = (started, id ^ set).max(*latest);
            }
            profile.add_starts(name, modules.iter().map(|id| (id ^ set, started)));
        }
        for (&id, build) in &self.modules {
            if self.latest.get(&id).is_none_or(|latest| latest.1 == id) {
                profile.add_build(id, build.clone());
            }
        }
    }

    /// The name of the counts that a record means by `id`, which may be bare or have a checksum in it.
    pub fn resolve(&self, id: BuildId) -> BuildId {
        let latest = || self.latest.get(&id).map(|latest| latest.1);
        self.names.get(&id).copied().or_else(latest).unwrap_or(id)
    }
}
