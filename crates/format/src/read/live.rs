//! The records that running programs add to a file.

use pathprof_abi::file::{image_checksum, loss};
use pathprof_profile::counts::{Loss, Profile};

use super::records::Records;
use super::samples::Samples;
use super::slab::Slabs;
use super::source::Source;
use crate::layout::SlabLayout;
use crate::v1::records::{Header, ImageRecord, ModuleRecord, SlabRecord};
use crate::{Error, Reader, codec, limits};

pub(super) fn add_records(
    source: &Source,
    header: &Header,
    sealed_end: u64,
    reader: &mut Reader,
    profile: &mut Profile,
) -> Result<(), Error> {
    let mut records = Records::new(source, sealed_end)?;
    let losses = header.losses.get();
    if losses & !(loss::NO_SPACE | loss::SHARED_COUNTERS) != 0 {
        return Err(Error::damaged("its header has bits set that no program sets"));
    }
    profile.losses.extend(crate::losses::from_bits(losses)?);

    let samples = Samples::read(&mut records, header.samples.get())?;
    records.walk(header.images.get(), |records, image, body| {
        add_image(records, image, body, profile)
    })?;
    for modules in header.modules {
        records.walk(modules.get(), |records, module, body| {
            add_module(records, module, body, reader, profile)
        })?;
    }
    samples.add_to(profile)
}

fn add_image(
    records: &mut Records,
    image: &ImageRecord,
    body: u64,
    profile: &mut Profile,
) -> Result<(), Error> {
    let builds = u64::from(image.builds.get());
    let name_bytes = u64::from(image.name_bytes.get());
    Error::check_limit("the number of modules in a program", builds, limits::IMAGE_BUILDS)?;
    Error::check_limit("the length of a program's name", name_bytes, limits::IMAGE_NAME_BYTES)?;
    let bytes = records.bytes(body, 8 * builds + name_bytes)?;
    let (builds, name) = bytes.split_at(8 * builds as usize);
    let builds = builds.as_chunks().0.iter().map(|&id| u64::from_le_bytes(id));
    if image_checksum(builds.clone(), name) != image.checksum.get() {
        return Err(Error::damaged("the checksum of a program's record does not match"));
    }
    let started = image.last_started.get();
    profile.add_starts(name.to_vec(), builds.map(|id| (id, started)));
    Ok(())
}

fn add_module(
    records: &mut Records,
    module: &ModuleRecord,
    body: u64,
    reader: &mut Reader,
    profile: &mut Profile,
) -> Result<(), Error> {
    let map_bytes = module.map_bytes.get();
    Error::check_limit("the size of a path map", map_bytes, limits::MAP_BYTES)?;
    let encoded = records.bytes(body, map_bytes)?;
    if codec::hash(&encoded) != module.build.get() {
        return Err(Error::damaged("the checksum of a path map does not match"));
    }
    let (id, build) = reader.build(&encoded)?;
    if build.map.slab_words != module.slab_words.get() {
        return Err(Error::damaged("a module's counters do not fit its path map"));
    }

    let layout = SlabLayout::of(&build.map)?;
    let mut slabs = Slabs { build, saturated: false };
    records.walk::<SlabRecord>(module.slabs.get(), |records, slab, body| {
        if slab.build.get() != id {
            return Err(Error::damaged("a module links to counters that are not its own"));
        }
        slabs.add(&layout, records, body)
    })?;
    if slabs.saturated {
        profile.losses.insert(Loss::Saturated);
    }
    profile.add_build(id, slabs.build);
    Ok(())
}
