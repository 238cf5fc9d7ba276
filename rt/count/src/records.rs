//! Finds and adds the records of images, modules and slabs.

use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

use pathprof_abi::file::{ImageRecord, MODULE_BUCKETS, ModuleRecord, SlabRecord, image_checksum};
use pathprof_abi::link::Module;
use rt_core::sys;

use crate::file::{ProfileFile, after, publish};
use crate::owner::SlabOwner;

/// A process looks far for its first slab, so that the file does not grow with runs. Later threads
/// each try a few, so that starting one takes the same time however many are alive.
const FIRST_SEARCH: usize = 4096;
const LATER_SEARCH: usize = 8;

impl ProfileFile {
    /// Notes that this build of the executable or library has started.
    pub fn note_start(&mut self, name: &[u8], modules: &[Module]) -> sys::Result<()> {
        let builds = modules.iter().map(|module| module.build);
        let checksum = image_checksum(builds.clone(), name);
        let images = &self.header()?.images;
        let now = sys::nanoseconds_since_1970();
        let is_this = |image: &ImageRecord| image.checksum == checksum;
        if let Some((_, image)) = self.find(images, is_this)? {
            image.last_started.fetch_max(now, Relaxed);
            return Ok(());
        }
        for module in modules {
            self.module_record(module)?;
        }
        let (link, image) = self.add::<ImageRecord>((8 * modules.len() + name.len()) as u64)?;
        (image.checksum, image.last_started) = (checksum, now.into());
        (image.builds, image.name_bytes) = (modules.len() as u32, name.len() as u32);
        let words: *mut u64 = after(image);
        // SAFETY: the record was given room for the builds and the name.
        unsafe {
            builds.enumerate().for_each(|(index, build)| words.add(index).write(build));
            words.add(modules.len()).cast::<u8>().copy_from(name.as_ptr(), name.len());
        }
        publish(images, &image.next, link);
        Ok(())
    }

    fn module_record(&mut self, module: &Module) -> sys::Result<&'static ModuleRecord> {
        if let link @ 1.. = module.record.load(Relaxed) {
            return self.get(link, 0);
        }
        let bucket = &self.header()?.modules[module.build as usize % MODULE_BUCKETS];
        let is_this = |record: &ModuleRecord| {
            record.build == module.build && record.slab_words == module.slab_words
        };
        let (link, record) = match self.find(bucket, is_this)? {
            Some(found) => found,
            None => {
                let (link, record) = self.add::<ModuleRecord>(module.map_bytes)?;
                record.build = module.build;
                (record.map_bytes, record.slab_words) = (module.map_bytes, module.slab_words);
                self.store_map(module, link, record);
                publish(bucket, &record.next, link);
                (link, &*record)
            }
        };
        module.record.store(link, Relaxed);
        Ok(record)
    }

    /// One write is far cheaper than a page fault for each page, and leaves none of them resident.
    fn store_map(&mut self, module: &Module, link: u64, record: &ModuleRecord) {
        // SAFETY: the pass embedded this many bytes.
        let map = unsafe { core::slice::from_raw_parts(module.map, module.map_bytes as usize) };
        let offset = link as usize + size_of::<ModuleRecord>();
        let written = self.descriptor().and_then(|file| file.write_at(map, offset));
        if written != Ok(map.len()) {
            // SAFETY: the record was given room for the map.
            unsafe { after::<_, u8>(record).copy_from(map.as_ptr(), map.len()) };
        }
    }

    /// A slab that only `me` will count in. It keeps the counts of its earlier owners.
    pub fn claim_slab(
        &mut self,
        module: &Module,
        me: SlabOwner,
    ) -> sys::Result<&'static SlabRecord> {
        let record = self.module_record(module)?;
        if let Some(slab) = self.reuse_slab(module, record, me) {
            return Ok(slab);
        }
        let (link, slab) = self.add::<SlabRecord>(8 * module.slab_words)?;
        (slab.build, slab.owner) = (module.build, me.0.into());
        publish(&record.slabs, &slab.next, link);
        if module.next_to_try.load(Relaxed) == 0 {
            module.next_to_try.store(link, Relaxed);
        }
        Ok(slab)
    }

    fn reuse_slab(
        &mut self,
        module: &Module,
        record: &ModuleRecord,
        me: SlabOwner,
    ) -> Option<&'static SlabRecord> {
        let (first, tries) = match module.next_to_try.load(Relaxed) {
            0 => (record.slabs.load(Acquire), FIRST_SEARCH),
            link => (link, LATER_SEARCH),
        };
        let mut link = first;
        let mut live_group = 0;
        for _ in 0..if first == 0 { 0 } else { tries } {
            let slab: &SlabRecord = self.get(link, 8 * module.slab_words).ok()?;
            link = match slab.next.load(Acquire) {
                0 => record.slabs.load(Acquire),
                next => next,
            };
            module.next_to_try.store(link, Relaxed);
            let owner = SlabOwner(slab.owner.load(Acquire));
            let is_free = match owner.group() {
                group if group == live_group || slab.build != module.build => false,
                group if group == me.group() => owner.can_be_reclaimed_by(me),
                group => {
                    let file = self.descriptor();
                    let has_ended = file.is_ok_and(|file| owner.group_has_ended(file));
                    live_group = if has_ended { live_group } else { group };
                    has_ended
                }
            };
            if is_free && slab.owner.compare_exchange(owner.0, me.0, AcqRel, Relaxed).is_ok() {
                return Some(slab);
            }
            if link == first {
                break;
            }
        }
        None
    }
}
