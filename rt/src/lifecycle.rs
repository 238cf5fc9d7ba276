//! The state of this executable or library, from its start through any forks to its unloading.

use core::ffi::{CStr, c_int, c_void};
use core::sync::atomic::Ordering::Relaxed;

use pathprof_abi::link::Module;
use pathprof_abi::symbol;

use crate::file::ProfileFile;
use crate::lock::Lock;
use crate::output::Output;
use crate::owner::{self, Owner};
use crate::records::Records;
use crate::sys::{self, Errno};
use crate::text::{Text, describe, warn};
use crate::thread_table::ThreadTables;

pub struct State {
    /// 0 until the first use, which can come before the constructor.
    process: u32,
    token: u64,
    output: Output,
    image_name: Text,
    /// All zero bytes while there is none, so that the state takes no room in the program's file.
    file: core::mem::MaybeUninit<ProfileFile>,
    has_file: bool,
    pub thread_tables: ThreadTables,
}

static STATE: Lock<State> = Lock::new(State {
    process: 0,
    token: 0,
    output: Output::UNSET,
    image_name: Text::EMPTY,
    file: core::mem::MaybeUninit::zeroed(),
    has_file: false,
    thread_tables: ThreadTables::EMPTY,
});

/// Runs `work` under the lock, with the calling thread as a would-be owner of slabs.
pub fn with_state<R>(work: impl FnOnce(&mut State, Owner) -> R) -> R {
    STATE.with(|state, process| {
        if state.process == 0 {
            state.process = process;
            crate::arch::publish_thread_word();
            crate::environment::read_settings();
            state.output.read_pattern();
            state.output.expand(process);
            if let Err(error) = state.open(owner::process_token()) {
                state.note_loss(0, error);
            }
        }
        let me = state.owner(process);
        work(state, me)
    })
}

impl State {
    fn open(&mut self, token: u64) -> sys::Result<()> {
        let file = self.output.open()?;
        if let Some(parents) = self.records() {
            parents.file.close();
        }
        self.file.write(file);
        self.has_file = true;
        self.join_family(token);
        Ok(())
    }

    fn join_family(&mut self, token: u64) {
        let descriptor = self.records().and_then(|at| at.file.descriptor(at.path).ok());
        let is_locked = descriptor.is_some_and(|file| file.share_lock(token).is_ok());
        self.token = if is_locked { token } else { 0 };
    }

    fn owner(&self, process: u32) -> Owner {
        // A child of `vfork` is using its parent's thread, whose id it cannot know.
        Owner::new(self.token, if process == self.process { sys::thread_id() } else { 0 })
    }

    /// `None` if the profile could not be opened.
    pub fn records(&mut self) -> Option<Records<'_>> {
        // SAFETY: `has_file` is set only after the file is written.
        let file = self.has_file.then(|| unsafe { self.file.assume_init_mut() })?;
        Some(Records { file, path: self.output.path.as_c_str() })
    }

    /// Tells the user now, and the profile's readers later, that counts will be missing.
    pub fn note_loss(&mut self, loss: u64, error: Errno) {
        if let Some(records) = self.records() {
            records.file.header.losses.fetch_or(loss, Relaxed);
        }
        let path = self.output.path.bytes();
        warn(&[b"cannot write ", path, b": ", describe(error), b"; counts will be missing"]);
    }

    fn note_start(&mut self) {
        let name: *const [u8] = self.image_name.bytes();
        // SAFETY: the records borrow other fields than the name.
        let noted = self.records().map(|mut at| at.note_start(unsafe { &*name }, modules()));
        if let Some(Err(error)) = noted {
            self.note_loss(pathprof_abi::file::loss::NO_SPACE, error);
        }
    }
}

/// The instrumented modules of this executable or library.
pub fn modules() -> &'static [Module] {
    unsafe extern "C" {
        #[link_name = concat!("__start_", symbol!(modules_section))]
        static FIRST: Module;
        #[link_name = concat!("__stop_", symbol!(modules_section))]
        static END: Module;
    }
    let count = (&raw const END as usize - &raw const FIRST as usize) / size_of::<Module>();
    // SAFETY: the linker put the modules side by side between these symbols.
    unsafe { core::slice::from_raw_parts(&raw const FIRST, count) }
}

// Hidden, or one library would find another's modules. The empty piece of the section lets the
// runtime link into a program that has no instrumented module.
core::arch::global_asm!(
    concat!(".pushsection ", symbol!(modules_section), ", \"awR\", @progbits"),
    ".p2align 3",
    ".popsection",
    concat!(".hidden __start_", symbol!(modules_section)),
    concat!(".hidden __stop_", symbol!(modules_section)),
);

// Before the program's own constructors, which may change directory, and after its destructors.
#[used]
#[unsafe(link_section = ".init_array.00050")]
static START: extern "C" fn() = start;
#[used]
#[unsafe(link_section = ".fini_array.00050")]
static FINISH: extern "C" fn() = finish;

extern "C" fn start() {
    if modules().is_empty() {
        return;
    }
    let mut library = c"";
    // SAFETY: the callback takes this argument, and the handler is a plain function. Both calls
    // may run instrumented code, so the lock is not held.
    unsafe {
        libc::dl_iterate_phdr(Some(find_own_name), (&raw mut library).cast());
        libc::pthread_atfork(None, None, Some(start_child));
    }
    with_state(|state, _| {
        let name = &mut state.image_name;
        if library.is_empty() {
            name.fill(|into| sys::read_link(c"/proc/self/exe", into));
        } else {
            name.start_absolute(library.to_bytes());
            name.push(library.to_bytes().strip_prefix(b"./").unwrap_or(library.to_bytes()));
        }
        state.note_start();
    });
}

unsafe extern "C" fn find_own_name(
    image: *mut libc::dl_phdr_info,
    _: usize,
    name: *mut c_void,
) -> c_int {
    // SAFETY: the loader describes a loaded image, and `name` is the `&CStr` that `start` passed.
    unsafe {
        let image = &*image;
        let own_address = (&raw const STATE as u64).wrapping_sub(image.dlpi_addr);
        let segments = core::slice::from_raw_parts(image.dlpi_phdr, image.dlpi_phnum.into());
        let is_own = segments.iter().any(|segment| {
            segment.p_type == libc::PT_LOAD
                && own_address.wrapping_sub(segment.p_vaddr) < segment.p_memsz
        });
        if is_own && !image.dlpi_name.is_null() {
            name.cast::<&CStr>().write(CStr::from_ptr(image.dlpi_name));
        }
        is_own.into()
    }
}

/// Gives a forked child slabs of its own. Instrumented code keeps no slab's address across a call.
extern "C" fn start_child() {
    STATE.release_after_fork();
    STATE.with(|state, process| {
        let parent = core::mem::replace(&mut state.process, process);
        if state.output.is_per_process() {
            state.output.expand(process);
            match state.open(owner::process_token()) {
                Ok(()) => {
                    modules().iter().for_each(|module| module.record.store(0, Relaxed));
                    state.note_start();
                }
                // Without the right to make a file, the child adds to its parent's.
                Err(_) => state.output.expand(parent),
            }
        }
        if sys::parent_id() == 0 {
            state.join_family(owner::token_from(state.token, sys::nanoseconds_since_1970()));
        }
        let me = state.owner(process);
        crate::thread::reattach(state, me);
    });
}

/// Only gives back the descriptor, since at exit other threads are still counting.
extern "C" fn finish() {
    STATE.with(|state, _| state.records().map(|records| records.file.close()));
}
