//! File names and warnings, built without allocating.

use core::ffi::CStr;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;

use crate::sys::{self, Errno};

/// More than the kernel takes as a path, so a name that was cut short can never be opened.
const CAPACITY: usize = libc::PATH_MAX as usize + 256;

/// A string that is too large for a signal handler's stack and so lives in statics.
#[repr(C)]
pub struct Text {
    bytes: [u8; CAPACITY + 1],
    length: usize,
}

impl Text {
    pub const EMPTY: Self = Self { bytes: [0; CAPACITY + 1], length: 0 };

    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..self.length.min(CAPACITY)]
    }

    pub fn as_c_str(&self) -> &CStr {
        CStr::from_bytes_until_nul(&self.bytes).unwrap_or_default()
    }

    pub fn set_length(&mut self, length: usize) {
        self.length = length.min(CAPACITY);
        self.bytes[self.length] = 0;
    }

    pub fn push(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.bytes[self.length.min(CAPACITY)] = byte;
            self.set_length(self.length + 1);
        }
    }

    pub fn push_number(&mut self, number: u32) {
        if number >= 10 {
            self.push_number(number / 10);
        }
        self.push(&[b'0' + (number % 10) as u8]);
    }

    /// Replaces the text with what a system call writes, or with nothing if it fails.
    pub fn fill(&mut self, call: impl FnOnce(&mut [u8]) -> sys::Result<usize>) {
        let length = call(&mut self.bytes[..CAPACITY]).unwrap_or(0);
        self.set_length(length);
    }

    /// Visits each directory above this path, outermost first.
    pub fn for_each_parent(&mut self, visit: fn(&CStr)) {
        for end in 1..self.length.min(CAPACITY) {
            if self.bytes[end] == b'/' {
                self.bytes[end] = 0;
                visit(self.as_c_str());
                self.bytes[end] = b'/';
            }
        }
    }

    /// Starts an absolute form of `path`: its directory and a slash, if it is relative.
    pub fn start_absolute(&mut self, path: &[u8]) {
        self.set_length(0);
        if !path.starts_with(b"/") {
            self.fill(sys::current_directory);
            if self.length > 1 {
                self.push(b"/");
            }
        }
    }
}

/// Prints one line, once, unless `PATHPROF_QUIET` is set.
pub fn warn(parts: &[&[u8]]) {
    static HAS_WARNED: AtomicBool = AtomicBool::new(false);
    static mut LINE: Text = Text::EMPTY;
    if crate::environment::is_quiet() || HAS_WARNED.swap(true, Relaxed) {
        return;
    }
    // SAFETY: only the first caller comes this far.
    let line = unsafe { &mut *(&raw mut LINE).cast::<Text>() };
    line.push(b"pathprof: ");
    for &byte in parts.iter().copied().flatten() {
        line.push(&[if byte.is_ascii_control() { b'?' } else { byte }]);
    }
    line.push(b" (PATHPROF_QUIET=1 hides this)\n");
    let _ = sys::without_signals(|| sys::STDERR.write(line.bytes()));
}

pub fn describe(error: Errno) -> &'static [u8] {
    match error.0 {
        libc::EACCES | libc::EPERM => b"permission denied",
        libc::EROFS => b"the file system is read-only",
        libc::ENOSPC | libc::EDQUOT => b"the disk is full",
        libc::EFBIG => b"it would pass the file size limit",
        libc::ENOENT | libc::ENOTDIR => b"it or its directory is missing",
        libc::EISDIR | libc::ENXIO => b"it is not a regular file",
        libc::ENODEV => b"its file system cannot map files",
        libc::EMFILE | libc::ENFILE => b"too many files are open",
        libc::ENOMEM => b"out of memory",
        libc::ENAMETOOLONG => b"its name is too long",
        libc::ESTALE => b"it was replaced",
        libc::EBADMSG => b"it is damaged, or no profile of this version",
        _ => b"a system call failed",
    }
}
