//! Finds the calling thread's state: through one thread-local word, or else by the thread's id.
//!
//! The word must be at a fixed offset from the thread pointer, since any other kind of thread-local
//! is made with `malloc`. Demanding such an offset would stop some libraries from loading, so it is
//! only asked for, and a library that is refused has no word.
//!
//! Nothing runs when a thread ends, so its last destructors are profiled like any other code.
//! Instead, a new thread takes over the state of one that the kernel no longer knows.

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{
    AtomicBool, AtomicIsize, AtomicPtr, AtomicU16, AtomicU32, AtomicU64, AtomicUsize,
};

use crate::{arch, images, sys};

/// From the thread pointer to the word, or to a word that is always 0 while there is none.
pub static WORD_OFFSET: AtomicIsize = AtomicIsize::new(arch::ZERO_WORD_OFFSET);

/// Call it before the first use of [`word`]. Only the first call does anything.
pub fn locate_word() {
    if !IS_SETTLED.load(Acquire) {
        WORD_OFFSET.store(arch::thread_word_offset().unwrap_or(arch::ZERO_WORD_OFFSET), Relaxed);
        IS_SETTLED.store(true, Release);
    }
}

static IS_SETTLED: AtomicBool = AtomicBool::new(false);

/// Makes this copy behave as if it had been refused its word.
pub fn forgo_word() {
    IS_SETTLED.store(true, Release);
    WORD_OFFSET.store(arch::ZERO_WORD_OFFSET, Relaxed);
}

/// A static program runs ifunc resolvers before it has a thread pointer. This gives it a temporary
/// one, with zeros for thread-locals, so that instrumented code can run.
pub fn ensure_pointer() {
    if arch::is_executable() && !arch::has_thread_pointer() {
        let half = (images::executable_tls_bytes() + 1).next_multiple_of(arch::LARGEST_PAGE);
        if let Ok(memory) = sys::map_private(2 * half) {
            // SAFETY: there is no thread pointer, and the memory was mapped for this.
            unsafe { arch::set_thread_pointer(memory.add(half).cast()) };
        }
    }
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

    pub fn is_used(&self) -> bool {
        self.len.load(Relaxed) != 0
    }

    /// The state of this thread, or of an ended one that had the same id.
    pub fn find(&self, id: u32) -> Option<&'static T> {
        self.get(self.index_of(id)?).map(|(_, state)| state)
    }

    fn index_of(&self, id: u32) -> Option<usize> {
        let hint = &self.hints[id as usize % HINTS];
        let guess = usize::from(hint.load(Relaxed));
        if self.get(guess).is_some_and(|(other, _)| other == id) {
            return Some(guess);
        }
        let index = self.iter().position(|(other, _)| other == id);
        index.inspect(|&index| hint.store(index as u16, Relaxed))
    }

    /// Gives thread `id` the state of one that has ended, if a short search finds any.
    pub fn reuse(&self, id: u32) -> Option<&'static T> {
        self.get(self.take_over(id)?).map(|(_, state)| state)
    }

    fn take_over(&self, id: u32) -> Option<usize> {
        let len = self.len.load(Relaxed);
        (0..SEARCH.min(len)).find_map(|_| {
            let index = self.cursor.fetch_add(1, Relaxed).checked_rem(len)?;
            self.get(index).filter(|&(earlier, _)| sys::has_ended(earlier))?;
            self.ids.get(index)?.store(id, Relaxed);
            Some(index)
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

    /// Gives thread `id` this state, in its own entry or an ended thread's if there is one.
    pub fn assign(&self, id: u32, state: &'static T) {
        match self.index_of(id).or_else(|| self.take_over(id)).and_then(|at| self.states.get(at)) {
            Some(entry) => entry.store(core::ptr::from_ref(state).cast_mut(), Relaxed),
            None => _ = self.add(id, state),
        }
    }

    /// Empties the list in a forked child.
    pub fn forget_threads(&self) {
        self.len.store(0, Relaxed);
    }
}
