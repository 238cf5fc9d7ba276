//! `mode=count`: keeps each thread's counters in a shared mapping of the profile, so that they are
//! exact under threads and already in the file when the process dies.
#![no_std]

mod attach;
mod file;
mod image;
mod output;
mod overflow;
mod owner;
mod records;
mod samples;
mod state;

use rt_core::{entry_point, export, images, process, table_miss_entry_point, thread};

use crate::state::{STATE, with_state};

entry_point!(attach, attach::attach, attach::Request);
table_miss_entry_point!(overflow::count_new_path, file::MAPPING, file::MAPPED_BYTES);
export!(thread_word_offset = thread::WORD_OFFSET, sample_store = samples::store);

// Before the program's own constructors, which may change directory, and after its destructors.
#[used]
#[unsafe(link_section = ".init_array.00050")]
static START: extern "C" fn() = start;
#[used]
#[unsafe(link_section = ".fini_array.00050")]
static FINISH: extern "C" fn() = finish;

extern "C" fn start() {
    if !image::modules().is_empty() {
        // Both calls may run instrumented code, so they come before the lock.
        let library = images::own_name();
        process::on_fork(start_child);
        with_state(|state, _| state.start_image(library.to_bytes()));
    }
}

/// Gives a forked child slabs of its own. Instrumented code keeps no slab's address across a call.
extern "C" fn start_child() {
    STATE.release_after_fork();
    STATE.with(|state, process| {
        let me = state.start_child(process);
        attach::reattach(state, me);
    });
}

/// Only gives back the descriptor, since at exit other threads are still counting.
extern "C" fn finish() {
    STATE.with(|state, _| state.file.close());
}
