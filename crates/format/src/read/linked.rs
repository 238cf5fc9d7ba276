//! Tells apart the counts of one module in different builds of an executable or library.
//!
//! After an edit, most modules are linked again unchanged. Their old counts belong to the old
//! program, so a module's counts are named by its own id together with its image's checksum.
//! Programs of version 1 kept counts by module alone, and those keep the bare id.

use std::collections::{BTreeSet, HashMap};

use pathprof_profile::counts::{Build, BuildId, Profile};
use pathprof_profile::map::Bytes;

use crate::Error;

pub(super) struct Image {
    pub name: Bytes,
    pub started: u64,
    pub modules: BTreeSet<BuildId>,
}

#[derive(Default)]
pub(super) struct Linked {
    /// By bare id, with nothing counted.
    modules: HashMap<BuildId, Build>,
    /// The checksums of the images that have exactly these modules.
    checksums: HashMap<BTreeSet<BuildId>, BTreeSet<u64>>,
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
        let modules = places.iter().map(|place| place.1).collect();
        self.checksums.entry(modules).or_default().insert(checksum);
        for (_, id) in places {
            let build = self.modules.get(id);
            let build = build.ok_or_else(|| Error::damaged("it has counters with no path map"))?;
            self.latest.entry(*id).or_insert((0, *id ^ checksum));
            *id ^= checksum;
            profile.add_build(*id, build.clone());
        }
        Ok(())
    }

    /// Notes when each image started. Call it once, after all modules and counters are added.
    pub fn add_images(&mut self, images: Vec<Image>, profile: &mut Profile) {
        for Image { name, started, modules } in images {
            let (bare, mut starts) = (BTreeSet::from([0]), Vec::new());
            for checksum in self.checksums.get(&modules).unwrap_or(&bare) {
                for &id in &modules {
                    let latest = self.latest.entry(id).or_default();
                    *latest = (started, id ^ checksum).max(*latest);
                    starts.push((id ^ checksum, started));
                }
            }
            profile.add_starts(name, starts);
        }
        for (&id, build) in &self.modules {
            if self.latest.get(&id).is_none_or(|latest| latest.1 == id) {
                profile.add_build(id, build.clone());
            }
        }
    }

    /// The name of the counts that a record means by `id`, which may be bare.
    pub fn resolve(&self, id: BuildId) -> BuildId {
        self.latest.get(&id).map_or(id, |latest| latest.1)
    }
}
