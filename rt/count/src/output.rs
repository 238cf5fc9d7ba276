//! Names the profile and opens it.

use core::ffi::CStr;

use rt_core::environment::{is_secure, variable};
use rt_core::sys::{self, Errno};
use rt_core::text::{Text, describe, warn};

use crate::file::{DAMAGED, ProfileFile};

const VARIABLE: &[u8] = b"LLVMPROF_OUTPUT";
const SIBLING_SUFFIX: &[u8] = b".pathprof";

/// `pathprof cargo` links in the name of a symbolic link. While it runs, that leads to the profile
/// by an absolute path, so that programs whose environment was cleared still find it.
fn output_link() -> Option<&'static CStr> {
    let name = rt_core::weak_address!(pathprof_abi::symbol!(output_link));
    // SAFETY: the address is null or that of a C string.
    (!name.is_null() && !is_secure()).then(|| unsafe { CStr::from_ptr(name.cast()) })
}

/// The profile's path, with any `%p` and `%h` still in it.
#[repr(C)]
pub struct Pattern {
    /// Absolute, so that `chdir` changes nothing.
    text: Text,
    /// Where the user's part starts. A `%` in the current directory means itself.
    start: usize,
}

impl Pattern {
    pub fn read(&mut self) {
        let named = variable(VARIABLE);
        if named.is_none()
            && let Some(link) = output_link()
        {
            self.text.fill(|into| sys::read_link(link, into));
        }
        if !self.text.bytes().starts_with(b"/") {
            let name = named.unwrap_or(b"llvmprof.out");
            self.text.start_absolute(name);
            self.start = self.text.bytes().len();
            self.text.push(name);
        }
    }

    /// False if the environment has come to name another profile since this was read.
    pub fn is_current(&self) -> bool {
        let own = self.text.bytes().get(self.start..).unwrap_or_default();
        own.is_empty() || variable(VARIABLE).is_none_or(|named| named == own)
    }

    /// Whether a forked child has a file of its own.
    pub fn is_per_process(&self) -> bool {
        self.text.bytes().windows(2).skip(self.start).any(|pair| pair == b"%p")
    }

    pub fn expand(&self, process: u32, path: &mut Text) {
        let (directory, mut rest) =
            self.text.bytes().split_at_checked(self.start).unwrap_or_default();
        path.set_length(0);
        path.push(directory);
        loop {
            rest = match rest {
                [b'%', b'p', after @ ..] => {
                    path.push_number(process);
                    after
                }
                [b'%', b'h', after @ ..] => {
                    let host = sys::system_names().nodename;
                    host.iter().take_while(|&&c| c != 0).for_each(|&c| path.push(&[c as u8]));
                    after
                }
                [byte, after @ ..] => {
                    path.push(&[*byte]);
                    after
                }
                [] => return,
            };
        }
    }

    /// Opens this process's profile, or its sibling if that is some other kind of file.
    pub fn open(&self, process: u32, file: &mut ProfileFile) -> sys::Result<()> {
        self.expand(process, &mut file.path);
        match file.open() {
            Err(Errno(libc::ENOENT)) => {
                file.path.for_each_parent(sys::make_directory);
                file.open()
            }
            Err(DAMAGED) => {
                let length = file.path.bytes().len();
                file.path.push(SIBLING_SUFFIX);
                file.open()?;
                let (sibling, cause) = (file.path.bytes(), describe(DAMAGED));
                let first = sibling.get(..length).unwrap_or_default();
                warn(&[b"left ", first, b" alone: ", cause, b"; counts go to ", sibling]);
                Ok(())
            }
            result => result,
        }
    }
}
