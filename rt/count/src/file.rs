//! The open profile: mapping it, growing it, and turning its links into references.
//!
//! Other processes write the same file, and it may be damaged, so every link is checked.

use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicPtr, AtomicU64};

use pathprof_abi::file::{HEADER_BYTES, Header, MAGIC, Preamble, RECORD_ALIGN, VERSION};
use rt_core::sys::{self, Errno, Fd};
use rt_core::text::Text;

pub const DAMAGED: Errno = Errno(libc::EBADMSG);

/// The mapping of the whole file that this copy of the runtime last saw, for use without the lock.
pub static MAPPING: AtomicPtr<u8> = AtomicPtr::new(core::ptr::null_mut());
/// How much of [`MAPPING`] the file is known to back. Read it first.
pub static MAPPED_BYTES: AtomicU64 = AtomicU64::new(0);

/// The `bytes` long record at `link`, if all of it is in [`MAPPING`]. This needs no lock.
pub fn mapped<T>(link: u64, bytes: u64) -> Option<&'static T> {
    let size = MAPPED_BYTES.load(Acquire);
    View { mapping: MAPPING.load(Acquire), size }.record(link, bytes)
}

/// A mapping of a whole profile, which is never unmapped.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct View {
    mapping: *mut u8,
    /// How much of the mapping the file is known to back.
    size: u64,
}

impl View {
    /// The `bytes` long record at `link`, if all of it is in view.
    pub fn record<T>(self, link: u64, bytes: u64) -> Option<&'static T> {
        let is_record = link >= HEADER_BYTES && link.is_multiple_of(RECORD_ALIGN);
        // SAFETY: the range is mapped for good and aligned, and records hold only integers.
        (is_record && link.checked_add(bytes)? <= self.size)
            .then(|| unsafe { &*self.mapping.add(link as usize).cast() })
    }
}

/// Where the data that follows a record begins.
pub fn after<Record, Item>(record: &Record) -> *mut Item {
    (core::ptr::from_ref(record).expose_provenance() + size_of::<Record>()) as *mut Item
}

/// Pushes the finished record at `link` onto a list.
pub fn publish(head: &AtomicU64, next: &AtomicU64, link: u64) {
    let _ = head.fetch_update(Release, Acquire, |first| {
        next.store(first, Relaxed);
        Some(link)
    });
}

/// Zeros make one that is not open.
#[repr(C)]
pub struct ProfileFile {
    pub path: Text,
    /// How many files have been opened.
    pub generation: u64,
    /// The program may close it or reuse its number, so it is checked before each use.
    descriptor: Fd,
    identity: [u64; 2],
    /// The newest mapping of the whole file. Older ones stay, since threads still count through them.
    mapping: *mut u8,
    mapping_bytes: u64,
    /// How much of the mapping the file is known to back.
    size: u64,
    live_start: u64,
    /// The start and end of every mapping of this file. Each of the whole file doubles the last.
    ranges: [[usize; 2]; 32],
}

impl ProfileFile {
    pub fn is_open(&self) -> bool {
        !self.mapping.is_null()
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn view(&self) -> View {
        View { mapping: self.mapping, size: self.size }
    }

    /// Catches up with what other processes have added.
    pub fn refresh(&mut self) -> View {
        let _ = self.map_at_least(0);
        self.view()
    }

    /// Maps the file from `link` on over some pages of the image.
    ///
    /// # Safety
    /// The pages must hold only counters.
    pub unsafe fn map_over(&mut self, start: usize, bytes: usize, link: u64) -> sys::Result<()> {
        self.get::<()>(link, bytes as u64)?;
        let (file, flags) = (self.descriptor()?.0, libc::MAP_SHARED | libc::MAP_FIXED);
        // SAFETY: the caller vouches for the pages.
        unsafe { rt_core::syscall!(SYS_mmap, start, bytes, sys::READ_WRITE, flags, file, link) }
            .map(drop)
    }

    fn use_mapping(&mut self, mapping: *mut u8, bytes: u64) {
        (self.mapping, self.mapping_bytes) = (mapping, bytes);
        self.note_range(mapping as usize, bytes as usize);
    }

    pub fn note_range(&mut self, start: usize, bytes: usize) {
        if let Some(free) = self.ranges.iter_mut().find(|[_, end]| *end == 0) {
            *free = [start, start + bytes];
        }
    }

    pub fn maps(&self, address: usize) -> bool {
        self.ranges.iter().any(|&[start, end]| (start..end).contains(&address))
    }

    pub fn header(&self) -> sys::Result<&'static Header> {
        // SAFETY: the header is mapped for good, and what changes in it is atomic.
        unsafe { self.mapping.cast::<Header>().as_ref() }.ok_or(Errno(libc::EBADF))
    }

    pub fn note_loss(&self, loss: u64) {
        let _ = self.header().map(|header| header.losses.fetch_or(loss, Relaxed));
    }

    /// Brings [`MAPPING`] up to date.
    pub fn share_mapping(&self) {
        MAPPING.store(self.mapping, Release);
        MAPPED_BYTES.store(self.size, Release);
    }

    /// Opens or creates the profile at `path`. Only if that succeeds is the one before let go.
    pub fn open(&mut self) -> sys::Result<()> {
        let descriptor =
            sys::open(self.path.as_c_str(), libc::O_RDWR | libc::O_CREAT)?.move_aside();
        self.adopt(descriptor).inspect_err(|_| descriptor.close())
    }

    fn adopt(&mut self, descriptor: Fd) -> sys::Result<()> {
        let stat = descriptor.stat()?;
        if stat.st_mode & libc::S_IFMT != libc::S_IFREG {
            return Err(Errno(libc::ENXIO));
        }
        type PreambleBytes = [u8; size_of::<Preamble>()];
        if stat.st_size == 0 {
            // SAFETY: a preamble is integers with no padding.
            let bytes: PreambleBytes = unsafe { core::mem::transmute(Preamble::UNSEALED) };
            descriptor.avoid_copy_on_write();
            // Processes that race here write the same bytes.
            descriptor.write_at(&bytes, 0)?;
        }
        let mut bytes: PreambleBytes = [0; _];
        descriptor.read_at(&mut bytes, 0)?;
        // SAFETY: any bytes make a preamble.
        let preamble: Preamble = unsafe { core::mem::transmute(bytes) };
        let sealed = preamble.sealed_bytes;
        let is_ours = preamble.magic == MAGIC && (1..=VERSION).contains(&preamble.version);
        let is_cut = sealed > (stat.st_size as u64).saturating_sub(HEADER_BYTES);
        if !is_ours || sealed != !preamble.sealed_bytes_inverted || is_cut {
            return Err(DAMAGED);
        }
        // Size comes second, since the file grows before its header says so.
        let mut live_end = [0; 8];
        descriptor.read_at(&mut live_end, core::mem::offset_of!(Header, live_end))?;
        let mut size = descriptor.stat()?.st_size as u64;
        if u64::from_le_bytes(live_end) > size {
            return Err(DAMAGED);
        }
        if size < HEADER_BYTES {
            descriptor.reserve(0, HEADER_BYTES)?;
            size = HEADER_BYTES;
        }
        if preamble.version < VERSION {
            descriptor
                .write_at(&VERSION.to_le_bytes(), core::mem::offset_of!(Preamble, version))?;
        }
        let (mapping, bytes) = map(descriptor, size)?;
        self.ranges = Default::default();
        self.use_mapping(mapping, bytes);
        self.close();
        (self.descriptor, self.identity) = (descriptor, [stat.st_dev, stat.st_ino]);
        (self.size, self.live_start) = (size, HEADER_BYTES + sealed);
        self.generation += 1;
        Ok(())
    }

    fn is_same_file(&self, descriptor: Fd) -> bool {
        descriptor.stat().is_ok_and(|stat| [stat.st_dev, stat.st_ino] == self.identity)
    }

    /// The descriptor, opened again by name if the program has closed it.
    pub fn descriptor(&mut self) -> sys::Result<Fd> {
        if !self.is_same_file(self.descriptor) {
            let descriptor = sys::open(self.path.as_c_str(), libc::O_RDWR)?.move_aside();
            if !self.is_same_file(descriptor) {
                descriptor.close();
                return Err(Errno(libc::ESTALE));
            }
            self.descriptor = descriptor;
        }
        Ok(self.descriptor)
    }

    pub fn close(&mut self) {
        let descriptor = core::mem::replace(&mut self.descriptor, Fd(usize::MAX));
        if self.is_same_file(descriptor) {
            descriptor.close();
        }
    }

    /// The record at `link`, with `extra` bytes after it. Another process may have added it.
    pub fn get<T>(&mut self, link: u64, extra: u64) -> sys::Result<&'static T> {
        let start = self.reach(link, extra.saturating_add(size_of::<T>() as u64))?;
        // SAFETY: it is mapped for good and aligned, and records hold only integers.
        Ok(unsafe { &*start.cast() })
    }

    #[inline(never)]
    pub fn reach(&mut self, link: u64, bytes: u64) -> sys::Result<*const u8> {
        if self.view().record::<u8>(link, bytes).is_none() {
            self.map_at_least(0)?;
            self.view().record::<u8>(link, bytes).ok_or(DAMAGED)?;
        }
        Ok(self.mapping.wrapping_add(link as usize))
    }

    /// Adds a record and `extra` bytes, all zeros, and returns its link and itself. The caller fills
    /// it in where it lies, since it may be too large for a small stack, and then publishes it.
    pub fn add<T>(&mut self, extra: u64) -> sys::Result<(u64, &'static mut T)> {
        self.add_aligned(extra, RECORD_ALIGN)
    }

    pub fn add_aligned<T>(&mut self, extra: u64, align: u64) -> sys::Result<(u64, &'static mut T)> {
        let link = self.allocate(size_of::<T>() as u64 + extra, align)?;
        // SAFETY: the space is mapped, aligned and not yet known to anyone else.
        Ok((link, unsafe { &mut *self.mapping.add(link as usize).cast() }))
    }

    /// Searches the list at `head`, whose records each begin with their link to the next.
    pub fn find<T: 'static>(
        &mut self,
        head: &AtomicU64,
        is_wanted: impl Fn(&T) -> bool,
    ) -> sys::Result<Option<(u64, &'static T)>> {
        self.search(head, None, is_wanted)
    }

    /// Searches the header's list of records whose second word is a tag.
    pub fn find_tagged<T: 'static>(
        &mut self,
        tag: u64,
        is_wanted: impl Fn(&T) -> bool,
    ) -> sys::Result<Option<(u64, &'static T)>> {
        self.search(&self.header()?.tagged, Some(tag), is_wanted)
    }

    fn search<T: 'static>(
        &mut self,
        head: &AtomicU64,
        tag: Option<u64>,
        is_wanted: impl Fn(&T) -> bool,
    ) -> sys::Result<Option<(u64, &'static T)>> {
        let (mut link, mut steps) = (head.load(Acquire), 0);
        while link != 0 {
            let [next, second] = self.get::<[AtomicU64; 2]>(link, 0)?;
            if tag.is_none_or(|tag| tag == second.load(Relaxed)) {
                let record = self.get(link, 0)?;
                if is_wanted(record) {
                    return Ok(Some((link, record)));
                }
            }
            link = next.load(Acquire);
            steps += RECORD_ALIGN;
            if steps > self.size {
                return Err(DAMAGED);
            }
        }
        Ok(None)
    }

    #[inline(never)]
    fn allocate(&mut self, bytes: u64, align: u64) -> sys::Result<u64> {
        let live_end = &self.header()?.live_end;
        loop {
            let end = live_end.load(Acquire);
            let start = end.max(self.live_start).next_multiple_of(align);
            if start + bytes > self.size {
                self.map_at_least(start + bytes)?;
            }
            if live_end.compare_exchange(end, start + bytes, AcqRel, Relaxed).is_ok() {
                return Ok(start);
            }
        }
    }

    /// Catches up with the file's size, growing it to `needed` first.
    fn map_at_least(&mut self, needed: u64) -> sys::Result<()> {
        let descriptor = self.descriptor()?;
        let mut size = descriptor.stat()?.st_size as u64;
        if size < needed {
            // Blocks are reserved because touching a hole on a full disk is SIGBUS.
            let roomy = (needed + needed / 16).next_multiple_of(16 << 10);
            let reserve = |end| descriptor.reserve(size, end).map(|()| end);
            size = reserve(roomy).or_else(|_| reserve(needed))?;
        }
        if size > self.mapping_bytes {
            let (mapping, bytes) = map(descriptor, size)?;
            self.use_mapping(mapping, bytes);
        }
        self.size = size;
        Ok(())
    }
}

/// Leaves room to grow, so that any number of threads needs only a few mappings.
fn map(descriptor: Fd, size: u64) -> sys::Result<(*mut u8, u64)> {
    let bytes = 2 * size + (4 << 20);
    Ok((descriptor.map_shared(bytes)?, bytes))
}
