//! Turns stored maps, of either version, into builds.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use pathprof_profile::counts::{Build, BuildId};
use pathprof_profile::index::ModuleIndex;

use crate::{Error, codec, v1, v2};

/// Reads any number of files, and decodes the maps of each build only once.
#[derive(Default)]
pub struct Reader {
    maps: HashMap<BuildId, Arc<ModuleIndex>>,
    is_lazy: bool,
    pub(crate) replays_traces: bool,
}

impl Reader {
    /// Decodes only the index of each module in a profile. The caller must run
    /// `Program::part_checks` before it looks at any function's blocks.
    pub fn lazy() -> Self {
        Self { is_lazy: true, ..Self::default() }
    }

    /// Also finds each trace's calling contexts, which takes time for every event.
    pub fn replaying_traces(self) -> Self {
        Self { replays_traces: true, ..self }
    }

    /// The build that has these maps, as a compiler stored them, with nothing counted yet.
    pub fn build(&mut self, stored_maps: &[u8]) -> Result<(BuildId, Build), Error> {
        let id = codec::hash(stored_maps);
        Ok((id, self.build_with_id(id, stored_maps)?))
    }

    pub(crate) fn build_with_id(&mut self, id: BuildId, stored: &[u8]) -> Result<Build, Error> {
        let map = match self.maps.entry(id) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(Arc::new(match stored.first() {
                Some(&v2::TAG) => v2::map::decode_index(stored)?,
                _ => v1::map::decode_map(stored)?.into(),
            })),
        };
        if !self.is_lazy {
            (0..map.parts.len())
                .try_for_each(|part| map.open(part).map(drop))
                .map_err(Error::Part)?;
        }
        Ok(Build { map: Arc::clone(map), tallies: Default::default() })
    }
}
