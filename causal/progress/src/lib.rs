//! Progress points for `pathprof causal`. In any other run, each costs two loads.
//!
//! ```
//! for _request in 0..3 {
//!     pathprof_progress::begin!("request");
//!     // Serve it.
//!     pathprof_progress::end!("request");
//!     pathprof_progress::progress!();
//! }
//! ```

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::OnceLock;

/// One unit of work is done. Without a name, the point is named after its file and line.
#[macro_export]
macro_rules! progress {
    () => {
        $crate::__visit!(1, concat!(file!(), ":", line!()))
    };
    ($name:literal) => {
        $crate::__visit!(1, $name)
    };
}

/// A request arrives. Its latency runs until the [`end!`] of the same name, on any thread.
#[macro_export]
macro_rules! begin {
    ($name:literal) => {
        $crate::__visit!(2, $name)
    };
}

/// A request is done.
#[macro_export]
macro_rules! end {
    ($name:literal) => {
        $crate::__visit!(3, $name)
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __visit {
    ($kind:expr, $name:expr) => {{
        static POINT: $crate::__Point = $crate::__Point::new($kind, $name);
        POINT.visit()
    }};
}

#[doc(hidden)]
pub struct __Point {
    /// As `coz.h` numbers them.
    kind: i32,
    name: &'static str,
    counter: OnceLock<Option<&'static AtomicUsize>>,
}

impl __Point {
    pub const fn new(kind: i32, name: &'static str) -> Self {
        Self { kind, name, counter: OnceLock::new() }
    }

    #[inline]
    pub fn visit(&self) {
        if let Some(counter) = self.counter.get_or_init(|| self.find()) {
            counter.fetch_add(1, Ordering::Relaxed);
        }
    }

    #[cfg(target_os = "linux")]
    #[cold]
    fn find(&self) -> Option<&'static AtomicUsize> {
        use std::ffi::{c_char, c_void, CString};

        type Find = unsafe extern "C" fn(i32, *const c_char) -> Option<&'static AtomicUsize>;
        extern "C" {
            fn dlsym(library: *mut c_void, symbol: *const c_char) -> *mut c_void;
        }
        let name = CString::new(self.name).ok()?;
        // SAFETY: a null handle searches every library. Whoever exports this symbol gives it the
        // type in `coz.h`, and returns null or a counter that lives as long as the process.
        unsafe {
            let find = dlsym(std::ptr::null_mut(), b"_coz_get_counter\0".as_ptr().cast());
            std::mem::transmute::<*mut c_void, Option<Find>>(find)?(self.kind, name.as_ptr())
        }
    }

    #[cfg(not(target_os = "linux"))]
    fn find(&self) -> Option<&'static AtomicUsize> {
        let _ = (self.kind, self.name);
        None
    }
}
