//! The sealed part of a file: a whole [`Profile`] under one checksum, as `merge` writes it.

use std::collections::BTreeMap;
use std::io::{self, Write};

use pathprof_abi::file::{MAGIC, VERSION};
use pathprof_profile::counts::{Build, BuildId, Loss, Profile, SampleTotals, SampledEvent, Tally};
use pathprof_profile::map::Bytes;
use serde::{Deserialize, Serialize};
use zerocopy::{FromZeros, IntoBytes};

use super::records::Header;
use crate::{Error, codec};

/// The stored form. Changing it changes the file format.
#[derive(Serialize, Deserialize)]
struct Sealed<'a> {
    #[serde(borrow)]
    builds: Vec<SealedBuild<'a>>,
    images: BTreeMap<Bytes, BTreeMap<BuildId, u64>>,
    losses: u64,
    /// The samples taken, then those of them that belong to no path.
    sampling: Vec<(SampledEvent, u64, u64)>,
}

#[derive(Serialize, Deserialize)]
struct SealedBuild<'a> {
    /// Still encoded, so that a reader that has met this build need not decode it again.
    map: &'a [u8],
    paths: Vec<SealedPath>,
}

#[derive(Serialize, Deserialize)]
struct SealedPath {
    function: u32,
    path: u64,
    count: u64,
    samples: BTreeMap<String, u64>,
}

/// Writes a whole profile file. Equal profiles give equal bytes.
pub fn write(profile: &Profile, mut out: impl Write) -> io::Result<()> {
    let mut builds = Vec::new();
    for build in profile.builds.values() {
        let paths = build.tallies.iter().map(|(&(function, path), tally)| SealedPath {
            function,
            path,
            count: tally.count,
            samples: tally.samples.clone(),
        });
        builds.push(SealedBuild { map: &build.stored_map, paths: paths.collect() });
    }
    let losses = crate::losses::to_bits(&profile.losses);
    let sampling = profile.sampling.iter();
    let sampling = sampling.map(|(event, sum)| (event.clone(), sum.taken, sum.pathless)).collect();
    let images = profile.images.clone();
    let sealed = codec::encode(&Sealed { builds, images, losses, sampling });
    let header = Header {
        magic: MAGIC,
        version: VERSION.into(),
        sealed_checksum: crc32fast::hash(&sealed).into(),
        sealed_bytes: (sealed.len() as u64).into(),
        sealed_bytes_inverted: (!(sealed.len() as u64)).into(),
        ..Header::new_zeroed()
    };
    out.write_all(header.as_bytes())?;
    out.write_all(&sealed)
}

pub(crate) fn decode(
    bytes: &[u8],
    mut build_of: impl FnMut(&[u8]) -> Result<(BuildId, Build), Error>,
) -> Result<Profile, Error> {
    let sealed: Sealed = codec::decode(bytes, "its sealed part")?;
    let losses = crate::losses::from_bits(sealed.losses)?;
    let mut profile = Profile { images: sealed.images, losses, ..Profile::default() };
    for (event, taken, pathless) in sealed.sampling {
        profile.add_sampling(event, SampleTotals { taken, pathless });
    }
    for stored in sealed.builds {
        let (id, mut build) = build_of(stored.map)?;
        for SealedPath { function, path, count, samples } in stored.paths {
            if build.record(function, path, &Tally { count, samples })? {
                profile.losses.insert(Loss::Saturated);
            }
        }
        profile.add_build(id, build);
    }
    Ok(profile)
}
