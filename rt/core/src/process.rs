//! Notices `fork` and `exec`.
//!
//! State that is checked before each use belongs in memory that the kernel wipes in a child, which
//! works however the child was made. A fork handler is only for state that instrumented code uses
//! unchecked.

use core::ffi::CStr;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;

use crate::{HASH_MULTIPLIER, images, sys, syscall, thread};

/// Zeros that are never freed, and that a forked child finds to be zeros again.
pub fn map_wiped_on_fork<T>() -> sys::Result<*mut T> {
    let start = sys::map_private(size_of::<T>())?;
    // SAFETY: the pages were mapped just now.
    unsafe { wipe_on_fork(start as usize, size_of::<T>()) }.map(|()| start.cast())
}

/// # Safety
/// Zeros must be valid contents for these pages.
pub unsafe fn wipe_on_fork(start: usize, bytes: usize) -> sys::Result<()> {
    // SAFETY: the caller vouches for the pages.
    unsafe { syscall!(SYS_madvise, start, bytes, libc::MADV_WIPEONFORK) }.map(drop)
}

/// Has `fork` call `handler` in each child. `library` is [`images::own_name`]. This may run
/// instrumented code, so hold no lock.
///
/// `pthread_atfork` is in the C library's static part and needs the start files, either of which a
/// link may lack or have read before the runtime. So this calls what that comes down to.
pub fn on_fork(library: &CStr, handler: extern "C" fn()) {
    IS_LIBRARY.store(!library.is_empty(), Relaxed);
    if !images::hears_of_forks() {
        // Without the word, each call goes by the thread's id, which is new in a child.
        return thread::forgo_word();
    }
    // SAFETY: the handle is only compared.
    unsafe { __register_atfork(None, None, Some(handler), IS_LIBRARY.as_ptr().cast()) };
}

/// For a destructor. An executable's handler stays, for threads and later destructors that fork.
/// Returns whether it has gone.
pub fn forget_fork_handler() -> bool {
    if IS_LIBRARY.load(Relaxed) {
        // SAFETY: nothing else was registered with this handle.
        unsafe { __cxa_finalize(IS_LIBRARY.as_ptr().cast()) };
    }
    IS_LIBRARY.load(Relaxed)
}

/// Its address is also the handle by which the C library knows this copy's handler.
static IS_LIBRARY: AtomicBool = AtomicBool::new(false);

type Handler = Option<extern "C" fn()>;

unsafe extern "C" {
    fn __register_atfork(
        before: Handler,
        parent: Handler,
        child: Handler,
        handle: *const u8,
    ) -> i32;
    fn __cxa_finalize(handle: *const u8);
}

/// A random number that `fork` keeps and `exec` changes, and that every copy of the runtime agrees on.
pub fn exec_id() -> u64 {
    // SAFETY: Linux always gives a process the address of 16 random bytes.
    let [a, b] = unsafe { (libc::getauxval(libc::AT_RANDOM) as *const [u64; 2]).read_unaligned() };
    // The C library makes its stack guard from these bytes, so neither half may show through.
    (a.wrapping_mul(b | 1) ^ b.rotate_left(29)).wrapping_mul(HASH_MULTIPLIER)
}
