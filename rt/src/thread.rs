//! Gives a thread its slab for a module.

use core::sync::atomic::Ordering::Relaxed;

use pathprof_abi::file::loss;
use pathprof_abi::link::{Attachment, Module};

use crate::lifecycle::{State, modules, with_state};
use crate::owner::Owner;
use crate::{arch, file, sys};

/// What instrumented code pushes when it finds that this thread is not attached.
#[repr(C)]
pub struct Request {
    module: &'static Module,
    /// Null if the module keeps its attachments in the thread table.
    attachment: *mut Attachment,
}

pub extern "C" fn attach(request: &Request) {
    with_state(|state, me| {
        let module = request.module;
        let attachment = if request.attachment.is_null() {
            match state.thread_tables.attachment(module, me) {
                Ok(attachment) => attachment,
                Err(error) => return state.note_loss(loss::NO_SPACE, error),
            }
        } else {
            let offset = (request.attachment as usize).wrapping_sub(arch::thread_pointer());
            module.attachment_offset.store(offset as u64, Relaxed);
            request.attachment
        };
        // SAFETY: it belongs to this thread, and signals are blocked.
        let attachment = unsafe { &mut *attachment };
        // A signal handler may have come first. After a failure the thread keeps the spare slab.
        if core::mem::replace(&mut attachment.is_attached, 1) == 0
            && let Err(error) = claim(state, module, attachment, me)
        {
            state.note_loss(loss::NO_SPACE, error);
        }
    });
}

/// In a forked child, replaces each slab that the thread shares with its parent.
pub fn reattach(state: &mut State, me: Owner) {
    state.thread_tables.keep_after_fork(me);
    for module in modules() {
        module.next_to_try.store(0, Relaxed);
        let attachment = match module.attachment_offset.load(Relaxed) as usize {
            0 => crate::thread_table::current_attachment(module),
            offset => arch::thread_pointer().wrapping_add(offset) as *mut Attachment,
        };
        // SAFETY: the child has only this thread, and signals are blocked.
        let attachment = unsafe { &mut *attachment };
        if attachment.is_attached != 0
            && let Err(error) = claim(state, module, attachment, me)
        {
            state.note_loss(loss::SHARED_COUNTERS, error);
        }
    }
}

fn claim(state: &mut State, module: &Module, into: &mut Attachment, me: Owner) -> sys::Result<()> {
    if let Some(mut records) = state.records() {
        into.slab = file::after(records.claim_slab(module, me)?);
    }
    Ok(())
}
