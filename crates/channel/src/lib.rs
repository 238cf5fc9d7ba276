//! Makes the memory that traced programs write to. It is a crate so that the command can forbid
//! `unsafe`.

use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use pathprof_abi::trace::{self, Channel};
use rustix::fs::{self, MemfdFlags, SealFlags};
use rustix::process::{Resource, getrlimit};

/// Programs wait for room in the channel until this is dropped, or the thread that made it ends.
pub struct Receiver {
    channel: &'static Channel,
    file: OwnedFd,
}

impl Receiver {
    pub fn new() -> io::Result<Self> {
        let bytes = size_of::<Channel>();
        // Passing the limit would be a fatal signal, although this file is in memory.
        if getrlimit(Resource::Fsize).current.is_some_and(|limit| limit < bytes as u64) {
            return Err(io::Error::other(format!("`ulimit -f` must allow {bytes} bytes")));
        }
        let file =
            fs::memfd_create(trace::FILE_NAME, MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING)?;
        fs::ftruncate(&file, bytes as u64)?;
        fs::fcntl_add_seals(&file, SealFlags::SHRINK | SealFlags::GROW | SealFlags::SEAL)?;
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: the kernel chooses the address, so no existing memory is replaced.
        let address = unsafe {
            libc::mmap(std::ptr::null_mut(), bytes, access, libc::MAP_SHARED, file.as_raw_fd(), 0)
        };
        if address == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        // SAFETY: the mapping is aligned, cannot shrink and is never unmapped. A channel is all
        // atomics, so any bytes are valid and other processes may change them.
        let channel: &Channel = unsafe { &*address.cast() };
        mark_on_death(&channel.recorder_life)?;
        channel.recorder_process.store(std::process::id(), SeqCst);
        channel.version.store(trace::VERSION, SeqCst);
        Ok(Self { channel, file })
    }

    pub fn channel(&self) -> &'static Channel {
        self.channel
    }

    /// Works for any descendant, whichever descriptors its parents closed, and leaves no file behind.
    pub fn path(&self) -> String {
        format!("/proc/{}/fd/{}", std::process::id(), self.file.as_raw_fd())
    }

    /// Whether any other process has the channel mapped. Each holds a lock for as long as it does.
    pub fn has_writers(&self) -> bool {
        let (l_type, l_whence) = (libc::F_WRLCK as i16, libc::SEEK_SET as i16);
        let mut lock = libc::flock { l_type, l_whence, l_start: 0, l_len: 1, l_pid: 0 };
        // SAFETY: this command takes a pointer to a `flock`.
        let failed =
            unsafe { libc::fcntl(self.file.as_raw_fd(), libc::F_GETLK, &raw mut lock) } != 0;
        failed || lock.l_type != libc::F_UNLCK as i16
    }
}

impl Drop for Receiver {
    fn drop(&mut self) {
        self.channel.recorder_life.store(trace::RECORDER_GONE, SeqCst);
    }
}

/// Has the kernel set `FUTEX_OWNER_DIED` in the word when this thread ends. Probing the process id
/// would not do: a killed recorder keeps it until its parent waits. This replaces the thread's
/// list of robust mutexes, of which Rust uses none.
fn mark_on_death(word: &'static AtomicU32) -> io::Result<()> {
    // The kernel's `robust_list_head` (first entry, offset to the word, pending), then one entry.
    let list = Box::leak(Box::new([0_usize; 4]));
    let (head, entry) = (list.as_ptr() as usize, &raw const list[3] as usize);
    *list = [entry, (word.as_ptr() as usize).wrapping_sub(entry), 0, head];
    // SAFETY: `gettid` takes nothing. The list is well formed, and it and the word are never freed.
    let result = unsafe {
        word.store(libc::syscall(libc::SYS_gettid) as u32, SeqCst);
        libc::syscall(libc::SYS_set_robust_list, list.as_ptr(), 3 * size_of::<usize>())
    };
    if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// Sleeps while a word that other processes can see holds 1, for `limit` at most.
pub fn sleep_while_set(word: &AtomicU32, limit: Duration) {
    let limit =
        libc::timespec { tv_sec: limit.as_secs() as i64, tv_nsec: limit.subsec_nanos().into() };
    // SAFETY: both pointers are live references.
    unsafe { libc::syscall(libc::SYS_futex, word.as_ptr(), libc::FUTEX_WAIT, 1, &raw const limit) };
}

/// Clears such a word, and wakes whoever sleeps on it.
pub fn wake(word: &AtomicU32) {
    if word.load(SeqCst) != 0 {
        word.store(0, SeqCst);
        // SAFETY: the pointer is a live reference.
        unsafe { libc::syscall(libc::SYS_futex, word.as_ptr(), libc::FUTEX_WAKE, i32::MAX) };
    }
}
