//! The recorder's end of the memory that traced programs write to.

use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use pathprof_abi::trace::{self, Channel};
use rustix::fs::{self, MemfdFlags, SealFlags};
use rustix::mm::{MapFlags, ProtFlags, mmap};
use rustix::process::{Flock, FlockType, Resource, fcntl_getlk, getrlimit};
use rustix::thread::{futex, gettid};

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
        let access = ProtFlags::READ | ProtFlags::WRITE;
        // SAFETY: the kernel chooses the address, so no existing memory is replaced.
        let address =
            unsafe { mmap(std::ptr::null_mut(), bytes, access, MapFlags::SHARED, &file, 0)? };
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
        let first_byte = Flock { length: 1, ..FlockType::WriteLock.into() };
        !matches!(fcntl_getlk(&self.file, &first_byte), Ok(None))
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
    word.store(gettid().as_raw_pid() as u32, SeqCst);
    // SAFETY: the list is well formed, and it and the word are never freed.
    let result =
        unsafe { libc::syscall(libc::SYS_set_robust_list, list.as_ptr(), 3 * size_of::<usize>()) };
    if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// Sleeps while a word that other processes can see holds 1, for `limit` at most.
pub fn sleep_while_set(word: &AtomicU32, limit: Duration) {
    // Every error means that the sleep is over.
    let _ = futex::wait(word, futex::Flags::empty(), 1, limit.try_into().ok().as_ref());
}

/// Clears such a word, and wakes whoever sleeps on it.
pub fn wake(word: &AtomicU32) {
    if word.load(SeqCst) != 0 {
        word.store(0, SeqCst);
        let _ = futex::wake(word, futex::Flags::empty(), i32::MAX as u32);
    }
}
