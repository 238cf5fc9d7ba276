//! Environment variables, as they were when this executable or library started.

use core::ffi::{CStr, c_char};
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;

use crate::sys;

unsafe extern "C" {
    static environ: *const *const c_char;
}

static IS_QUIET: AtomicBool = AtomicBool::new(false);

pub fn read_settings() {
    IS_QUIET.store(is_on(b"PATHPROF_QUIET"), Relaxed);
}

pub fn is_quiet() -> bool {
    IS_QUIET.load(Relaxed)
}

/// Whether the program has rights that whoever started it lacks.
pub fn is_secure() -> bool {
    // SAFETY: `getauxval` takes any key.
    unsafe { libc::getauxval(libc::AT_SECURE) != 0 }
}

pub fn is_on(name: &[u8]) -> bool {
    variable(name).is_some_and(|value| value != b"0")
}

/// A variable that is set and not empty. A setuid program sees none, since its caller set them.
pub fn variable(name: &[u8]) -> Option<&'static [u8]> {
    let value_in = |entry: &'static [u8]| entry.strip_prefix(name)?.strip_prefix(b"=");
    // SAFETY: `environ` is a null-ended list of C strings or null.
    let value = unsafe {
        if is_secure() {
            None
        } else if environ.is_null() {
            original_environment()?.split(|&byte| byte == 0).find_map(value_in)
        } else {
            let entries = (0..).map(|index| *environ.add(index)).take_while(|at| !at.is_null());
            entries.map(|entry| CStr::from_ptr(entry).to_bytes()).find_map(value_in)
        }
    };
    value.filter(|value| !value.is_empty())
}

/// For code that runs before the C library has set `environ`, or after `clearenv`.
fn original_environment() -> Option<&'static [u8]> {
    const LIMIT: usize = 2 << 20;
    let memory = sys::map_private(LIMIT).ok()?;
    // SAFETY: the mapping is this long, and is never unmapped.
    let bytes = unsafe { core::slice::from_raw_parts_mut(memory, LIMIT) };
    let file = sys::open(c"/proc/self/environ", libc::O_RDONLY).ok()?;
    let length = file.read_at(bytes, 0);
    file.close();
    bytes.get(..length.ok()?)
}
