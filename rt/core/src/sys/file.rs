//! Descriptors and paths.

use core::ffi::CStr;
use core::mem::zeroed;

use super::raw::{Errno, Result, call};

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Fd(pub usize);

pub const STDERR: Fd = Fd(2);

pub fn open(path: &CStr, flags: i32) -> Result<Fd> {
    let flags = flags | libc::O_CLOEXEC | libc::O_NOCTTY | libc::O_NONBLOCK;
    call!(SYS_openat, libc::AT_FDCWD, path.as_ptr(), flags, 0o666).map(Fd)
}

impl Fd {
    pub fn close(self) {
        let _ = call!(SYS_close, self.0);
    }

    /// Moves the descriptor out of the way of those that the program expects to be given.
    pub fn move_aside(self) -> Self {
        let high = descriptor_limit().min(1024) * 3 / 4;
        match call!(SYS_fcntl, self.0, libc::F_DUPFD_CLOEXEC, high) {
            Ok(moved) => {
                self.close();
                Self(moved)
            }
            Err(_) => self,
        }
    }

    pub fn stat(self) -> Result<libc::stat> {
        // SAFETY: `stat` holds only integers.
        let mut stat: libc::stat = unsafe { zeroed() };
        call!(SYS_fstat, self.0, &raw mut stat).map(|_| stat)
    }

    /// Whether the file is on this kind of file system.
    pub fn is_on(self, magic: libc::c_long) -> bool {
        // SAFETY: `statfs` holds only integers.
        let mut system: libc::statfs = unsafe { zeroed() };
        call!(SYS_fstatfs, self.0, &raw mut system).is_ok() && system.f_type == magic
    }

    /// Asks btrfs to overwrite an empty file's future blocks in place. Otherwise each change to a
    /// page needs a new block, and on a full disk that is SIGBUS even in reserved space.
    pub fn avoid_copy_on_write(self) {
        const NO_COPY_ON_WRITE: u32 = 0x0080_0000;
        let mut flags = 0u32;
        if self.is_on(libc::BTRFS_SUPER_MAGIC)
            && call!(SYS_ioctl, self.0, libc::FS_IOC_GETFLAGS, &raw mut flags).is_ok()
        {
            flags |= NO_COPY_ON_WRITE;
            let _ = call!(SYS_ioctl, self.0, libc::FS_IOC_SETFLAGS, &raw const flags);
        }
    }

    pub fn read_at(self, bytes: &mut [u8], offset: usize) -> Result<usize> {
        call!(SYS_pread64, self.0, bytes.as_mut_ptr(), bytes.len(), offset)
    }

    pub fn write(self, bytes: &[u8]) -> Result<usize> {
        call!(SYS_write, self.0, bytes.as_ptr(), bytes.len()).inspect_err(discard_signal)
    }

    pub fn write_at(self, bytes: &[u8], offset: usize) -> Result<usize> {
        call!(SYS_pwrite64, self.0, bytes.as_ptr(), bytes.len(), offset).inspect_err(discard_signal)
    }

    /// Gives the file real blocks from `start` up to `end`. It never changes or drops a byte.
    pub fn reserve(self, start: u64, end: u64) -> Result<()> {
        match call!(SYS_fallocate, self.0, 0, start, end - start).inspect_err(discard_signal) {
            Err(Errno(libc::EOPNOTSUPP | libc::ENOSYS)) => self.append_zeros(end),
            result => result.map(drop),
        }
    }

    fn append_zeros(self, end: u64) -> Result<()> {
        // Mutable only so that it takes no room in the program's file.
        static mut ZEROS: [u8; 65536] = [0; 65536];
        while let missing @ 1.. = end.saturating_sub(self.stat()?.st_size as u64) {
            let zeros = [&raw const ZEROS as usize, missing.min(65536) as usize];
            call!(SYS_pwritev2, self.0, zeros.as_ptr(), 1, 0, 0, libc::RWF_APPEND)
                .inspect_err(discard_signal)?;
        }
        Ok(())
    }

    /// The mapping may pass the end of the file, and is never unmapped.
    pub fn map_shared(self, bytes: u64) -> Result<*mut u8> {
        let access = libc::PROT_READ | libc::PROT_WRITE;
        let address = call!(SYS_mmap, 0, bytes, access, libc::MAP_SHARED, self.0, 0)?;
        // Reading ahead would make counters resident that nothing uses.
        let _ = call!(SYS_madvise, address, bytes, libc::MADV_RANDOM);
        Ok(address as *mut u8)
    }

    /// Takes a shared lock on one byte. It lasts while any process has this opening of the file,
    /// or a mapping made from it.
    pub fn share_lock(self, byte: u64) -> Result<()> {
        self.lock_call(libc::F_OFD_SETLK, libc::F_RDLCK, byte).map(drop)
    }

    pub fn is_locked(self, byte: u64) -> Result<bool> {
        // Unlike F_OFD_GETLK, this also sees locks that were taken through this same opening.
        Ok(self.lock_call(libc::F_GETLK, libc::F_WRLCK, byte)? != libc::F_UNLCK)
    }

    fn lock_call(self, command: i32, kind: i32, byte: u64) -> Result<i32> {
        let mut lock = libc::flock {
            l_type: kind as i16,
            l_whence: libc::SEEK_SET as i16,
            l_start: byte as i64,
            l_len: 1,
            l_pid: 0,
        };
        call!(SYS_fcntl, self.0, command, &raw mut lock).map(|_| lock.l_type.into())
    }
}

/// A failed write can raise a fatal signal. It is blocked for now, so take it back.
fn discard_signal(error: &Errno) {
    let signal = match error.0 {
        libc::EPIPE => libc::SIGPIPE,
        libc::EFBIG => libc::SIGXFSZ,
        _ => return,
    };
    let (set, no_wait) = (1u64 << (signal - 1), libc::timespec { tv_sec: 0, tv_nsec: 0 });
    let _ = call!(SYS_rt_sigtimedwait, &raw const set, 0, &raw const no_wait, 8);
}

pub fn make_directory(path: &CStr) {
    let _ = call!(SYS_mkdirat, libc::AT_FDCWD, path.as_ptr(), 0o777);
}

pub fn inode(path: &CStr) -> Result<u64> {
    // SAFETY: `stat` holds only integers.
    let mut stat: libc::stat = unsafe { zeroed() };
    call!(SYS_newfstatat, libc::AT_FDCWD, path.as_ptr(), &raw mut stat, 0).map(|_| stat.st_ino)
}

/// Returns the length, without the final NUL.
pub fn current_directory(into: &mut [u8]) -> Result<usize> {
    call!(SYS_getcwd, into.as_mut_ptr(), into.len()).map(|length| length.saturating_sub(1))
}

pub fn read_link(path: &CStr, into: &mut [u8]) -> Result<usize> {
    call!(SYS_readlinkat, libc::AT_FDCWD, path.as_ptr(), into.as_mut_ptr(), into.len())
}

pub fn descriptor_limit() -> u64 {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    let _ = call!(SYS_prlimit64, 0, libc::RLIMIT_NOFILE, 0, &raw mut limit);
    limit.rlim_cur
}
