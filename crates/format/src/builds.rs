//! Turns stored maps into builds.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use pathprof_profile::counts::{Build, BuildId};

use crate::{Error, codec};

/// Reads any number of files, and decodes the maps of each build only once.
#[derive(Default)]
pub struct Reader {
    /// With nothing counted.
    builds: HashMap<BuildId, Build>,
}

impl Reader {
    /// The build that has these encoded maps, with nothing counted yet.
    pub fn build(&mut self, encoded_maps: &[u8]) -> Result<(BuildId, Build), Error> {
        let id = codec::hash(encoded_maps);
        let build = match self.builds.entry(id) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(Build {
                map: Arc::new(crate::decode_map(encoded_maps)?),
                stored_map: encoded_maps.into(),
                tallies: Default::default(),
            }),
        };
        Ok((id, build.clone()))
    }
}
