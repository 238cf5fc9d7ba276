//! The hooks by which `coz.h` tells of a program's own locks. They name no lock, so all such locks
//! share one channel, as descriptors do.

use std::cell::Cell;
use std::ffi::c_int;

use pathprof_delays::WaitChannel;

use crate::thread;

fn channel() -> WaitChannel {
    static ANY_LOCK: u64 = 0;
    WaitChannel::of(&raw const ANY_LOCK as usize)
}

thread_local! {
    static BLOCKED_AT: Cell<Option<u64>> = const { Cell::new(None) };
}

/// `COZ_CATCH_UP`, before waking another thread.
#[unsafe(no_mangle)]
extern "C" fn _coz_add_delays() {
    thread::will_wake(channel());
}

#[unsafe(no_mangle)]
extern "C" fn _coz_pre_block() {
    BLOCKED_AT.set(Some(thread::will_block(channel())));
}

#[unsafe(no_mangle)]
extern "C" fn _coz_post_block(was_woken: c_int) {
    if let Some(start) = BLOCKED_AT.take().filter(|_| was_woken != 0) {
        thread::was_woken(&[channel()], start);
    }
}
