//! Finds or adds the records that describe this image.

use core::sync::atomic::Ordering::Relaxed;

use pathprof_abi::file::{
    COUNTERS_TAG, CountersRecord, ImageRecord, MODULE_BUCKETS, ModulePlace, ModuleRecord,
    counters_checksum, image_checksum,
};
use pathprof_abi::link::ModuleDescriptor;
use rt_core::{arch, sys};

use crate::file::{ProfileFile, after, publish};
use crate::image;

impl ProfileFile {
    /// Notes that this build of the executable or library has started.
    pub fn note_start(&mut self, name: &[u8]) -> sys::Result<()> {
        let (now, name) = image::alias().unwrap_or_else(|| (sys::nanoseconds_since_1970(), name));
        let builds = image::modules().iter().map(|module| module.build);
        let (count, checksum) = (builds.len(), image_checksum(builds.clone(), name));
        let images = &self.header()?.images;
        if let Some((_, image)) =
            self.find(images, |image: &ImageRecord| image.checksum == checksum)?
        {
            image.last_started.fetch_max(now, Relaxed);
            return Ok(());
        }
        let (link, image) = self.add::<ImageRecord>((8 * count + name.len()) as u64)?;
        (image.checksum, image.last_started) = (checksum, now.into());
        (image.builds, image.name_bytes) = (count as u32, name.len() as u32);
        let words: *mut u64 = after(image);
        // SAFETY: the record was given room for the builds and the name.
        unsafe {
            builds.enumerate().for_each(|(index, build)| words.add(index).write(build));
            words.add(count).cast::<u8>().copy_from(name.as_ptr(), name.len());
        }
        publish(images, &image.next, link);
        Ok(())
    }

    /// Stores the image's maps and the shape of its slabs, and maps the shared slab over its section
    /// of counters. Code counts there when its thread has no slab and it does not check: after a call
    /// from which a fiber returns on a new thread.
    pub fn register_counters(&mut self) -> sys::Result<&'static CountersRecord> {
        let words = image::slab_words();
        let checksum = counters_checksum(words, image::places());
        let is_this =
            |record: &CountersRecord| record.checksum == checksum && record.slab_words == words;
        let found = self.find_tagged(COUNTERS_TAG, is_this)?;
        let record =
            found.map_or_else(|| self.add_counters(words, checksum), |(_, found)| Ok(found))?;
        let (start, bytes) = (image::counters().start, image::replaceable_bytes());
        if bytes > 0 {
            // SAFETY: these pages hold only counters.
            unsafe { self.map_over(start, bytes, record.shared_slab) }?;
        }
        Ok(record)
    }

    fn add_counters(&mut self, words: u64, checksum: u64) -> sys::Result<&'static CountersRecord> {
        image::modules().iter().try_for_each(|module| self.store_module(module))?;
        let (page, modules) = (arch::page_size() as u64, image::modules().len());
        let (shared_slab, _) = self.add_aligned::<()>((8 * words).next_multiple_of(page), page)?;
        let (link, record) =
            self.add::<CountersRecord>((modules * size_of::<ModulePlace>()) as u64)?;
        (record.tag, record.checksum, record.slab_words) = (COUNTERS_TAG, checksum, words);
        (record.modules, record.shared_slab) = (modules as u64, shared_slab);
        let places: *mut ModulePlace = after(record);
        // SAFETY: the record was given room for the places.
        image::places().enumerate().for_each(|(index, at)| unsafe { places.add(index).write(at) });
        publish(&self.header()?.tagged, &record.next, link);
        Ok(record)
    }

    fn store_module(&mut self, module: &ModuleDescriptor) -> sys::Result<()> {
        let bucket = &self.header()?.modules[module.build as usize % MODULE_BUCKETS];
        if self.find(bucket, |record: &ModuleRecord| record.build == module.build)?.is_some() {
            return Ok(());
        }
        let (link, record) = self.add::<ModuleRecord>(module.map_bytes)?;
        record.build = module.build;
        (record.map_bytes, record.slab_words) = (module.map_bytes, module.slab_words);
        // For a long map, one write is far cheaper than a page fault for each page.
        let (map, offset) = (image::map(module), link as usize + size_of::<ModuleRecord>());
        let mut write = || self.descriptor().and_then(|file| file.write_at(map, offset));
        if map.len() < arch::page_size() || write() != Ok(map.len()) {
            // SAFETY: the record was given room for the map.
            unsafe { after::<_, u8>(record).copy_from(map.as_ptr(), map.len()) };
        }
        publish(bucket, &record.next, link);
        Ok(())
    }
}
