//! Finds and adds the records of images, modules and slabs.

use core::ffi::CStr;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use pathprof_abi::file::{ImageRecord, MODULE_BUCKETS, ModuleRecord, SlabRecord, image_checksum};
use pathprof_abi::link::Module;

use crate::file::{DAMAGED, MAPPED_BYTES, ProfileFile, after};
use crate::owner::Owner;
use crate::sys;

/// A process looks far for its first slab, so that the file does not grow with runs. Later threads
/// each try a few, so that starting one takes the same time however many are alive.
const FIRST_SEARCH: usize = 4096;
const LATER_SEARCH: usize = 8;

pub struct Records<'a> {
    pub file: &'a mut ProfileFile,
    pub path: &'a CStr,
}

impl Records<'_> {
    /// The record at `link`, with `extra` bytes after it.
    pub fn get<T>(&mut self, link: u64, extra: u64) -> sys::Result<&'static T> {
        self.file.record(self.path, link, extra.saturating_add(size_of::<T>() as u64))
    }

    /// Stores `record` and `extra` zero bytes. Nothing links to it until it is published.
    pub fn add<T>(&mut self, record: T, extra: u64) -> sys::Result<(u64, &'static T)> {
        let link = self.file.allocate(self.path, size_of::<T>() as u64 + extra)?;
        let place: *const T = self.get(link, extra)?;
        let place = place.expose_provenance() as *mut T;
        // SAFETY: the space is mapped, aligned and not yet known to anyone else.
        unsafe {
            place.write(record);
            Ok((link, &*place))
        }
    }

    pub fn find<T: 'static>(
        &mut self,
        head: &AtomicU64,
        next: fn(&T) -> &AtomicU64,
        is_wanted: impl Fn(&T) -> bool,
    ) -> sys::Result<Option<(u64, &'static T)>> {
        let mut link = head.load(Acquire);
        let mut steps = 0;
        while link != 0 {
            let record = self.get(link, 0)?;
            if is_wanted(record) {
                return Ok(Some((link, record)));
            }
            link = next(record).load(Acquire);
            steps += size_of::<T>() as u64;
            if steps > MAPPED_BYTES.load(Relaxed) {
                return Err(DAMAGED);
            }
        }
        Ok(None)
    }

    /// Notes that this build of the executable or library has started.
    pub fn note_start(&mut self, name: &[u8], modules: &[Module]) -> sys::Result<()> {
        let builds = modules.iter().map(|module| module.build);
        let checksum = image_checksum(builds.clone(), name);
        let images = &self.file.header.images;
        let now = sys::nanoseconds_since_1970();
        let is_this = |image: &ImageRecord| image.checksum == checksum;
        if let Some((_, image)) = self.find(images, |image: &ImageRecord| &image.next, is_this)? {
            image.last_started.fetch_max(now, Relaxed);
            return Ok(());
        }
        for module in modules {
            self.module_record(module)?;
        }
        let image = ImageRecord {
            next: AtomicU64::new(0),
            checksum,
            last_started: AtomicU64::new(now),
            builds: modules.len() as u32,
            name_bytes: name.len() as u32,
        };
        let (link, image) = self.add(image, (8 * modules.len() + name.len()) as u64)?;
        let words: *mut u64 = after(image);
        // SAFETY: the record was given room for the builds and the name.
        unsafe {
            builds.enumerate().for_each(|(index, build)| words.add(index).write(build));
            words.add(modules.len()).cast::<u8>().copy_from(name.as_ptr(), name.len());
        }
        publish(images, &image.next, link);
        Ok(())
    }

    pub fn module_record(&mut self, module: &Module) -> sys::Result<&'static ModuleRecord> {
        if let link @ 1.. = module.record.load(Relaxed) {
            return self.get(link, 0);
        }
        let bucket = &self.file.header.modules[module.build as usize % MODULE_BUCKETS];
        let is_this = |record: &ModuleRecord| {
            record.build == module.build && record.slab_words == module.slab_words
        };
        let (link, record) = match self.find(bucket, |r: &ModuleRecord| &r.next, is_this)? {
            Some(found) => found,
            None => {
                let record = ModuleRecord {
                    next: AtomicU64::new(0),
                    build: module.build,
                    map_bytes: module.map_bytes,
                    slab_words: module.slab_words,
                    slabs: AtomicU64::new(0),
                };
                let (link, record) = self.add(record, module.map_bytes)?;
                self.store_map(module, link, record);
                publish(bucket, &record.next, link);
                (link, record)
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
        let written = self.file.descriptor(self.path).and_then(|file| file.write_at(map, offset));
        if written != Ok(map.len()) {
            // SAFETY: the record was given room for the map.
            unsafe { after::<_, u8>(record).copy_from(map.as_ptr(), map.len()) };
        }
    }

    /// A slab that only `me` will count in. It keeps the counts of its earlier owners.
    pub fn claim_slab(&mut self, module: &Module, me: Owner) -> sys::Result<&'static SlabRecord> {
        let record = self.module_record(module)?;
        if let Some(slab) = self.reuse_slab(module, record, me) {
            return Ok(slab);
        }
        let slab = SlabRecord {
            next: AtomicU64::new(0),
            build: module.build,
            owner: AtomicU64::new(me.0),
            reserved: Default::default(),
        };
        let (link, slab) = self.add(slab, 8 * module.slab_words)?;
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
        me: Owner,
    ) -> Option<&'static SlabRecord> {
        let (first, tries) = match module.next_to_try.load(Relaxed) {
            0 => (record.slabs.load(Acquire), FIRST_SEARCH),
            link => (link, LATER_SEARCH),
        };
        let mut link = first;
        let mut living_family = 0;
        for _ in 0..if first == 0 { 0 } else { tries } {
            let slab: &SlabRecord = self.get(link, 8 * module.slab_words).ok()?;
            link = match slab.next.load(Acquire) {
                0 => record.slabs.load(Acquire),
                next => next,
            };
            module.next_to_try.store(link, Relaxed);
            let owner = Owner(slab.owner.load(Acquire));
            let is_free = match owner.token() {
                token if token == living_family || slab.build != module.build => false,
                token if token == me.token() => owner.yields_to_relative(me),
                token => {
                    let file = self.file.descriptor(self.path);
                    let has_ended = file.is_ok_and(|file| owner.family_has_ended(file));
                    living_family = if has_ended { living_family } else { token };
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

/// Pushes the finished record at `link` onto a list.
pub fn publish(head: &AtomicU64, next: &AtomicU64, link: u64) {
    let _ = head.fetch_update(Release, Acquire, |first| {
        next.store(first, Relaxed);
        Some(link)
    });
}
