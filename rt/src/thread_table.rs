//! Attachments for modules that may be in a shared library, where thread-local words are scarce.
//!
//! A thread's table has the shape of the section of modules. One thread-local word holds the
//! distance from the section to the table, so a new thread, whose word is 0, finds the section's
//! own unattached entries.
//!
//! The word must be at a fixed offset from the thread pointer, since any other kind is made with
//! `malloc`. Demanding that would stop some libraries from loading, so it is only asked for. A
//! library that is refused reads 0 for ever, and each of its calls looks its table up here.

use core::cell::Cell;
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use pathprof_abi::file::SlabRecord;
use pathprof_abi::link::{Attachment, Module};

use crate::lifecycle::modules;
use crate::owner::Owner;
use crate::{arch, file, overflow, sys};

const SEARCH: usize = 8;
const RECENT_BITS: u32 = 10;

/// Tables by a hash of their thread pointer, for a library that has no thread-local word.
static RECENT: [AtomicPtr<Table>; 1 << RECENT_BITS] =
    [const { AtomicPtr::new(core::ptr::null_mut()) }; _];

/// The start of a table. Tables form a ring, and are reused but never freed.
struct Table {
    next: Cell<Option<&'static Table>>,
    owner: Cell<Owner>,
    /// The thread pointer, which a later thread may be given again, and the id, which tells.
    thread: Cell<(usize, i32)>,
}

pub struct ThreadTables {
    last_tried: Option<&'static Table>,
}

fn this_thread() -> (usize, i32) {
    let mut clock = 0;
    // SAFETY: the thread pointer is the C library's handle for this thread. The clock's id is made
    // from the thread's, with no system call.
    unsafe { libc::pthread_getcpuclockid(arch::thread_pointer() as _, &mut clock) };
    (arch::thread_pointer(), clock)
}

fn recent() -> &'static AtomicPtr<Table> {
    let hash = (arch::thread_pointer() as u64).wrapping_mul(overflow::MULTIPLIER);
    &RECENT[(hash >> (64 - RECENT_BITS)) as usize]
}

/// This thread's attachment in a library that has no thread-local word, if it needs no more work.
pub fn look_up(module: &Module) -> Option<*mut Attachment> {
    // SAFETY: tables are never freed.
    let table = unsafe { recent().load(Acquire).as_ref() }?;
    let attachment = (table.thread.get() == this_thread()).then(|| table.attachment(module))?;
    // SAFETY: the table is this thread's.
    table.is_current(module, unsafe { &*attachment }).then_some(attachment)
}

impl Table {
    fn distance(&self) -> usize {
        (file::after::<_, u8>(self) as usize).wrapping_sub(modules().as_ptr() as usize)
    }

    fn attachment(&self, module: &Module) -> *mut Attachment {
        (&raw const module.unattached as usize).wrapping_add(self.distance()) as *mut Attachment
    }

    /// Ids come round again too, and meanwhile a dead thread's slab may have gone to another.
    fn is_current(&self, module: &Module, attachment: &Attachment) -> bool {
        // SAFETY: any slab but the spare one follows its record.
        let owner =
            || unsafe { (*attachment.slab.cast::<SlabRecord>().sub(1)).owner.load(Relaxed) };
        attachment.is_attached != 0
            && (attachment.slab == module.unattached.slab || owner() == self.owner.get().0)
    }

    fn clear(&self) {
        // SAFETY: the table has room for every module, and its thread has ended or is this one.
        modules().iter().for_each(|each| unsafe { self.attachment(each).write(each.unattached) });
    }

    fn give_to(&self, me: Owner) {
        self.owner.set(me);
        self.thread.set(this_thread());
        match arch::thread_word() {
            // SAFETY: the word is this thread's own.
            Some(word) => unsafe { *word = self.distance() },
            None => recent().store(core::ptr::from_ref(self).cast_mut(), Release),
        }
    }
}

impl ThreadTables {
    pub const EMPTY: Self = Self { last_tried: None };

    /// This thread's attachment to `module`, in a table of its own.
    pub fn attachment(&mut self, module: &Module, me: Owner) -> sys::Result<*mut Attachment> {
        let table = match self.at_this_thread_pointer() {
            Some(table) if table.thread.get() == this_thread() => table,
            found => found.map_or_else(|| self.claim(me), Ok).inspect(|table| table.clear())?,
        };
        table.give_to(me);
        // SAFETY: the table is this thread's, and signals are blocked.
        let attachment = unsafe { &mut *table.attachment(module) };
        attachment.is_attached = table.is_current(module, attachment).into();
        Ok(attachment)
    }

    /// The attachments of the thread that forked, which has a new id in the child.
    pub fn keep_after_fork(
        &mut self,
        me: Owner,
    ) -> impl Fn(&Module) -> Option<*mut Attachment> + use<> {
        let table = self.at_this_thread_pointer().inspect(|table| table.give_to(me));
        move |module| table.map(|table| table.attachment(module))
    }

    fn at_this_thread_pointer(&self) -> Option<&'static Table> {
        if let Some(word) = arch::thread_word() {
            // SAFETY: the word is this thread's own, and a distance other than 0 leads to a table.
            return unsafe {
                let entries = (modules().as_ptr() as usize).wrapping_add(*word) as *const Table;
                (*word != 0).then(|| &*entries.sub(1))
            };
        }
        let first = self.last_tried?;
        let next = |table: &&Table| table.next.get().filter(|&next| !core::ptr::eq(next, first));
        core::iter::successors(Some(first), next)
            .find(|table| table.thread.get().0 == arch::thread_pointer())
    }

    fn claim(&mut self, me: Owner) -> sys::Result<&'static Table> {
        for _ in 0..SEARCH {
            let Some(table) = self.last_tried.and_then(|last| last.next.get()) else { break };
            self.last_tried = Some(table);
            if table.owner.get().yields_to_relative(me) {
                return Ok(table);
            }
        }
        let memory = sys::map_private(size_of::<Table>() + size_of_val(modules()))?;
        // SAFETY: it is never unmapped, and zeros make a table with no link.
        let table: &'static Table = unsafe { &*memory.cast() };
        let previous = self.last_tried.unwrap_or(table);
        table.next.set(previous.next.get());
        previous.next.set(Some(table));
        self.last_tried = Some(table);
        Ok(table)
    }
}
