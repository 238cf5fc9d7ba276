//! The records that running programs add to a file.

use pathprof_abi::file::{self, counters_checksum, image_checksum};
use pathprof_profile::counts::{Build, BuildId, Profile};
use zerocopy::FromBytes;

use super::contexts::Tree;
use super::linked::{Image, Linked};
use super::records::Records;
use super::samples::Samples;
use super::slab::Slabs;
use super::source::Source;
use crate::v1::records::{Header, ImageRecord, ModuleRecord, SAMPLE_TAG};
use crate::v2::records::{CONTEXTS_TAG, COUNTERS_TAG, CountersRecord, ModulePlace};
use crate::{Error, Reader, codec, limits, losses};

pub(super) fn add_records(
    source: &Source,
    header: &Header,
    sealed_end: u64,
    reader: &mut Reader,
    profile: &mut Profile,
) -> Result<(), Error> {
    let mut records = Records::new(source, sealed_end)?;
    profile.losses.extend(losses::from_header(header.losses.get())?);

    // A program adds a module before anything that refers to it. So these are read first, and then
    // the lists of modules afresh, and no reference can lead to a module that was missed.
    let (mut samples, mut counters, mut images) = (Samples::default(), Vec::new(), Vec::new());
    let mut trees = Vec::new();
    records.walk(header.tagged.get(), |records, tag: &[u8; 8], body| match *tag {
        SAMPLE_TAG => samples.add(&records.read(body)?.0),
        COUNTERS_TAG => read_counters(records, body).map(|it| counters.push(it)),
        CONTEXTS_TAG => Tree::read(records, body).map(|tree| trees.push(tree)),
        _ => Err(Error::damaged("a link leads to a record of no known kind")),
    })?;
    let header: Header = source.read(0)?;
    records.walk(header.images.get(), |records, image, body| {
        read_image(records, image, body).map(|image| images.push(image))
    })?;
    let (mut linked, mut own_slabs) = (Linked::default(), Vec::new());
    for modules in header.modules {
        records.walk(modules.get(), |records, module: &ModuleRecord, body| {
            let (id, build) = (module.build.get(), read_module(records, module, body, reader)?);
            if module.slabs != 0 {
                own_slabs.push((id, module.slab_words.get(), module.slabs.get()));
                profile.add_build(id, build.clone());
            }
            linked.add_module(id, build);
            Ok(())
        })?;
    }
    for (record, places) in &mut counters {
        linked.add_counters(record.checksum.get(), places, profile)?;
    }
    linked.add_images(images, profile);

    let mut slabs = Slabs { profile, layouts: Default::default() };
    for (id, words, link) in own_slabs {
        let shape = slabs.shape(words, vec![(0, id)])?;
        slabs.add_list(&mut records, &shape, link, id)?;
    }
    for (record, places) in counters {
        let shape = slabs.shape(record.slab_words.get(), places)?;
        if record.shared_slab != 0 {
            slabs.add(&mut records, &shape, record.shared_slab.get())?;
        }
        slabs.add_list(&mut records, &shape, record.slabs.get(), record.checksum.get())?;
    }
    for tree in &mut trees {
        tree.add_contexts(slabs.profile, &linked)?;
        tree.add_counts(&mut records, &mut slabs)?;
    }
    samples.add_to(profile, &linked, &trees)
}

/// Also returns the first word and build of each module.
fn read_counters(
    records: &mut Records,
    start: u64,
) -> Result<(CountersRecord, Vec<(u64, BuildId)>), Error> {
    let (counters, body) = records.read::<CountersRecord>(start)?;
    let modules = counters.modules.get();
    Error::check_limit("the number of modules in a program", modules, limits::IMAGE_BUILDS)?;
    let bytes = records.bytes(body, modules * size_of::<ModulePlace>() as u64)?;
    let places = <[ModulePlace]>::ref_from_bytes(&bytes).expect("whole places were read");
    let places = places.iter().map(|place| file::ModulePlace {
        build: place.build.get(),
        first_word: place.first_word.get(),
    });
    if counters_checksum(counters.slab_words.get(), places.clone()) != counters.checksum.get() {
        return Err(Error::damaged("the checksum of a program's counters does not match"));
    }
    Ok((counters, places.map(|place| (place.first_word, place.build)).collect()))
}

fn read_image(records: &mut Records, image: &ImageRecord, body: u64) -> Result<Image, Error> {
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
    Ok(Image { name: name.to_vec(), started: image.last_started.get(), modules: builds.collect() })
}

fn read_module(
    records: &mut Records,
    module: &ModuleRecord,
    body: u64,
    reader: &mut Reader,
) -> Result<Build, Error> {
    let map_bytes = module.map_bytes.get();
    Error::check_limit("the size of a path map", map_bytes, limits::MAP_BYTES)?;
    let encoded = records.bytes(body, map_bytes)?;
    if codec::hash(&encoded) != module.build.get() {
        return Err(Error::damaged("the checksum of a path map does not match"));
    }
    let build = reader.build_with_id(module.build.get(), &encoded)?;
    if build.map.slab_words != module.slab_words.get() {
        return Err(Error::damaged("a module's counters do not fit its path map"));
    }
    Ok(build)
}
