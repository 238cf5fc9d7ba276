//! Attachments for modules that may be in a shared library, where thread-local words are scarce.
//!
//! A thread's table has the shape of the section of modules. The thread-local word holds the
//! distance from the section to the table, so a new thread, whose word is 0, finds the section's
//! own unattached entries.

use core::cell::Cell;

use pathprof_abi::link::{Attachment, Module};

use crate::lifecycle::modules;
use crate::owner::Owner;
use crate::{arch, file, sys};

const SEARCH: usize = 8;

/// The start of a table. Tables form a ring, and are reused but never freed.
struct Table {
    next: Cell<Option<&'static Table>>,
    owner: Cell<Owner>,
}

pub struct ThreadTables {
    last_tried: Option<&'static Table>,
}

pub fn current_attachment(module: &Module) -> *mut Attachment {
    // SAFETY: the word is this thread's own.
    let distance = unsafe { *arch::thread_table_word() };
    (&raw const module.unattached as usize).wrapping_add(distance) as *mut Attachment
}

fn current_table() -> Option<&'static Table> {
    let first = modules().first()?;
    let entries = current_attachment(first) as usize;
    // SAFETY: entries other than the section's own follow the start of a table.
    (entries != &raw const *first as usize)
        .then(|| unsafe { &*((entries - size_of::<Table>()) as *const Table) })
}

impl ThreadTables {
    pub const EMPTY: Self = Self { last_tried: None };

    /// This thread's attachment to `module`, in a table of its own.
    pub fn attachment(&mut self, module: &Module, me: Owner) -> sys::Result<*mut Attachment> {
        if current_table().is_none() {
            let entries: *mut Attachment = file::after(self.claim(me)?);
            let distance = (entries as usize).wrapping_sub(modules().as_ptr() as usize);
            // SAFETY: the word and the table are this thread's own, with room for every module.
            unsafe {
                *arch::thread_table_word() = distance;
                modules().iter().for_each(|each| current_attachment(each).write(each.unattached));
            }
        }
        Ok(current_attachment(module))
    }

    fn claim(&mut self, me: Owner) -> sys::Result<&'static Table> {
        for _ in 0..SEARCH {
            let Some(table) = self.last_tried.and_then(|last| last.next.get()) else { break };
            self.last_tried = Some(table);
            if table.owner.get().yields_to_relative(me) {
                table.owner.set(me);
                return Ok(table);
            }
        }
        let memory = sys::map_private(size_of::<Table>() + size_of_val(modules()))?;
        // SAFETY: it is never unmapped, and zeros make a table with no link.
        let table: &'static Table = unsafe { &*memory.cast() };
        table.owner.set(me);
        let previous = self.last_tried.unwrap_or(table);
        table.next.set(previous.next.get());
        previous.next.set(Some(table));
        self.last_tried = Some(table);
        Ok(table)
    }

    /// The thread that forked has a new id in the child.
    pub fn keep_after_fork(&mut self, me: Owner) {
        if let Some(table) = current_table() {
            table.owner.set(me);
        }
    }
}
