//! The process's profile, which all of its images share, and this image's place in it.

use core::cell::Cell;
use core::ptr::{from_ref, null_mut};
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::{AcqRel, Acquire};

use pathprof_abi::context::ContextTree;
use pathprof_abi::file::{CountersRecord, SlabRecord, loss};
use pathprof_abi::note;
use rt_core::lock::Lock;
use rt_core::shared::Shared;
use rt_core::sys::{self, Errno};
use rt_core::text::{Text, describe, warn};
use rt_core::thread::ThreadList;
use rt_core::{arch, environment, process, thread};

use crate::file::{DAMAGED, ProfileFile, View};
use crate::image;
use crate::output::Pattern;
use crate::owner::{self, SlabOwner};

// SAFETY: zeros make an unlocked state that has not been used.
pub static SHARED: Shared<Lock<State>> =
    unsafe { Shared::new(note::PROFILE, c"pathprof-profile-5") };
note!(note::PROFILE, SHARED);

#[repr(C)]
pub struct State {
    /// 0 until the first use, which can come before any constructor.
    process: u32,
    /// How many images have started and not finished.
    images: u32,
    /// The first of a list, of every loaded image that uses this state.
    pub followers: Cell<Option<&'static Follower>>,
    group: u64,
    has_warned: bool,
    pattern: Pattern,
    pub file: ProfileFile,
    pub contexts: Contexts,
}

/// An image that has something to do in a forked child. It changes only under the lock.
#[repr(C)]
pub struct Follower {
    pub next: Cell<Option<&'static Follower>>,
    pub start_child: extern "C" fn(),
}

// SAFETY: only the holder of the lock, or the one thread of a forked child, touches it.
unsafe impl Sync for Follower {}

/// The tree of calling contexts that the process counts in, if any.
#[repr(C)]
pub struct Contexts {
    pub tree: Option<&'static ContextTree>,
    /// Where the tree lies, and in which generation of the file.
    pub link: u64,
    pub generation: u64,
    /// That file, once another has taken its place.
    pub view: View,
    pub slabs: ThreadList<SlabRecord>,
}

/// What this copy of the runtime keeps to itself. Zeros make one that has not been used.
pub struct Image {
    name: Text,
    /// Its record, and the generation of the file that holds it.
    counters: Option<(&'static CountersRecord, u64)>,
    scratch: Option<&'static SlabRecord>,
}

/// The state that this image uses. That is the process's, unless the program has since named
/// another profile in its environment. Contexts pass between images, so they need one profile.
pub fn lock() -> &'static Lock<State> {
    // SAFETY: as for `SHARED`.
    static OWN: Lock<State> = unsafe { core::mem::zeroed() };
    static CHOSEN: AtomicPtr<Lock<State>> = AtomicPtr::new(null_mut());
    if CHOSEN.load(Acquire).is_null() {
        thread::locate_word();
        environment::read_settings();
        let shared = SHARED.join_without_loader().ok();
        let suits =
            |state: &mut State, _| state.pattern.is_current() || state.contexts.tree.is_some();
        let chosen = shared.filter(|shared| shared.with(suits));
        let chosen = from_ref(chosen.unwrap_or(&OWN)).cast_mut();
        let _ = CHOSEN.compare_exchange(null_mut(), chosen, AcqRel, Acquire);
    }
    // SAFETY: it was made from a static reference.
    unsafe { &*CHOSEN.load(Acquire) }
}

/// Runs `work` under the lock, with this process's id.
pub fn with_state<R>(work: impl FnOnce(&mut State, &mut Image, u32) -> R) -> R {
    let (mut work, mut result) = (Some(work), None);
    enter(&mut |state, image, process| {
        result = work.take().map(|work| work(state, image, process))
    });
    result.unwrap_or_else(|| arch::trap())
}

/// Not generic, since every program carries this code.
#[inline(never)]
fn enter(work: &mut dyn FnMut(&mut State, &mut Image, u32)) {
    static mut IMAGE: Image = Image { name: Text::EMPTY, counters: None, scratch: None };
    lock().with(|state, process| {
        if state.process == 0 {
            state.process = process;
            state.pattern.read();
            state.open().unwrap_or_else(|error| state.warn(error));
        }
        // SAFETY: only the holder of the lock comes here.
        work(state, unsafe { &mut *(&raw mut IMAGE).cast::<Image>() }, process);
        state.file.share_mapping();
    });
}

impl State {
    fn open(&mut self) -> sys::Result<()> {
        if self.contexts.tree.is_some() && self.contexts.generation == self.file.generation {
            self.contexts.view = self.file.refresh();
        }
        self.pattern.open(self.process, &mut self.file)?;
        if self.group == 0 {
            // If the namespace is unknown, a process and its forks are a group of their own.
            self.group = owner::namespace_group().unwrap_or(owner::group_id(process::exec_id()));
        }
        self.join_group(self.group);
        Ok(())
    }

    fn join_group(&mut self, group: u64) {
        let group = group & !SlabOwner::UNLOCKED;
        // On overlayfs a mapping does not keep the lock, and the program may close the descriptor.
        let file =
            self.file.descriptor().ok().filter(|file| !file.is_on(libc::OVERLAYFS_SUPER_MAGIC));
        let is_locked = file.is_some_and(|file| file.share_lock(group).is_ok());
        self.group = if is_locked { group } else { group | SlabOwner::UNLOCKED };
    }

    pub fn add_image(&mut self, process: u32, follower: &'static Follower) {
        follower.next.set(self.followers.replace(Some(follower)));
        // While no image was loaded, no fork handler ran, and the file may have been replaced.
        if self.images == 0 {
            if process != self.process {
                self.follow_fork(process);
            }
            if self.file.is_open() && self.file.descriptor().is_err() {
                self.open().unwrap_or_else(|error| self.warn(error));
            }
        }
        self.images += 1;
    }

    /// The last image only gives back the descriptor, since at exit other threads are still counting.
    pub fn remove_image(&mut self, unloaded: Option<&Follower>) {
        let mut link = &self.followers;
        while let Some(follower) = link.get() {
            if unloaded.is_some_and(|unloaded| core::ptr::eq(unloaded, follower)) {
                link.set(follower.next.get());
            }
            link = &follower.next;
        }
        self.images = self.images.saturating_sub(1);
        if self.images == 0 {
            self.file.close();
        }
    }

    /// The calling process's group. It may have been made, by any number of steps that ran no fork
    /// handler, in another PID namespace, where the ids of live threads seem to have ended.
    fn group_now(&self, is_same_process: bool) -> u64 {
        match owner::namespace_group() {
            Some(group) if group == self.group & !SlabOwner::UNLOCKED => self.group,
            None if is_same_process || sys::parent_id() == self.process => self.group,
            other => {
                let unique = || owner::group_id(self.group ^ sys::nanoseconds_since_1970());
                other.unwrap_or_else(unique) | SlabOwner::UNLOCKED
            }
        }
    }

    /// Whether the caller may be a forked child that has not been followed yet. The first process of
    /// a PID namespace has no parent there, and may have the same id as its parent outside.
    pub fn may_be_new(&self, process: u32) -> bool {
        process != self.process || sys::parent_id() == 0
    }

    pub fn follow_fork(&mut self, process: u32) {
        let group = self.group_now(false);
        if group != self.group {
            self.join_group(group);
        }
        let parent = core::mem::replace(&mut self.process, process);
        if parent != process && self.pattern.is_per_process() && self.open().is_err() {
            // Without the right to make a file, the child adds to its parent's.
            self.pattern.expand(parent, &mut self.file.path);
        }
    }

    /// The calling thread. A child of `vfork` stands for its parent's, whose words it is using.
    pub fn owner(&self, process: u32) -> SlabOwner {
        let is_same = process == self.process;
        let group = if self.may_be_new(process) { self.group_now(is_same) } else { self.group };
        SlabOwner::new(group, if is_same { sys::thread_id() } else { thread::id() })
    }

    pub fn keep_access(&mut self, process: u32) {
        // A child of `vfork` has descriptors of its own, but its parent's memory.
        if process == self.process && self.file.is_open() {
            let _ = self.file.descriptor();
        }
    }

    /// Changes the profile, if there is one. A failure is told to the user now, and to the
    /// profile's readers later.
    pub fn write<R>(
        &mut self,
        change: impl FnOnce(&mut ProfileFile) -> sys::Result<R>,
    ) -> Option<R> {
        let result = self.file.is_open().then(|| change(&mut self.file))?;
        result.inspect_err(|&error| self.note_failure(error)).ok()
    }

    #[inline(never)]
    fn note_failure(&mut self, error: Errno) {
        self.file.note_loss(match error {
            Errno(libc::ENOSPC | libc::EDQUOT | libc::EFBIG | libc::EIO) => loss::NO_SPACE,
            Errno(libc::ENOMEM) => loss::NO_MEMORY,
            DAMAGED => loss::DAMAGED,
            _ => loss::NO_ACCESS,
        });
        self.warn(error);
    }

    fn warn(&mut self, error: Errno) {
        if !core::mem::replace(&mut self.has_warned, true) {
            let path = self.file.path.bytes();
            warn(&[b"cannot write ", path, b": ", describe(error), b"; counts will be missing"]);
        }
    }
}

impl Image {
    /// `library` is the name that this image was loaded by, or empty for the executable.
    pub fn set_name(&mut self, library: &[u8]) {
        if library.is_empty() {
            self.name.fill(|into| sys::read_link(c"/proc/self/exe", into));
        } else {
            self.name.start_absolute(library);
            self.name.push(library.strip_prefix(b"./").unwrap_or(library));
        }
    }

    pub fn is_registered(&self, state: &State) -> bool {
        self.counters.is_some_and(|(_, generation)| generation == state.file.generation)
    }

    /// This image's record, which is found or added the first time that a file needs it.
    pub fn counters(&mut self, state: &mut State) -> Option<&'static CountersRecord> {
        if !self.is_registered(state) {
            self.counters =
                Some((state.write(ProfileFile::register_counters)?, state.file.generation));
        }
        self.counters.map(|(record, _)| record)
    }

    /// Whether this address lies in the file that is open now, and not in a parent's or in scratch.
    pub fn is_in_file(&self, state: &State, address: usize) -> bool {
        state.file.maps(address)
            || self.is_registered(state) && image::counters().contains(&address)
    }

    pub fn note_start(&mut self, state: &mut State) {
        if self.counters(state).is_some() {
            state.write(|file| file.note_start(self.name.bytes()));
        }
    }

    pub fn claim_slab(&mut self, state: &mut State, process: u32) -> Option<&'static SlabRecord> {
        let (counters, me) = (self.counters(state)?, state.owner(process));
        state.write(|file| file.claim_slab(counters, me))
    }

    /// Where threads count that could get no slab. Nobody reads it.
    pub fn scratch_slab(&mut self) -> Option<&'static SlabRecord> {
        if self.scratch.is_none() {
            let memory = sys::map_private(size_of::<SlabRecord>() + image::counters().len());
            // SAFETY: the memory is never unmapped, and zeros make a record.
            self.scratch = memory.ok().map(|memory| unsafe { &*memory.cast() });
        }
        self.scratch
    }
}
