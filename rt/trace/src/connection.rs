//! Finds the recorder's channel, or says once that there is none.

use core::ffi::CStr;
use core::ptr::null_mut;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use core::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32};

use pathprof_abi::trace::{self, Channel};

use crate::{calls, environment, mappings, sys, text};

/// A mapping with this name tells the other copies of the runtime that the user has been told.
const TOLD: &CStr = c"pathprof-unrecorded";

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
            calls::wake_shared(&self.channel.recorder_sleeps);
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
        environment::read_settings();
        // Another copy's mapping needs neither the environment nor the right to open the file.
        let mapped = mappings::find(trace::FILE_NAME.as_bytes()).map_or_else(map_channel, Ok);
        match (mapped, map_generation()) {
            (Ok(channel), Ok(generation)) => {
                GENERATION.store(generation.cast(), Relaxed);
                CHANNEL.store(channel.cast(), Release);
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

fn map_generation() -> sys::Result<*mut u8> {
    let page = sys::map_private(sys::PAGE)?;
    sys::wipe_on_fork(page as usize, sys::PAGE).map(|()| page)
}

fn map_channel() -> Result<*mut u8, &'static [u8]> {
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
    mapping.inspect(|&address| calls::leave_out_of_core_dumps(address, bytes))
}

/// Lets the program run on untraced. Call it only under the setup lock.
pub fn give_up(cause: &[u8]) {
    CHANNEL.store(null_mut(), Relaxed);
    if !IS_OFF.swap(true, Relaxed) && mappings::find(TOLD.to_bytes()).is_none() {
        calls::map_named_page(TOLD);
        text::warn(&[b"nothing is recorded: ", cause]);
    }
}
