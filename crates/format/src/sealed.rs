//! The sealed part of a file: a whole [`Profile`] under one checksum, as `merge` writes it.

use std::collections::BTreeMap;
use std::io::{self, Write};

use pathprof_abi::file::{HEADER_BYTES, MAGIC, VERSION};
use serde::{Deserialize, Serialize};

use crate::read::Reader;
use crate::{Error, codec};
use pathprof_profile::counts::{BuildId, Loss, Profile, SampleTotals, SampledEvent, Tally};
use pathprof_profile::map::Bytes;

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
    let maps: Vec<_> = profile.builds.values().map(|build| codec::encode(&*build.map)).collect();
    let mut builds = Vec::new();
    for ((&id, build), map) in profile.builds.iter().zip(&maps) {
        if codec::hash(map) != id {
            return Err(io::Error::other("a build is not named by the hash of its path maps"));
        }
        let paths = build.tallies.iter().map(|(&(function, path), tally)| SealedPath {
            function,
            path,
            count: tally.count,
            samples: tally.samples.clone(),
        });
        builds.push(SealedBuild { map, paths: paths.collect() });
    }
    let losses = crate::losses::to_bits(&profile.losses);
    let sampling = profile.sampling.iter();
    let sampling = sampling.map(|(event, sum)| (event.clone(), sum.taken, sum.pathless)).collect();
    let images = profile.images.clone();
    let sealed = codec::encode(&Sealed { builds, images, losses, sampling });
    out.write_all(&header(&sealed))?;
    out.write_all(&sealed)
}

/// The header of a file that holds `sealed` and no live record.
pub(crate) fn header(sealed: &[u8]) -> Vec<u8> {
    let length = sealed.len() as u64;
    let mut header = MAGIC.to_vec();
    header.extend(VERSION.to_le_bytes());
    header.extend(crc32fast::hash(sealed).to_le_bytes());
    header.extend(length.to_le_bytes());
    header.extend((!length).to_le_bytes());
    header.resize(HEADER_BYTES as usize, 0);
    header
}

pub(crate) fn decode(bytes: &[u8], reader: &mut Reader) -> Result<Profile, Error> {
    let sealed: Sealed = codec::decode(bytes)
        .map_err(|cause| Error::damaged(format!("its sealed part cannot be decoded: {cause}")))?;
    let losses = crate::losses::from_bits(sealed.losses)?;
    let mut profile = Profile { images: sealed.images, losses, ..Profile::default() };
    for (event, taken, pathless) in sealed.sampling {
        profile.add_sampling(event, SampleTotals { taken, pathless });
    }
    for stored in sealed.builds {
        let (id, mut build) = reader.build(stored.map)?;
        for SealedPath { function, path, count, samples } in stored.paths {
            if build.record(function, path, &Tally { count, samples })? {
                profile.losses.insert(Loss::Saturated);
            }
        }
        profile.add_build(id, build);
    }
    Ok(profile)
}
