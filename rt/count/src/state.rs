//! The profile that this image writes to, from its first use through any forks.

use core::sync::atomic::Ordering::Relaxed;

use pathprof_abi::file::loss;
use rt_core::lock::Lock;
use rt_core::sys::{self, Errno};
use rt_core::text::{Text, describe, warn};
use rt_core::{environment, thread};

use crate::file::ProfileFile;
use crate::image::modules;
use crate::output::Pattern;
use crate::owner::{self, SlabOwner};

pub struct State {
    /// 0 until the first use, which can come before the constructor.
    process: u32,
    fork_group: u64,
    pattern: Pattern,
    image_name: Text,
    pub file: ProfileFile,
}

/// All zeros, so that it takes no room in the program's file.
pub static STATE: Lock<State> = Lock::new(State {
    process: 0,
    fork_group: 0,
    pattern: Pattern::UNSET,
    image_name: Text::EMPTY,
    file: ProfileFile::UNOPENED,
});

/// Runs `work` under the lock, with the calling thread as a would-be owner of slabs.
pub fn with_state<R>(work: impl FnOnce(&mut State, SlabOwner) -> R) -> R {
    STATE.with(|state, process| {
        if state.process == 0 {
            state.process = process;
            thread::locate_word();
            environment::read_settings();
            state.pattern.read();
            if let Err(error) = state.open() {
                state.note_loss(0, error);
            }
        }
        // A child of `vfork` is using its parent's thread, whose id it cannot know.
        let thread = if process == state.process { sys::thread_id() } else { 0 };
        work(state, SlabOwner::new(state.fork_group, thread))
    })
}

impl State {
    fn open(&mut self) -> sys::Result<()> {
        self.pattern.open(self.process, &mut self.file)?;
        self.join_group(owner::own_group());
        Ok(())
    }

    fn join_group(&mut self, group: u64) {
        let locked = self.file.descriptor().and_then(|file| file.share_lock(group));
        self.fork_group = locked.map_or(0, |()| group);
    }

    /// `library` is the name that this image was loaded by, or empty for the executable.
    pub fn start_image(&mut self, library: &[u8]) {
        if library.is_empty() {
            self.image_name.fill(|into| sys::read_link(c"/proc/self/exe", into));
        } else {
            self.image_name.start_absolute(library);
            self.image_name.push(library.strip_prefix(b"./").unwrap_or(library));
        }
        self.note_start();
    }

    /// Returns the child's thread as a would-be owner of slabs.
    pub fn start_child(&mut self, process: u32) -> SlabOwner {
        let parent = core::mem::replace(&mut self.process, process);
        if self.pattern.is_per_process() {
            if self.open().is_ok() {
                modules().iter().for_each(|module| module.record.store(0, Relaxed));
                self.note_start();
            } else {
                // Without the right to make a file, the child adds to its parent's.
                self.pattern.expand(parent, &mut self.file.path);
            }
        }
        if sys::parent_id() == 0 {
            self.join_group(owner::group_id(self.fork_group, sys::nanoseconds_since_1970()));
        }
        SlabOwner::new(self.fork_group, process)
    }

    fn note_start(&mut self) {
        if self.file.is_open()
            && let Err(error) = self.file.note_start(self.image_name.bytes(), modules())
        {
            self.note_loss(loss::NO_SPACE, error);
        }
    }

    /// Changes the profile, if there is one. A failure is noted as `loss`.
    pub fn write<R>(
        &mut self,
        loss: u64,
        change: impl FnOnce(&mut ProfileFile) -> sys::Result<R>,
    ) -> Option<R> {
        let result = self.file.is_open().then(|| change(&mut self.file))?;
        result.inspect_err(|&error| self.note_loss(loss, error)).ok()
    }

    /// Tells the user now, and the profile's readers later, that counts will be missing.
    pub fn note_loss(&mut self, loss: u64, error: Errno) {
        if let Ok(header) = self.file.header() {
            header.losses.fetch_or(loss, Relaxed);
        }
        let path = self.file.path.bytes();
        warn(&[b"cannot write ", path, b": ", describe(error), b"; counts will be missing"]);
    }
}
