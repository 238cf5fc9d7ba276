//! The records that running programs add to a file.

use std::mem::offset_of;

use pathprof_abi::file::{
    Header, ImageRecord, MODULE_BUCKETS, ModuleRecord, SlabRecord, image_checksum, loss,
};

use super::Reader;
use super::records::{Fields, Records};
use super::samples::Samples;
use super::slab::Slabs;
use super::source::Source;
use crate::layout::SlabLayout;
use crate::{Error, codec, limits};
use pathprof_profile::counts::{Loss, Profile};

pub(super) fn add_records(
    source: &dyn Source,
    header: &Fields,
    sealed_end: u64,
    reader: &mut Reader,
    profile: &mut Profile,
) -> Result<(), Error> {
    let mut records = Records::new(source, sealed_end)?;
    let losses = header.u64(offset_of!(Header, losses));
    if losses & !(loss::NO_SPACE | loss::SHARED_COUNTERS) != 0 {
        return Err(Error::damaged("its header has bits set that no program sets"));
    }
    profile.losses.extend(crate::losses::from_bits(losses)?);

    let samples = Samples::read(&mut records, header.u64(offset_of!(Header, samples)))?;
    let images = header.u64(offset_of!(Header, images));
    records.walk::<ImageRecord>(images, |records, image, body| {
        add_image(records, image, body, profile)
    })?;
    for bucket in 0..MODULE_BUCKETS {
        let modules = header.u64(offset_of!(Header, modules) + 8 * bucket);
        records.walk::<ModuleRecord>(modules, |records, module, body| {
            add_module(records, module, body, reader, profile)
        })?;
    }
    samples.add_to(profile)
}

fn add_image(
    records: &mut Records,
    image: &Fields,
    body: u64,
    profile: &mut Profile,
) -> Result<(), Error> {
    let builds = u64::from(image.u32(offset_of!(ImageRecord, builds)));
    let name_bytes = u64::from(image.u32(offset_of!(ImageRecord, name_bytes)));
    Error::check_limit("the number of modules in a program", builds, limits::IMAGE_BUILDS)?;
    Error::check_limit("the length of a program's name", name_bytes, limits::IMAGE_NAME_BYTES)?;
    let bytes = records.bytes(body, 8 * builds + name_bytes)?;
    let (builds, name) = bytes.split_at(8 * builds as usize);
    let builds = builds.as_chunks().0.iter().map(|&id| u64::from_le_bytes(id));
    if image_checksum(builds.clone(), name) != image.u64(offset_of!(ImageRecord, checksum)) {
        return Err(Error::damaged("the checksum of a program's record does not match"));
    }
    let started = image.u64(offset_of!(ImageRecord, last_started));
    profile.add_starts(name.to_vec(), builds.map(|id| (id, started)));
    Ok(())
}

fn add_module(
    records: &mut Records,
    module: &Fields,
    body: u64,
    reader: &mut Reader,
    profile: &mut Profile,
) -> Result<(), Error> {
    let map_bytes = module.u64(offset_of!(ModuleRecord, map_bytes));
    Error::check_limit("the size of a path map", map_bytes, limits::MAP_BYTES)?;
    let encoded = records.bytes(body, map_bytes)?;
    if codec::hash(&encoded) != module.u64(offset_of!(ModuleRecord, build)) {
        return Err(Error::damaged("the checksum of a path map does not match"));
    }
    let (id, build) = reader.build(&encoded)?;
    if build.map.slab_words != module.u64(offset_of!(ModuleRecord, slab_words)) {
        return Err(Error::damaged("a module's counters do not fit its path map"));
    }

    let layout = SlabLayout::of(&build.map)?;
    let mut slabs = Slabs { build, saturated: false };
    let first_slab = module.u64(offset_of!(ModuleRecord, slabs));
    records.walk::<SlabRecord>(first_slab, |records, slab, body| {
        if slab.u64(offset_of!(SlabRecord, build)) != id {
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
