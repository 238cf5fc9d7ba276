//! The open profile: mapping it, growing it, and turning its links into references.
//!
//! Other processes write the same file, and it may be damaged, so every link is checked.

use core::ffi::CStr;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicPtr, AtomicU64};

use pathprof_abi::file::{HEADER_BYTES, Header, MAGIC, Preamble, RECORD_ALIGN, VERSION};

use crate::sys::{self, Errno, Fd};

pub const DAMAGED: Errno = Errno(libc::EBADMSG);

/// The newest mapping of the whole file. Older ones stay, since threads still count through them.
pub static MAPPING: AtomicPtr<u8> = AtomicPtr::new(core::ptr::null_mut());
/// How much of [`MAPPING`] the file is known to back. Read it first.
pub static MAPPED_BYTES: AtomicU64 = AtomicU64::new(0);

/// The `bytes` long record at `link`, if all of it is mapped. This needs no lock.
pub fn mapped<T>(link: u64, bytes: u64) -> Option<&'static T> {
    let is_inside = link.checked_add(bytes)? <= MAPPED_BYTES.load(Acquire);
    let is_record = link >= HEADER_BYTES && link.is_multiple_of(RECORD_ALIGN);
    // SAFETY: the range is mapped for good and aligned, and records hold only integers.
    (is_inside && is_record).then(|| unsafe { &*MAPPING.load(Acquire).add(link as usize).cast() })
}

/// Where the data that follows a record begins.
pub fn after<Record, Item>(record: &Record) -> *mut Item {
    (core::ptr::from_ref(record).expose_provenance() + size_of::<Record>()) as *mut Item
}

pub struct ProfileFile {
    /// The program may close it or reuse its number, so it is checked before each use.
    descriptor: Option<Fd>,
    identity: (u64, u64),
    mapping_bytes: u64,
    live_start: u64,
    pub header: &'static Header,
}

impl ProfileFile {
    /// Opens or creates a profile, and makes it the one that is mapped.
    pub fn open(path: &CStr) -> sys::Result<Self> {
        let descriptor = sys::open(path, libc::O_RDWR | libc::O_CREAT)?.move_aside();
        Self::adopt(descriptor).inspect_err(|_| descriptor.close())
    }

    fn adopt(descriptor: Fd) -> sys::Result<Self> {
        let stat = descriptor.stat()?;
        if stat.st_mode & libc::S_IFMT != libc::S_IFREG {
            return Err(Errno(libc::ENXIO));
        }
        type PreambleBytes = [u8; size_of::<Preamble>()];
        if stat.st_size == 0 {
            // SAFETY: a preamble is integers with no padding.
            let bytes: PreambleBytes = unsafe { core::mem::transmute(Preamble::UNSEALED) };
            // Processes that race here write the same bytes.
            descriptor.write_at(&bytes, 0)?;
        }
        let mut bytes: PreambleBytes = [0; _];
        descriptor.read_at(&mut bytes, 0)?;
        // SAFETY: any bytes make a preamble.
        let preamble: Preamble = unsafe { core::mem::transmute(bytes) };
        let sealed = preamble.sealed_bytes;
        let is_ours = preamble.magic == MAGIC && preamble.version == VERSION;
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
        let (mapping, mapping_bytes) = map(descriptor, size)?;
        MAPPING.store(mapping, Release);
        MAPPED_BYTES.store(size, Release);
        Ok(Self {
            descriptor: Some(descriptor),
            identity: (stat.st_dev, stat.st_ino),
            mapping_bytes,
            live_start: HEADER_BYTES + sealed,
            // SAFETY: the header is mapped for good, and what changes in it is atomic.
            header: unsafe { &*mapping.cast() },
        })
    }

    fn is_same_file(&self, descriptor: &Fd) -> bool {
        descriptor.stat().is_ok_and(|stat| (stat.st_dev, stat.st_ino) == self.identity)
    }

    /// The descriptor, opened again by name if the program has closed it.
    pub fn descriptor(&mut self, path: &CStr) -> sys::Result<Fd> {
        if let Some(descriptor) = self.descriptor.filter(|kept| self.is_same_file(kept)) {
            return Ok(descriptor);
        }
        self.descriptor = None;
        let descriptor = sys::open(path, libc::O_RDWR)?.move_aside();
        if !self.is_same_file(&descriptor) {
            descriptor.close();
            return Err(Errno(libc::ESTALE));
        }
        Ok(*self.descriptor.insert(descriptor))
    }

    pub fn close(&mut self) {
        if let Some(descriptor) = self.descriptor.take().filter(|kept| self.is_same_file(kept)) {
            descriptor.close();
        }
    }

    /// The `bytes` long record at `link`, which another process may have added.
    pub fn record<T>(&mut self, path: &CStr, link: u64, bytes: u64) -> sys::Result<&'static T> {
        if let Some(record) = mapped(link, bytes) {
            return Ok(record);
        }
        self.map_at_least(path, 0)?;
        mapped(link, bytes).ok_or(DAMAGED)
    }

    /// Adds `bytes` of zeros that nothing links to yet, and returns their offset.
    pub fn allocate(&mut self, path: &CStr, bytes: u64) -> sys::Result<u64> {
        loop {
            let end = self.header.live_end.load(Acquire);
            let start = end.max(self.live_start).next_multiple_of(RECORD_ALIGN);
            if start + bytes > MAPPED_BYTES.load(Relaxed) {
                self.map_at_least(path, start + bytes)?;
            }
            if self.header.live_end.compare_exchange(end, start + bytes, AcqRel, Relaxed).is_ok() {
                return Ok(start);
            }
        }
    }

    /// Catches up with the file's size, growing it to `needed` first.
    fn map_at_least(&mut self, path: &CStr, needed: u64) -> sys::Result<()> {
        let descriptor = self.descriptor(path)?;
        let mut size = descriptor.stat()?.st_size as u64;
        if size < needed {
            // Blocks are reserved because touching a hole on a full disk is SIGBUS.
            let roomy = (needed + needed / 16).next_multiple_of(16 << 10);
            let reserve = |end| descriptor.reserve(size, end).map(|()| end);
            size = reserve(roomy).or_else(|_| reserve(needed))?;
        }
        if size > self.mapping_bytes {
            let (mapping, mapping_bytes) = map(descriptor, size)?;
            MAPPING.store(mapping, Release);
            self.mapping_bytes = mapping_bytes;
        }
        MAPPED_BYTES.store(size, Release);
        Ok(())
    }
}

/// Leaves room to grow, so that any number of threads needs only a few mappings.
fn map(descriptor: Fd, size: u64) -> sys::Result<(*mut u8, u64)> {
    let bytes = 2 * size + (4 << 20);
    Ok((descriptor.map_shared(bytes)?, bytes))
}
