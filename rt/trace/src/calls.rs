//! The system calls that only tracing makes.

use core::ffi::CStr;
use core::sync::atomic::AtomicU32;

use crate::sys::{self, Fd};

/// Sleeps while a word that other processes can see holds `value`, for 20 ms at most.
pub fn wait_while_shared(word: &AtomicU32, value: u32) {
    let limit = libc::timespec { tv_sec: 0, tv_nsec: 20_000_000 };
    let (word, limit) = (word.as_ptr() as usize, &raw const limit as usize);
    // SAFETY: both pointers come from live references.
    let _ = unsafe {
        sys::call(libc::SYS_futex, [word, libc::FUTEX_WAIT as usize, value as usize, limit])
    };
}

pub fn wake_shared(word: &AtomicU32) {
    // SAFETY: the pointer comes from a live reference.
    let _ = unsafe {
        sys::call(libc::SYS_futex, [word.as_ptr() as usize, libc::FUTEX_WAKE as usize, 1])
    };
}

/// Leaves a mark in `/proc/self/maps`.
pub fn map_named_page(name: &CStr) {
    let arguments = [name.as_ptr() as usize, libc::MFD_CLOEXEC as usize];
    // SAFETY: the name is a C string.
    if let Ok(file) = unsafe { sys::call(libc::SYS_memfd_create, arguments) } {
        let _ = Fd(file).map_shared(1);
        Fd(file).close();
    }
}

pub fn leave_out_of_core_dumps(address: *mut u8, bytes: u64) {
    let arguments = [address as usize, bytes as usize, libc::MADV_DONTDUMP as usize];
    // SAFETY: this advice changes no memory.
    let _ = unsafe { sys::call(libc::SYS_madvise, arguments) };
}
