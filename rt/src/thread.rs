//! Gives a thread its slab for a module.

use core::sync::atomic::Ordering::Relaxed;

use pathprof_abi::file::loss;
use pathprof_abi::link::{Attachment, Module};

use crate::lifecycle::{State, modules, with_state};
use crate::owner::Owner;
use crate::{arch, file, sys, thread_table};

/// What instrumented code pushes when it finds that this thread is not attached.
#[repr(C)]
pub struct Request {
    module: &'static Module,
    /// Null if the module keeps its attachments in the thread table, and then filled in.
    attachment: *mut Attachment,
}

pub extern "C" fn attach(request: &mut Request) {
    let (module, own) = (request.module, request.attachment);
    let known = own.is_null().then(|| thread_table::look_up(module)).flatten();
    request.attachment = known.unwrap_or_else(|| {
        with_state(|state, me| attach_anew(state, module, own, me))
            .unwrap_or((&raw const module.unattached).cast_mut())
    });
}

fn attach_anew(
    state: &mut State,
    module: &Module,
    own: *mut Attachment,
    me: Owner,
) -> Option<*mut Attachment> {
    let attachment = if own.is_null() {
        let found = state.thread_tables.attachment(module, me);
        found.inspect_err(|&error| state.note_loss(loss::NO_SPACE, error)).ok()?
    } else {
        let offset = (own as usize).wrapping_sub(arch::thread_pointer());
        module.attachment_offset.store(offset as u64, Relaxed);
        own
    };
    // SAFETY: it belongs to this thread, and signals are blocked.
    let attachment = unsafe { &mut *attachment };
    // A signal handler may have come first. After a failure the thread keeps the spare slab.
    if core::mem::replace(&mut attachment.is_attached, 1) == 0
        && let Err(error) = claim(state, module, attachment, me)
    {
        state.note_loss(loss::NO_SPACE, error);
    }
    Some(attachment)
}

/// In a forked child, replaces each slab that the thread shares with its parent.
pub fn reattach(state: &mut State, me: Owner) {
    let in_table = state.thread_tables.keep_after_fork(me);
    for module in modules() {
        module.next_to_try.store(0, Relaxed);
        let attachment = match module.attachment_offset.load(Relaxed) as usize {
            0 => in_table(module),
            offset => Some(arch::thread_pointer().wrapping_add(offset) as *mut Attachment),
        };
        // SAFETY: the child has only this thread, and signals are blocked.
        if let Some(attachment) = attachment.map(|attachment| unsafe { &mut *attachment })
            && attachment.is_attached != 0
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
