//! System calls that touch neither `errno` nor any interceptor or cancellation point.

mod file;
mod raw;

use core::mem::zeroed;
use core::sync::atomic::AtomicU32;

pub use self::file::*;
use self::raw::call;
pub use self::raw::{Errno, Result, syscall};

/// Runs `work` with signals blocked. SIGSYS is not, since a sandbox answers system calls from its
/// handler and blocking that is fatal.
pub fn without_signals<R>(work: impl FnOnce() -> R) -> R {
    let blocked_before = swap_signal_mask(!(1 << (libc::SIGSYS - 1)));
    let result = work();
    swap_signal_mask(blocked_before);
    result
}

/// Sets the blocked signals, and returns those that were blocked before.
pub fn swap_signal_mask(mask: u64) -> u64 {
    let mut old = 0u64;
    let _ = call!(SYS_rt_sigprocmask, libc::SIG_SETMASK, &raw const mask, &raw mut old, 8);
    old
}

/// Zeroed memory that is never freed.
pub fn map_private(bytes: usize) -> Result<*mut u8> {
    let kind = libc::MAP_PRIVATE | libc::MAP_ANON;
    call!(SYS_mmap, 0, bytes, READ_WRITE, kind, -1i32, 0).map(|address| address as *mut u8)
}

pub const READ_WRITE: i32 = libc::PROT_READ | libc::PROT_WRITE;

/// Maps zeros over some pages.
///
/// # Safety
/// Nothing may be using what was there.
pub unsafe fn replace_pages(start: usize, bytes: usize, access: i32, flags: i32) -> Result<()> {
    let flags = flags | libc::MAP_PRIVATE | libc::MAP_ANON | libc::MAP_FIXED;
    call!(SYS_mmap, start, bytes, access, flags, -1i32, 0).map(drop)
}

pub fn system_names() -> libc::utsname {
    // SAFETY: `utsname` holds only bytes.
    let mut names: libc::utsname = unsafe { zeroed() };
    let _ = call!(SYS_uname, &raw mut names);
    names
}

pub fn process_id() -> u32 {
    call!(SYS_getpid).unwrap_or(0) as u32
}

/// 0 if the parent is in another PID namespace.
pub fn parent_id() -> u32 {
    call!(SYS_getppid).unwrap_or(0) as u32
}

pub fn thread_id() -> u32 {
    call!(SYS_gettid).unwrap_or(0) as u32
}

/// Whether no thread or process has this id. 0 stands for an unknown thread, which never ends.
pub fn has_ended(thread: u32) -> bool {
    thread != 0 && call!(SYS_kill, thread, 0) == Err(Errno(libc::ESRCH))
}

pub fn nanoseconds_since_1970() -> u64 {
    read_clock(libc::CLOCK_REALTIME).unwrap_or(0)
}

/// In nanoseconds.
pub fn read_clock(clock: libc::clockid_t) -> Result<u64> {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    call!(SYS_clock_gettime, clock, &raw mut now)?;
    Ok(now.tv_sec as u64 * SECOND + now.tv_nsec as u64)
}

/// How often this thread has given up its core willingly, and how often not.
pub fn context_switches() -> (u64, u64) {
    let usage = thread_usage();
    (usage.ru_nvcsw as u64, usage.ru_nivcsw as u64)
}

/// The nanoseconds that the calling thread has spent in the kernel.
pub fn system_time() -> u64 {
    let time = thread_usage().ru_stime;
    time.tv_sec as u64 * SECOND + time.tv_usec as u64 * 1000
}

fn thread_usage() -> libc::rusage {
    // SAFETY: `rusage` holds only integers.
    let mut usage: libc::rusage = unsafe { zeroed() };
    let _ = call!(SYS_getrusage, libc::RUSAGE_THREAD, &raw mut usage);
    usage
}

/// Sleeps while `word` holds `value`, for some nanoseconds at most, and returns whether the time ran
/// out. The word may be shared with other processes or with the kernel.
pub fn wait_while(word: &AtomicU32, value: u32, time: u64) -> bool {
    let (tv_sec, tv_nsec) = ((time / SECOND) as i64, (time % SECOND) as i64);
    let time = libc::timespec { tv_sec, tv_nsec };
    let result = call!(SYS_futex, word.as_ptr(), libc::FUTEX_WAIT, value, &raw const time);
    result == Err(Errno(libc::ETIMEDOUT))
}

pub const SECOND: u64 = 1_000_000_000;

pub fn wake_one(word: &AtomicU32) {
    let _ = call!(SYS_futex, word.as_ptr(), libc::FUTEX_WAKE, 1);
}
