//! Keeps each thread's counters in a shared mapping of the profile, so that they are exact under
//! threads and already in the file when the process dies.
//!
//! It can be entered from any instruction of the program, in `malloc` or a signal handler too. So
//! it makes its own system calls, never allocates from the C library, leaves `errno` alone, and
//! blocks signals while it holds its one lock.
#![no_std]

mod arch;
mod environment;
mod file;
mod lifecycle;
mod lock;
mod output;
mod overflow;
mod owner;
mod records;
mod samples;
#[allow(dead_code, reason = "the sampler shares this file")]
mod sys;
mod text;
mod thread;
mod thread_table;

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    arch::trap()
}
