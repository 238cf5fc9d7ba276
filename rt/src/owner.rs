//! Who may count in a slab, and when it becomes free.
//!
//! A process and its forks are a family, which holds a lock on the byte of the file that its token
//! names. The kernel drops that lock when the last of them dies or calls `exec`. Within a living
//! family a slab is free once its thread has ended. So nothing has to run when a thread or process
//! ends, and the program's last destructors are counted like any other code.

use crate::sys::{self, Fd};

const THREAD_BITS: u32 = 23;

/// A family's token and a thread id, in one word. A 0 in either part is never taken for dead.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Owner(pub u64);

impl Owner {
    pub fn new(token: u64, thread: u32) -> Self {
        Self(token << THREAD_BITS | u64::from(thread))
    }

    pub fn token(self) -> u64 {
        self.0 >> THREAD_BITS
    }

    fn thread(self) -> u32 {
        (self.0 & ((1 << THREAD_BITS) - 1)) as u32
    }

    /// Whether `heir`, of the same family, may take over. A thread may share with itself, which
    /// lets a reloaded library find its old slabs.
    pub fn yields_to_relative(self, heir: Self) -> bool {
        let are_known = self.thread() != 0 && heir.thread() != 0;
        are_known && (self == heir || sys::has_ended(self.thread()))
    }

    pub fn family_has_ended(self, file: Fd) -> bool {
        self.token() != 0 && file.is_locked(self.token()) == Ok(false)
    }
}

/// The same in every copy of the runtime in a process, and new after `exec`.
pub fn process_token() -> u64 {
    // SAFETY: Linux always gives a process the address of 16 random bytes.
    let [a, b] = unsafe { (libc::getauxval(libc::AT_RANDOM) as *const [u64; 2]).read_unaligned() };
    // Thread ids mean nothing across namespaces.
    let namespace = sys::inode(c"/proc/self/ns/pid").unwrap_or(0);
    // The C library makes its stack guard from these bytes, so neither half may show through.
    token_from(a.wrapping_mul(b | 1) ^ b.rotate_left(29), namespace)
}

pub fn token_from(a: u64, b: u64) -> u64 {
    ((a ^ b).wrapping_mul(crate::overflow::MULTIPLIER) >> THREAD_BITS) | 1
}
