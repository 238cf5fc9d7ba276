//! Finds the calling thread's state: through one thread-local word, or else by the thread's id.
//!
//! The word must be at a fixed offset from the thread pointer, since any other kind of thread-local
//! is made with `malloc`. Demanding such an offset would stop some libraries from loading, so it is
//! only asked for, and a library that is refused has no word.
//!
//! Nothing runs when a thread ends, so its last destructors are profiled like any other code.
//! Instead, a new thread takes over the state of one that the kernel no longer knows.

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicIsize, AtomicPtr, AtomicU16, AtomicU32, AtomicU64, AtomicUsize};

use crate::{arch, sys};

/// From the thread pointer to the word, or to a word that is always 0 while there is none.
pub static WORD_OFFSET: AtomicIsize = AtomicIsize::new(arch::ZERO_WORD_OFFSET);

/// Call it before the first use of [`word`].
pub fn locate_word() {
    WORD_OFFSET.store(arch::thread_word_offset().unwrap_or(arch::ZERO_WORD_OFFSET), Relaxed);
}

/// The calling thread's word, which starts as 0. It must not be kept beyond this entry to the runtime.
#[inline(always)]
pub fn word() -> Option<&'static AtomicU64> {
    let offset = WORD_OFFSET.load(Relaxed);
    let word = arch::thread_pointer().wrapping_add_signed(offset) as *const AtomicU64;
    // SAFETY: the loader put the word there.
    (offset != arch::ZERO_WORD_OFFSET).then(|| unsafe { &*word })
}

/// The thread's id as the C library has it, with no system call. A child of `vfork` gets its parent's.
#[inline(always)]
pub fn id() -> u32 {
    let mut clock = 0;
    // SAFETY: the handle is this thread's.
    unsafe { libc::pthread_getcpuclockid(libc::pthread_self(), &mut clock) };
    !(clock >> 3) as u32
}

/// The kernel's name for a thread's CPU clock, which [`id`] undoes.
pub fn cpu_clock(id: u32) -> libc::clockid_t {
    (!id << 3 | 6) as libc::clockid_t
}

const MAX_THREADS: usize = 1 << 15;
const HINTS: usize = 1024;
/// How many earlier threads a new one checks for having ended.
const SEARCH: usize = 8;
/// No thread has this id, so it always seems to have ended.
const NOBODY: u32 = i32::MAX as u32;

/// One `T` for each thread, never freed. Zeros are an empty list. Any thread may read it at any
/// time, but changes must be made under a lock.
pub struct ThreadList<T> {
    len: AtomicUsize,
    /// Where the last search for an ended thread stopped.
    cursor: AtomicUsize,
    /// Where a thread was last found, by its id's low bits.
    hints: [AtomicU16; HINTS],
    /// Kept apart from the states, so that a search does not touch a page for each thread.
    ids: [AtomicU32; MAX_THREADS],
    states: [AtomicPtr<T>; MAX_THREADS],
}

impl<T: 'static> ThreadList<T> {
    pub const fn empty() -> Self {
        // SAFETY: every field is atomic.
        unsafe { core::mem::zeroed() }
    }

    fn get(&self, index: usize) -> Option<(u32, &'static T)> {
        let id = self.ids.get(index).filter(|_| index < self.len.load(Acquire))?;
        // SAFETY: each entry below `len` was made from a static reference.
        Some((id.load(Relaxed), unsafe { &*self.states.get(index)?.load(Relaxed) }))
    }

    /// Each thread's id and state. Some of the threads may have ended.
    pub fn iter(&self) -> impl Iterator<Item = (u32, &'static T)> {
        (0..).map_while(|index| self.get(index))
    }

    /// The state of this thread, or of an ended one that had the same id.
    pub fn find(&self, id: u32) -> Option<&'static T> {
        let hint = &self.hints[id as usize % HINTS];
        let at = |index: usize| self.get(index).filter(|&(other, _)| other == id);
        let search = || {
            let index = self.iter().position(|(other, _)| other == id)?;
            hint.store(index as u16, Relaxed);
            at(index)
        };
        at(hint.load(Relaxed).into()).or_else(search).map(|(_, state)| state)
    }

    /// Gives thread `id` the state of one that has ended, if a short search finds any.
    pub fn reuse(&self, id: u32) -> Option<&'static T> {
        let len = self.len.load(Relaxed);
        (0..SEARCH.min(len)).find_map(|_| {
            let index = self.cursor.fetch_add(1, Relaxed).checked_rem(len)?;
            let (_, state) = self.get(index).filter(|&(earlier, _)| sys::has_ended(earlier))?;
            self.ids.get(index)?.store(id, Relaxed);
            Some(state)
        })
    }

    /// `None` if the list is full.
    pub fn add(&self, id: u32, state: &'static T) -> Option<&'static T> {
        let len = self.len.load(Relaxed);
        self.ids.get(len)?.store(id, Relaxed);
        self.states.get(len)?.store(core::ptr::from_ref(state).cast_mut(), Relaxed);
        self.len.store(len + 1, Release);
        Some(state)
    }

    /// In a forked child, frees every state but `kept`, which goes to the child's one thread.
    pub fn keep_only(&self, kept: Option<&T>, id: u32) {
        for ((_, state), owner) in self.iter().zip(&self.ids) {
            let is_kept = kept.is_some_and(|kept| core::ptr::eq(kept, state));
            owner.store(if is_kept { id } else { NOBODY }, Relaxed);
        }
    }
}
