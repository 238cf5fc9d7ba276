//! System calls that touch neither `errno` nor any interceptor or cancellation point.

use core::ffi::CStr;
use core::mem::zeroed;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Errno(pub i32);

pub type Result<T> = core::result::Result<T, Errno>;

/// # Safety
/// The arguments must be what the system call expects.
pub unsafe fn call<const N: usize>(number: i64, arguments: [usize; N]) -> Result<usize> {
    let all = core::array::from_fn(|index| arguments.get(index).copied().unwrap_or(0));
    // SAFETY: the caller vouches for the arguments.
    match unsafe { crate::arch::syscall(number, all) } {
        error @ -4095..0 => Err(Errno(-error as i32)),
        value => Ok(value as usize),
    }
}

/// Makes a system call whose pointers all come from live references of the right size.
macro_rules! syscall {
    ($name:ident $(, $argument:expr)*) => {{
        let arguments = [$($argument as usize),*];
        // SAFETY: each wrapper in this file passes integers, or pointers to its own references.
        unsafe { call(libc::$name, arguments) }
    }};
}

#[derive(Clone, Copy)]
pub struct Fd(pub usize);

pub const STDERR: Fd = Fd(2);

pub fn open(path: &CStr, flags: i32) -> Result<Fd> {
    let flags = flags | libc::O_CLOEXEC | libc::O_NOCTTY | libc::O_NONBLOCK;
    syscall!(SYS_openat, libc::AT_FDCWD, path.as_ptr(), flags, 0o666).map(Fd)
}

impl Fd {
    pub fn close(self) {
        let _ = syscall!(SYS_close, self.0);
    }

    /// Moves the descriptor out of the way of those that the program expects to be given.
    pub fn move_aside(self) -> Self {
        let high = descriptor_limit().min(1024) * 3 / 4;
        match syscall!(SYS_fcntl, self.0, libc::F_DUPFD_CLOEXEC, high) {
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
        syscall!(SYS_fstat, self.0, &raw mut stat).map(|_| stat)
    }

    pub fn read_at(self, bytes: &mut [u8], offset: usize) -> Result<usize> {
        syscall!(SYS_pread64, self.0, bytes.as_mut_ptr(), bytes.len(), offset)
    }

    pub fn write(self, bytes: &[u8]) -> Result<usize> {
        syscall!(SYS_write, self.0, bytes.as_ptr(), bytes.len()).inspect_err(discard_signal)
    }

    pub fn write_at(self, bytes: &[u8], offset: usize) -> Result<usize> {
        syscall!(SYS_pwrite64, self.0, bytes.as_ptr(), bytes.len(), offset)
            .inspect_err(discard_signal)
    }

    /// Gives the file real blocks from `start` up to `end`. It never changes or drops a byte.
    pub fn reserve(self, start: u64, end: u64) -> Result<()> {
        match syscall!(SYS_fallocate, self.0, 0, start, end - start).inspect_err(discard_signal) {
            Err(Errno(libc::EOPNOTSUPP | libc::ENOSYS)) => self.append_zeros(end),
            result => result.map(drop),
        }
    }

    fn append_zeros(self, end: u64) -> Result<()> {
        // Mutable only so that it takes no room in the program's file.
        static mut ZEROS: [u8; 65536] = [0; 65536];
        while let missing @ 1.. = end.saturating_sub(self.stat()?.st_size as u64) {
            let zeros = [&raw const ZEROS as usize, missing.min(65536) as usize];
            syscall!(SYS_pwritev2, self.0, zeros.as_ptr(), 1, 0, 0, libc::RWF_APPEND)
                .inspect_err(discard_signal)?;
        }
        Ok(())
    }

    /// The mapping may pass the end of the file, and is never unmapped.
    pub fn map_shared(self, bytes: u64) -> Result<*mut u8> {
        let access = libc::PROT_READ | libc::PROT_WRITE;
        let address = syscall!(SYS_mmap, 0, bytes, access, libc::MAP_SHARED, self.0, 0)?;
        // Reading ahead would make counters resident that nothing uses.
        let _ = syscall!(SYS_madvise, address, bytes, libc::MADV_RANDOM);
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
        syscall!(SYS_fcntl, self.0, command, &raw mut lock).map(|_| lock.l_type.into())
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
    let _ = syscall!(SYS_rt_sigtimedwait, &raw const set, 0, &raw const no_wait, 8);
}

/// Returns the signals that were blocked before.
pub fn block_signals() -> u64 {
    // A sandbox answers system calls from its SIGSYS handler, and blocking that is fatal.
    swap_signal_mask(!(1 << (libc::SIGSYS - 1)))
}

/// Sets the blocked signals, and returns those that were blocked before.
pub fn swap_signal_mask(mask: u64) -> u64 {
    let mut old = 0u64;
    let _ = syscall!(SYS_rt_sigprocmask, libc::SIG_SETMASK, &raw const mask, &raw mut old, 8);
    old
}

/// Zeroed memory that is never freed.
pub fn map_private(bytes: usize) -> Result<*mut u8> {
    let (access, kind) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANON);
    syscall!(SYS_mmap, 0, bytes, access, kind, -1i32, 0).map(|address| address as *mut u8)
}

pub const PAGE: usize = 4096;
pub const READ_WRITE: i32 = libc::PROT_READ | libc::PROT_WRITE;

/// Maps zeros over some pages.
///
/// # Safety
/// Nothing may be using what was there.
pub unsafe fn replace_pages(start: usize, bytes: usize, access: i32, flags: i32) -> Result<()> {
    let flags = flags | libc::MAP_PRIVATE | libc::MAP_ANON | libc::MAP_FIXED;
    syscall!(SYS_mmap, start, bytes, access, flags, -1i32, 0).map(drop)
}

/// A forked child will find zeros in these pages.
pub fn wipe_on_fork(start: usize, bytes: usize) -> Result<()> {
    syscall!(SYS_madvise, start, bytes, libc::MADV_WIPEONFORK).map(drop)
}

pub fn make_directory(path: &CStr) {
    let _ = syscall!(SYS_mkdirat, libc::AT_FDCWD, path.as_ptr(), 0o777);
}

pub fn inode(path: &CStr) -> Result<u64> {
    // SAFETY: `stat` holds only integers.
    let mut stat: libc::stat = unsafe { zeroed() };
    syscall!(SYS_newfstatat, libc::AT_FDCWD, path.as_ptr(), &raw mut stat, 0).map(|_| stat.st_ino)
}

/// Returns the length, without the final NUL.
pub fn current_directory(into: &mut [u8]) -> Result<usize> {
    syscall!(SYS_getcwd, into.as_mut_ptr(), into.len()).map(|length| length.saturating_sub(1))
}

pub fn read_link(path: &CStr, into: &mut [u8]) -> Result<usize> {
    syscall!(SYS_readlinkat, libc::AT_FDCWD, path.as_ptr(), into.as_mut_ptr(), into.len())
}

pub fn system_names() -> libc::utsname {
    // SAFETY: `utsname` holds only bytes.
    let mut names: libc::utsname = unsafe { zeroed() };
    let _ = syscall!(SYS_uname, &raw mut names);
    names
}

pub fn process_id() -> u32 {
    syscall!(SYS_getpid).unwrap_or(0) as u32
}

/// 0 if the parent is in another PID namespace.
pub fn parent_id() -> u32 {
    syscall!(SYS_getppid).unwrap_or(0) as u32
}

pub fn thread_id() -> u32 {
    syscall!(SYS_gettid).unwrap_or(0) as u32
}

pub fn has_ended(thread: u32) -> bool {
    syscall!(SYS_kill, thread, 0) == Err(Errno(libc::ESRCH))
}

pub fn nanoseconds_since_1970() -> u64 {
    read_clock(libc::CLOCK_REALTIME).unwrap_or(0)
}

/// In nanoseconds.
pub fn read_clock(clock: libc::clockid_t) -> Result<u64> {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    syscall!(SYS_clock_gettime, clock, &raw mut now)?;
    Ok(now.tv_sec as u64 * 1_000_000_000 + now.tv_nsec as u64)
}

/// How often this thread has given up its core willingly, and how often not.
pub fn context_switches() -> (u64, u64) {
    // SAFETY: `rusage` holds only integers.
    let mut usage: libc::rusage = unsafe { zeroed() };
    let _ = syscall!(SYS_getrusage, libc::RUSAGE_THREAD, &raw mut usage);
    (usage.ru_nvcsw as u64, usage.ru_nivcsw as u64)
}

pub fn descriptor_limit() -> u64 {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    let _ = syscall!(SYS_prlimit64, 0, libc::RLIMIT_NOFILE, 0, &raw mut limit);
    limit.rlim_cur
}

/// Sleeps while `word` holds `value`, for a second at most. Returns whether the time ran out.
pub fn wait_while(word: &core::sync::atomic::AtomicU32, value: u32) -> bool {
    wait_at_most(word, value, 1_000_000_000)
}

/// The same, for some nanoseconds at most.
pub fn wait_at_most(word: &core::sync::atomic::AtomicU32, value: u32, time: u64) -> bool {
    let wait = libc::FUTEX_WAIT | libc::FUTEX_PRIVATE_FLAG;
    let (tv_sec, tv_nsec) = ((time / 1_000_000_000) as i64, (time % 1_000_000_000) as i64);
    let time = libc::timespec { tv_sec, tv_nsec };
    syscall!(SYS_futex, word.as_ptr(), wait, value, &raw const time) == Err(Errno(libc::ETIMEDOUT))
}

pub fn wake_one(word: &core::sync::atomic::AtomicU32) {
    let _ = syscall!(SYS_futex, word.as_ptr(), libc::FUTEX_WAKE | libc::FUTEX_PRIVATE_FLAG, 1);
}
