//! `mode=count`: keeps each thread's counters in a shared mapping of the profile, so that they are
//! exact under threads and already in the file when the process dies.
#![no_std]

mod attach;
mod contexts;
mod file;
mod image;
mod output;
mod overflow;
mod owner;
mod records;
mod samples;
mod slabs;
mod state;
mod tree;

use core::cell::Cell;

use rt_core::{export, export_thread_word, images, process, thread};

use crate::state::{Follower, with_state};

rt_core::thread_word!("0");
rt_core::register_entry_point!(attach, attach::attach);
rt_core::table_miss_entry_point!(overflow::count_new_path, file::MAPPING, file::MAPPED_BYTES);
export_thread_word!(thread_word, thread_word_offset);
export!(sample_store = samples::store, keep_access = keep_access, before_resolver = before_tls);
export!(context_slab = contexts::slab, context_known_slab = contexts::known_slab);
export!(context_node = contexts::node);

// Before the program's own constructors, which may change directory, and after its destructors.
#[used]
#[unsafe(link_section = ".init_array.00050")]
static START: extern "C" fn() = start;
#[used]
#[unsafe(link_section = ".fini_array.00050")]
static FINISH: extern "C" fn() = finish;

// Resolving this ifunc is the runtime's first chance to run in a static program. After it, and
// still before there are thread-locals, the C library calls `memcpy`, which may be the program's.
core::arch::global_asm!(
    ".type __pathprof_earliest, %gnu_indirect_function",
    ".set __pathprof_earliest, {0}",
    ".pushsection .data.__pathprof_earliest, \"awR\", %progbits",
    ".p2align 3",
    ".quad __pathprof_earliest",
    ".popsection",
    sym before_tls,
);

extern "C" fn before_tls() -> usize {
    thread::ensure_pointer();
    call_if_linked(rt_core::weak_address!(pathprof_abi::symbol!(context_before_tls)));
    0
}

extern "C" fn start() {
    if image::modules().is_empty() {
        return;
    }
    // These may run instrumented code, so they come before the lock.
    let _ = state::SHARED.join();
    let library = images::own_name();
    process::on_fork(library, on_fork);
    with_state(|state, image, process| {
        state.add_image(process, &FOLLOWER);
        image.set_name(library.to_bytes());
        image.note_start(state);
    });
}

static FOLLOWER: Follower = Follower { next: Cell::new(None), start_child };

/// The first image's handler serves every image, since the program's own handlers come in between
/// and may call into any of them.
extern "C" fn on_fork() {
    state::lock().release_after_fork();
    let mut next = with_state(|state, _, process| {
        state.may_be_new(process).then(|| state.follow_fork(process))?;
        state.followers.get()
    });
    while let Some(follower) = next {
        (follower.start_child)();
        next = follower.next.get();
    }
}

/// Gives a forked child a slab of its own. Instrumented code keeps no slab's address across a call.
extern "C" fn start_child() {
    with_state(|state, image, process| {
        if !image.is_registered(state) {
            image.note_start(state);
        }
        attach::reattach(state, image, process);
    });
    call_if_linked(rt_core::weak_address!(pathprof_abi::symbol!(context_start_child)));
}

fn call_if_linked(function: *mut u8) {
    // SAFETY: each caller passes null or the address of such a function.
    unsafe { core::mem::transmute::<*mut u8, Option<extern "C" fn()>>(function) }
        .inspect(|run| run());
}

/// The program is about to change its user or root, after which the profile may not open.
extern "C" fn keep_access() {
    if !image::modules().is_empty() {
        with_state(|state, _, process| state.keep_access(process));
    }
}

extern "C" fn finish() {
    if !image::modules().is_empty() {
        let unloaded = process::forget_fork_handler().then_some(&FOLLOWER);
        with_state(|state, _, _| state.remove_image(unloaded));
    }
}
