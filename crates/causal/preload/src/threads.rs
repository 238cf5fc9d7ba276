//! Creating, ending and joining threads.

use std::ffi::c_int;

use pathprof_delays::WaitChannel;

use crate::real::{Word, call_next, interpose};
use crate::thread::{self, wait, will_wake};

struct Start {
    routine: Word,
    argument: Word,
    lag: u64,
}

extern "C-unwind" fn run(start: *mut Start) -> Word {
    // SAFETY: `create` made the box and gave it to this thread alone.
    let Start { routine, argument, lag } = *unsafe { Box::from_raw(start) };
    // SAFETY: this is the start routine that the program gave. C11's returns an `int`, in the
    // same register.
    let routine =
        unsafe { std::mem::transmute::<Word, extern "C-unwind" fn(Word) -> Word>(routine) };
    thread::begin(lag);
    let result = routine(argument);
    end(|| result)
}

/// `call` takes the routine and the argument to start the thread with.
fn create(routine: Word, argument: Word, call: impl FnOnce(Word, Word) -> c_int) -> c_int {
    let start = Box::into_raw(Box::new(Start { routine, argument, lag: thread::lag_for_child() }));
    let status = call(run as *const () as Word, start as Word);
    if status != 0 {
        // SAFETY: no thread was started, so the box is still ours.
        drop(unsafe { Box::from_raw(start) });
    }
    status
}

fn end<T>(call: impl FnOnce() -> T) -> T {
    // SAFETY: it has no preconditions.
    will_wake(WaitChannel::of(unsafe { libc::pthread_self() } as Word));
    call()
}

fn join(thread: Word, call: impl FnOnce() -> c_int) -> c_int {
    wait(&[WaitChannel::of(thread)], call, |status| status == 0)
}

interpose! {
    pthread_create(thread, attributes, routine, argument) -> c_int =
        |_next| create(routine, argument, |routine, argument| {
            call_next!(pthread_create(thread, attributes, routine, argument) -> c_int)
        });
    thrd_create(thread, routine, argument) -> c_int =
        |_next| create(routine, argument, |routine, argument| {
            call_next!(thrd_create(thread, routine, argument) -> c_int)
        });
    pthread_exit(result) -> () = |next| end(next);
    thrd_exit(result) -> () = |next| end(next);
    pthread_join(thread, result) -> c_int = |next| join(thread, next);
    pthread_timedjoin_np(thread, result, time) -> c_int = |next| join(thread, next);
    pthread_clockjoin_np(thread, result, clock, time) -> c_int = |next| join(thread, next);
    thrd_join(thread, result) -> c_int = |next| join(thread, next);
}
