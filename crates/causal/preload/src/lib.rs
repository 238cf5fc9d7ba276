//! `libpathprof_causal.so`, which `pathprof causal run` puts in `LD_PRELOAD`.
//!
//! It hears of samples from the runtime, pauses threads for the delay that they owe, follows who
//! wakes whom through libc, and hands out progress counters. The command runs the experiments, so
//! the program gains no thread and no signal handler.

mod custom;
mod io;
mod real;
mod sync;
mod thread;
mod threads;

use std::ffi::{CStr, OsStr, c_char, c_int};
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::sync::atomic::AtomicU64;

use pathprof_abi::sample::Observer;
use pathprof_delays::{BOARD_VARIABLE, Board, PointKind, WaitChannel};

use crate::thread::BOARD;

static OBSERVER: Observer = Observer { taken: thread::taken, polled: thread::polled };
pathprof_abi::note!(pathprof_abi::note::OBSERVER, OBSERVER);

#[used]
#[unsafe(link_section = ".init_array")]
static START: extern "C" fn() = start;

#[used]
#[unsafe(link_section = ".fini_array")]
static FINISH: extern "C" fn() = finish;

extern "C" fn start() {
    BOARD_OPENED.call_once(|| {
        let _errno = real::SavedErrno::new();
        let path = std::env::var_os(OsStr::from_bytes(BOARD_VARIABLE.to_bytes()));
        let file = path.and_then(|path| File::options().read(true).write(true).open(path).ok());
        if let Some(board) = file.and_then(|file| Board::open(&file).ok()) {
            // SAFETY: the handler takes no lock, and this library is never unloaded.
            unsafe { libc::pthread_atfork(None, None, Some(thread::forked)) };
            BOARD.get_or_init(|| board);
            thread::adopt(board.delay());
        }
    });
}

static BOARD_OPENED: std::sync::Once = std::sync::Once::new();

/// The run's length counts as progress, and the parent may be waiting for this process.
extern "C" fn finish() {
    thread::will_wake(WaitChannel::IO);
}

/// What `coz.h`, `pathprof.h` and the progress crates look up.
///
/// # Safety
/// `name` is null or a C string.
#[unsafe(no_mangle)]
unsafe extern "C" fn _coz_get_counter(
    kind: c_int,
    name: *const c_char,
) -> Option<&'static [AtomicU64; 2]> {
    // Another library's constructor may reach a point before ours has run, and asks only once.
    start();
    // SAFETY: the caller's promise.
    let name = (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) })?;
    BOARD.get()?.points.counter(PointKind::from_number(kind as u64)?, name.to_bytes())
}
