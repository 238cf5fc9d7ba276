//! The sealed part of a file: a whole [`Profile`] under one checksum, as `merge` wrote it.

use std::collections::BTreeMap;

use pathprof_profile::counts::{Build, BuildId, Loss, Profile, SampleTotals, SampledEvent, Tally};
use pathprof_profile::map::Bytes;
use serde::Deserialize;

use crate::{Error, codec};

#[derive(Deserialize)]
struct Sealed<'a> {
    #[serde(borrow)]
    builds: Vec<SealedBuild<'a>>,
    images: BTreeMap<Bytes, BTreeMap<BuildId, u64>>,
    losses: u64,
    /// The samples taken, then those of them that belong to no path.
    sampling: Vec<(SampledEvent, u64, u64)>,
}

#[derive(Deserialize)]
struct SealedBuild<'a> {
    /// Still encoded, so that a reader that has met this build need not decode it again.
    map: &'a [u8],
    paths: Vec<SealedPath>,
}

#[derive(Deserialize)]
struct SealedPath {
    function: u32,
    path: u64,
    count: u64,
    samples: BTreeMap<String, u64>,
}

pub(crate) fn decode(
    bytes: &[u8],
    mut build_of: impl FnMut(&[u8]) -> Result<Build, Error>,
) -> Result<Profile, Error> {
    let sealed: Sealed = codec::decode(bytes, "its sealed part")?;
    let losses = crate::losses::from_bits(sealed.losses)?;
    let mut profile = Profile { images: sealed.images, losses, ..Profile::default() };
    for (event, taken, pathless) in sealed.sampling {
        profile.add_sampling(event, SampleTotals { taken, pathless });
    }
    for stored in sealed.builds {
        let id = codec::hash(stored.map);
        let mut build = build_of(stored.map)?;
        for SealedPath { function, path, count, samples } in stored.paths {
            if build.record(function, path, &Tally { count, samples, ..Tally::default() })? {
                profile.losses.insert(Loss::Saturated);
            }
        }
        profile.add_build(id, build);
    }
    Ok(profile)
}
