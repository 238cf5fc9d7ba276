//! Hands on the two signal dispositions that pathprof cannot leave as it found them.
//!
//! Rust's runtime ignores SIGPIPE before `main`, and resets it in every child. And a process that
//! ignores SIGCHLD cannot learn how its children ended.
#![expect(unsafe_code)]

use std::ffi::c_int;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::OnceLock;

use libc::{SIG_DFL, SIG_IGN, SIGCHLD, SIGPIPE};

static IGNORED: OnceLock<[Option<c_int>; 2]> = OnceLock::new();

#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = {
    extern "C" fn record() {
        // SAFETY: a new process has no handlers to displace, and this installs none.
        let was_ignored = |signal| unsafe { libc::signal(signal, SIG_DFL) } == SIG_IGN;
        IGNORED
            .get_or_init(|| [SIGPIPE, SIGCHLD].map(|signal| was_ignored(signal).then_some(signal)));
    }
    record
};

pub fn give_to(command: &mut Command) {
    for &signal in IGNORED.get().into_iter().flatten().flatten() {
        // SAFETY: `signal` is async-signal-safe, so it may run between `fork` and `exec`.
        unsafe {
            command.pre_exec(move || {
                libc::signal(signal, SIG_IGN);
                Ok(())
            });
        }
    }
}
