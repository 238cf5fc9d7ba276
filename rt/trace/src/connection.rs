//! Finds the recorder's channel, or says once that there is none.

use core::ffi::CStr;
use core::ptr::null_mut;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use core::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32};

use pathprof_abi::note;
use pathprof_abi::trace::{self, Channel};
use rt_core::shared::Shared;
use rt_core::{environment, process, sys, syscall, text};

/// How long a thread sleeps, in nanoseconds, before it checks that the recorder is still there.
pub const PATIENCE: u64 = 20_000_000;

// SAFETY: zeros make a tracer with no channel.
pub static SHARED: Shared<SharedTracer> =
    unsafe { Shared::new(note::TRACER, c"pathprof-tracer-4") };
note!(note::TRACER, SHARED);

#[repr(C)]
pub struct SharedTracer {
    /// With this, a later copy needs neither the environment nor the right to open the file.
    channel: AtomicPtr<Channel>,
    has_warned: AtomicBool,
}

static CHANNEL: AtomicPtr<Channel> = AtomicPtr::new(null_mut());
static GENERATION: AtomicPtr<AtomicU32> = AtomicPtr::new(null_mut());
static IS_OFF: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy)]
pub struct Connection {
    pub channel: &'static Channel,
    /// In a page that the kernel zeroes in a child, however that child was forked.
    pub generation: &'static AtomicU32,
}

impl Connection {
    pub fn is_recorder_gone(self) -> bool {
        self.channel.recorder_life.load(Relaxed) & trace::RECORDER_GONE != 0
    }

    #[cold]
    pub fn wake_recorder(self) {
        if self.channel.recorder_sleeps.swap(0, SeqCst) != 0 {
            sys::wake_one(&self.channel.recorder_sleeps);
        }
    }
}

#[inline(always)]
pub fn current() -> Option<Connection> {
    // SAFETY: neither mapping is ever unmapped, and the generation is stored before the channel.
    unsafe {
        let channel = CHANNEL.load(Acquire).as_ref()?;
        Some(Connection { channel, generation: &*GENERATION.load(Relaxed) })
    }
}

#[inline(always)]
pub fn is_off() -> bool {
    IS_OFF.load(Relaxed)
}

/// Call it only under the setup lock.
pub fn open() -> Option<Connection> {
    if current().is_none() && !is_off() {
        rt_core::thread::locate_word();
        environment::read_settings();
        let shared = SHARED.join_without_loader().map_err(text::describe);
        let mapped = shared.and_then(|shared| match shared.channel.load(Acquire) {
            channel if !channel.is_null() => Ok(channel),
            _ => map_channel().inspect(|&channel| shared.channel.store(channel, Release)),
        });
        match (mapped, process::map_wiped_on_fork()) {
            (Ok(channel), Ok(generation)) => {
                GENERATION.store(generation, Relaxed);
                CHANNEL.store(channel, Release);
            }
            (Err(cause), _) => give_up(cause),
            (_, Err(error)) => give_up(text::describe(error)),
        }
    }
    if current()?.is_recorder_gone() {
        give_up(b"the recorder has gone");
    }
    current()
}

fn map_channel() -> Result<*mut Channel, &'static [u8]> {
    const UNREACHABLE: &[u8] = b"the recorder has gone, or belongs to another user or container";
    let name = environment::variable(trace::VARIABLE.as_bytes())
        .ok_or(&b"this mode=trace program was not started by `pathprof wpp record`"[..])?;
    let mut path = [0; 64];
    path[..63].iter_mut().zip(name).for_each(|(to, from)| *to = *from);
    let path = CStr::from_bytes_until_nul(&path).unwrap_or_default();
    let file = sys::open(path, libc::O_RDWR).map_err(|_| UNREACHABLE)?;
    let (bytes, mut version) = (size_of::<Channel>() as u64, [0; 8]);
    let mapping = if file.read_at(&mut version, 0).is_ok()
        && u64::from_le_bytes(version) == trace::VERSION
        && file.stat().is_ok_and(|stat| stat.st_size as u64 == bytes)
    {
        // The lock lasts as long as the mapping, and keeps the recorder waiting for this process.
        let _ = file.share_lock(0);
        file.map_shared(bytes).map_err(text::describe)
    } else {
        Err(&b"the recorder is another version of pathprof"[..])
    };
    file.close();
    let address = mapping?;
    // SAFETY: this advice changes no memory.
    let _ = unsafe { syscall!(SYS_madvise, address, bytes, libc::MADV_DONTDUMP) };
    Ok(address.cast())
}

/// Lets the program run on untraced. Call it only under the setup lock.
pub fn give_up(cause: &[u8]) {
    CHANNEL.store(null_mut(), Relaxed);
    IS_OFF.store(true, Relaxed);
    if !SHARED.get().is_some_and(|shared| shared.has_warned.swap(true, Relaxed)) {
        text::warn(&[b"nothing is recorded: ", cause]);
    }
}
