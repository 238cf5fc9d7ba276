//! Defines functions that stand in front of libc's.

use std::ffi::{CStr, c_int, c_void};
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Relaxed;

/// The definition that a name would have had without this library.
pub struct Next {
    name: &'static CStr,
    address: AtomicPtr<c_void>,
}

impl Next {
    pub const fn new(name: &'static str) -> Self {
        let Ok(name) = CStr::from_bytes_with_nul(name.as_bytes()) else { panic!("not a C string") };
        Self { name, address: AtomicPtr::new(std::ptr::null_mut()) }
    }

    pub fn address(&self) -> *mut c_void {
        let mut address = self.address.load(Relaxed);
        if address.is_null() {
            let _errno = SavedErrno::new();
            // Before glibc 2.36, `dlsym` finds condition variables of an older, incompatible layout.
            // A processor that never had those lacks this version too, and falls through.
            if self.name.to_bytes().starts_with(b"pthread_cond_")
                && self.name != c"pthread_cond_clockwait"
            {
                // SAFETY: both are C strings.
                address = unsafe {
                    libc::dlvsym(libc::RTLD_NEXT, self.name.as_ptr(), c"GLIBC_2.3.2".as_ptr())
                };
            }
            if address.is_null() {
                // SAFETY: the name is a C string.
                address = unsafe { libc::dlsym(libc::RTLD_NEXT, self.name.as_ptr()) };
            }
            assert!(!address.is_null(), "the C library lacks {:?}", self.name);
            self.address.store(address, Relaxed);
        }
        address
    }
}

/// An integer or pointer argument that is only passed on. Each takes one register or stack slot.
pub type Word = usize;

/// Calls libc's function `$name`, whose arguments are all [`Word`]s.
macro_rules! call_next {
    ($name:ident($($argument:ident),*) -> $result:ty) => {{
        static NEXT: $crate::real::Next = $crate::real::Next::new(concat!(stringify!($name), "\0"));
        type Function = unsafe extern "C-unwind" fn($($argument: $crate::real::Word),*) -> $result;
        // SAFETY: this is the function that the program called, with the arguments that it gave.
        unsafe { std::mem::transmute::<*mut std::ffi::c_void, Function>(NEXT.address())($($argument),*) }
    }};
}

/// Exports each function, with `$next` as a closure that makes the real call.
///
/// Cancelling a thread unwinds through these, so no body may hold a value that has a destructor.
macro_rules! interpose {
    ($($name:ident($($argument:ident),*) -> $result:ty = |$next:ident| $body:expr;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C-unwind" fn $name($($argument: $crate::real::Word),*) -> $result {
            let $next = || $crate::real::call_next!($name($($argument),*) -> $result);
            $body
        }
    )*};
}

pub(crate) use {call_next, interpose};

/// Puts `errno` back when dropped.
pub struct SavedErrno(c_int);

impl SavedErrno {
    pub fn new() -> Self {
        // SAFETY: the location is valid for the life of the thread.
        Self(unsafe { *libc::__errno_location() })
    }
}

impl Drop for SavedErrno {
    fn drop(&mut self) {
        // SAFETY: as in `new`.
        unsafe { *libc::__errno_location() = self.0 };
    }
}
