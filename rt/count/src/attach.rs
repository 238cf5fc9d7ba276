//! Gives a thread its slab for a module.
//!
//! Each thread has a table of attachments, in the shape of the image's section of modules. The
//! thread's word holds the distance from the section to the table, so a new thread, whose word is 0,
//! finds the section's own unattached entries. In a library that has no word, each call comes here.

use core::cell::Cell;
use core::sync::atomic::Ordering::Relaxed;

use pathprof_abi::file::{SlabRecord, loss};
use pathprof_abi::link::{Attachment, Module};
use rt_core::sys;
use rt_core::thread::{self, ThreadList};

use crate::file;
use crate::image::modules;
use crate::owner::SlabOwner;
use crate::state::{State, with_state};

static TABLES: ThreadList<Table> = ThreadList::empty();

/// As `is_attached` in a table, it says that `slab` points to the module's own thread-local
/// attachment. Only instrumented code can compute that address, which under `-femulated-tls` is on
/// the heap and differs from thread to thread.
const ELSEWHERE: u64 = 2;

/// What instrumented code pushes when it finds that this thread is not attached.
#[repr(C)]
pub struct Request {
    module: &'static Module,
    /// Null if the module has no thread-local attachment of its own, and then filled in.
    attachment: *mut Attachment,
}

pub extern "C" fn attach(request: &mut Request) {
    let (module, own) = (request.module, request.attachment);
    let listed = thread::word().is_none() && own.is_null();
    let table = listed.then(|| TABLES.find(thread::id())).flatten();
    request.attachment = match table.filter(|table| table.is_current(module)) {
        Some(table) => table.entry(module),
        None => with_state(|state, me| attach_anew(state, module, own, me))
            .unwrap_or((&raw const module.unattached).cast_mut()),
    };
}

fn attach_anew(
    state: &mut State,
    module: &Module,
    own: *mut Attachment,
    me: SlabOwner,
) -> Option<*mut Attachment> {
    let table = Table::claim(me).inspect_err(|&error| state.note_loss(loss::NO_SPACE, error)).ok();
    // SAFETY: both attachments belong to this thread, and signals are blocked.
    let attachment = unsafe {
        if own.is_null() {
            (*table?.entry(module)).is_attached = table?.is_current(module).into();
            &mut *table?.entry(module)
        } else {
            let entry = Attachment { slab: own.cast(), is_attached: ELSEWHERE };
            table.inspect(|table| table.entry(module).write(entry));
            &mut *own
        }
    };
    // A signal handler may have come first. After a failure the thread keeps the spare slab.
    if core::mem::replace(&mut attachment.is_attached, 1) == 0 {
        claim_slab(state, module, attachment, me, loss::NO_SPACE);
    }
    Some(attachment)
}

/// In a forked child, replaces each slab that the thread shares with its parent.
pub fn reattach(state: &mut State, me: SlabOwner) {
    let table = Table::of_word().inspect(|table| table.owner.set(me));
    TABLES.keep_only(table, me.thread());
    for module in modules() {
        module.next_to_try.store(0, Relaxed);
        // SAFETY: the child has only this thread, and signals are blocked.
        let attachment = match table.map(|table| unsafe { &mut *table.entry(module) }) {
            // SAFETY: the same holds for the thread-local attachment.
            Some(entry) if entry.is_attached == ELSEWHERE => unsafe { &mut *entry.slab.cast() },
            Some(entry) if entry.is_attached != 0 => entry,
            _ => continue,
        };
        claim_slab(state, module, attachment, me, loss::SHARED_COUNTERS);
    }
}

fn claim_slab(state: &mut State, module: &Module, into: &mut Attachment, me: SlabOwner, loss: u64) {
    if let Some(slab) = state.write(loss, |file| file.claim_slab(module, me)) {
        into.slab = file::after(slab);
    }
}

/// The start of a thread's table. Its entries follow.
struct Table {
    owner: Cell<SlabOwner>,
}

impl Table {
    fn of_word() -> Option<&'static Self> {
        let distance = thread::word()?.load(Relaxed) as usize;
        let entries = (modules().as_ptr() as usize).wrapping_add(distance) as *const Self;
        // SAFETY: a distance other than 0 leads to the entries of a table.
        (distance != 0).then(|| unsafe { &*entries.sub(1) })
    }

    /// The calling thread's table, which it is given now if it has none.
    fn claim(me: SlabOwner) -> sys::Result<&'static Self> {
        let id = thread::word().map_or_else(thread::id, |_| me.thread());
        if let Some(table) = thread::word().map_or_else(|| TABLES.find(id), |_| Self::of_word()) {
            table.owner.set(me);
            return Ok(table);
        }
        let add = || {
            let memory = sys::map_private(size_of::<Self>() + size_of_val(modules())).ok()?;
            // SAFETY: the memory is never unmapped.
            TABLES.add(id, unsafe { &*memory.cast() })
        };
        let table = TABLES.reuse(id).or_else(add).ok_or(sys::Errno(libc::ENOMEM))?;
        table.owner.set(me);
        // SAFETY: the table has room for every module, and is now this thread's.
        modules().iter().for_each(|each| unsafe { table.entry(each).write(each.unattached) });
        thread::word().inspect(|word| word.store(table.distance() as u64, Relaxed));
        Ok(table)
    }

    fn distance(&self) -> usize {
        (file::after::<_, u8>(self) as usize).wrapping_sub(modules().as_ptr() as usize)
    }

    fn entry(&self, module: &Module) -> *mut Attachment {
        (&raw const module.unattached as usize).wrapping_add(self.distance()) as *mut Attachment
    }

    /// A table that is found by id may be an ended thread's, whose slab has since gone to another.
    fn is_current(&self, module: &Module) -> bool {
        // SAFETY: the table is this thread's, and any slab but the spare one follows its record.
        unsafe {
            let Attachment { slab, is_attached } = *self.entry(module);
            let owner = || (*slab.cast::<SlabRecord>().sub(1)).owner.load(Relaxed);
            let is_trusted = slab == module.unattached.slab || thread::word().is_some();
            is_attached != 0 && (is_trusted || owner() == self.owner.get().0)
        }
    }
}
