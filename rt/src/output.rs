//! Names the profile and opens it.

use crate::file::ProfileFile;
use crate::sys::{self, Errno};
use crate::text::{Text, describe, warn};

const SIBLING_SUFFIX: &[u8] = b".pathprof";

pub struct Output {
    /// Absolute, so that `chdir` changes nothing.
    pattern: Text,
    /// Where the user's part of the pattern starts. A `%` in the current directory means itself.
    pattern_start: usize,
    pub path: Text,
}

impl Output {
    pub const UNSET: Self = Self { pattern: Text::EMPTY, pattern_start: 0, path: Text::EMPTY };

    pub fn read_pattern(&mut self) {
        let name = crate::environment::variable(b"LLVMPROF_OUTPUT").unwrap_or(b"llvmprof.out");
        self.pattern.start_absolute(name);
        self.pattern_start = self.pattern.bytes().len();
        self.pattern.push(name);
    }

    /// Whether a forked child has a file of its own.
    pub fn is_per_process(&self) -> bool {
        self.pattern.bytes().windows(2).skip(self.pattern_start).any(|pair| pair == b"%p")
    }

    pub fn expand(&mut self, process: u32) {
        let pattern = self.pattern.bytes();
        let (directory, mut rest) = pattern.split_at(self.pattern_start.min(pattern.len()));
        self.path.set_length(0);
        self.path.push(directory);
        while let [byte, after @ ..] = rest {
            rest = after;
            match (byte, after.first()) {
                (b'%', Some(b'p')) => self.path.push_number(process),
                (b'%', Some(b'h')) => {
                    for &letter in sys::system_names().nodename.iter().take_while(|&&c| c != 0) {
                        self.path.push(&[letter as u8]);
                    }
                }
                _ => {
                    self.path.push(&[*byte]);
                    continue;
                }
            }
            rest = &after[1..];
        }
    }

    /// Opens the profile, or its sibling if that is some other kind of file.
    pub fn open(&mut self) -> sys::Result<ProfileFile> {
        match ProfileFile::open(self.path.as_c_str()) {
            Err(Errno(libc::ENOENT)) => {
                self.path.for_each_parent(sys::make_directory);
                ProfileFile::open(self.path.as_c_str())
            }
            Err(error @ Errno(libc::EBADMSG)) => {
                let length = self.path.bytes().len();
                self.path.push(SIBLING_SUFFIX);
                let file = ProfileFile::open(self.path.as_c_str())?;
                let sibling = self.path.bytes();
                let first = sibling.get(..length).unwrap_or_default();
                warn(&[b"left ", first, b" alone: ", describe(error), b"; counts go to ", sibling]);
                Ok(file)
            }
            result => result,
        }
    }
}
