//! State that every copy of the runtime in a process shares.
//!
//! Each image has a hidden copy of the runtime and exports nothing, so copies meet in two ways. An
//! ELF note leads to a loaded copy's pointer to the state. And the page before the state has a name
//! in `/proc/self/maps`, which outlasts `dlclose` and is seen from every `dlmopen` namespace.

use core::ffi::CStr;
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::{AcqRel, Acquire};

use crate::{arch, images, sys, syscall};

/// This copy's pointer to the state. Make its static the subject of a [`pathprof_abi::note`].
#[repr(C)]
pub struct Shared<T> {
    state: AtomicPtr<T>,
    note: u32,
    name: &'static CStr,
}

impl<T> Shared<T> {
    /// # Safety
    /// Zeros must be a valid `T`, and the note's type and the name must change with its layout.
    pub const unsafe fn new(note: u32, name: &'static CStr) -> Self {
        Self { state: AtomicPtr::new(core::ptr::null_mut()), note, name }
    }

    /// `None` until this copy has joined.
    #[inline(always)]
    pub fn get(&self) -> Option<&'static T> {
        // SAFETY: the pointer is null, or leads to state that is never unmapped.
        unsafe { self.state.load(Acquire).as_ref() }
    }

    /// Finds the state, or else makes it. This takes the loader's lock, so only constructors call it.
    pub fn join(&self) -> sys::Result<&'static T> {
        // SAFETY: the subject of each note of this type is a `Shared<T>`.
        let read = |other: *const u8| unsafe { (*other.cast::<Self>()).get() };
        let other = self.get().or_else(|| images::find_note(self.note, read));
        other.map_or_else(|| self.join_without_loader(), |state| Ok(self.keep(state)))
    }

    /// The same from anywhere, but it finds no other copy where `/proc` is not mounted.
    pub fn join_without_loader(&self) -> sys::Result<&'static T> {
        if let Some(state) = self.get() {
            return Ok(state);
        }
        let start = find_mapping(self.name.to_bytes()).map_or_else(|| self.map(), Ok)?;
        Ok(self.keep(start.wrapping_add(arch::page_size()).cast()))
    }

    fn keep(&self, state: *const T) -> &'static T {
        let kept =
            self.state.compare_exchange(core::ptr::null_mut(), state.cast_mut(), AcqRel, Acquire);
        // SAFETY: either pointer leads to state that is never unmapped.
        unsafe { &*kept.map_or_else(|first| first.cast_const(), |_| state) }
    }

    fn map(&self) -> sys::Result<*mut u8> {
        let (page, flags) = (arch::page_size(), libc::MAP_PRIVATE | libc::MAP_FIXED);
        let start = sys::map_private(page + size_of::<T>())?;
        // SAFETY: the name is a C string, and the page that is replaced was mapped for this.
        unsafe {
            if let Ok(file) = syscall!(SYS_memfd_create, self.name.as_ptr(), libc::MFD_CLOEXEC) {
                let _ = syscall!(SYS_mmap, start, page, libc::PROT_NONE, flags, file, 0);
                sys::Fd(file).close();
            }
        }
        Ok(start)
    }
}

/// The address of the first mapping of the `memfd` with this name.
fn find_mapping(name: &[u8]) -> Option<*mut u8> {
    let file = sys::open(c"/proc/self/maps", libc::O_RDONLY).ok()?;
    // Small enough for a signal handler's stack. A line that is longer is not the one.
    let (mut chunk, mut line) = ([0; 256], [0; 160]);
    let (mut offset, mut length, mut found) = (0, 0, None);
    while found.is_none()
        && let Ok(read @ 1..) = file.read_at(&mut chunk, offset)
    {
        offset += read;
        for &byte in chunk.iter().take(read) {
            if byte == b'\n' {
                found = found.or(line.get(..length).and_then(|line| address_in(line, name)));
                length = 0;
            } else {
                line.get_mut(length).into_iter().for_each(|place| *place = byte);
                length += 1;
            }
        }
    }
    file.close();
    found
}

fn address_in(line: &[u8], name: &[u8]) -> Option<*mut u8> {
    line.strip_suffix(b" (deleted)")?.strip_suffix(name)?.strip_suffix(b" /memfd:")?;
    let digits = line.iter().map_while(|&byte| char::from(byte).to_digit(16));
    Some(digits.fold(0, |address, digit| address << 4 | digit as usize) as *mut u8)
}
