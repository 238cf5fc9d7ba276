//! Puts a board in a file that several processes map.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::sync::atomic::Ordering::Relaxed;

use crate::Board;

/// Changes with the layout, in case the command and the library come from different releases.
const VERSION: u64 = u64::from_le_bytes(*b"board001");

impl Board {
    /// Makes a board in a new, empty file. It stays mapped until the process ends.
    pub fn create(mut file: &File, period: u64) -> io::Result<&'static Self> {
        // Written out, because a hole on a full disk would be SIGBUS in the program.
        file.write_all(&vec![0; size_of::<Self>()])?;
        let board = Self::map(file)?;
        board.period.store(period, Relaxed);
        board.version.store(VERSION, Relaxed);
        Ok(board)
    }

    pub fn open(file: &File) -> io::Result<&'static Self> {
        let board = Self::map(file)?;
        if board.version.load(Relaxed) != VERSION {
            return Err(io::ErrorKind::InvalidData.into());
        }
        Ok(board)
    }

    fn map(file: &File) -> io::Result<&'static Self> {
        let bytes = size_of::<Self>();
        if file.metadata()?.len() != bytes as u64 {
            return Err(io::ErrorKind::InvalidData.into());
        }
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: the kernel chooses the address, so no existing memory is replaced.
        let address = unsafe {
            libc::mmap(std::ptr::null_mut(), bytes, access, libc::MAP_SHARED, file.as_raw_fd(), 0)
        };
        if address == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        // SAFETY: the mapping is aligned, as large as a board and never unmapped. A board is all
        // atomics, so any bytes are valid and other processes may change them.
        Ok(unsafe { &*address.cast() })
    }
}
