//! `context=on`: the thread-local word that holds the address of a thread's context slab, and the
//! entry points that fill it in and find a node. `rt/count` keeps the tree and the slabs.
//!
//! This is an archive member of its own, so that other libraries need no second thread-local word.
#![no_std]

use core::sync::atomic::Ordering::Relaxed;

use pathprof_abi::context::ContextFunction;
use pathprof_abi::symbol;
use rt_core::{arch, export, images, register_entry_point, thread, weak_address};

// An executable's code uses the word unchecked, so it starts as the arena. A library has none.
rt_core::thread_word!(symbol!(context_arena));
rt_core::export_thread_word!(context_word, context_word_offset);
register_entry_point!(context_attach, attach);
register_entry_point!(context_enter, enter);
export!(context_before_tls = before_tls, context_start_child = start_child);

unsafe extern "C" {
    #[link_name = symbol!(context_slab)]
    safe fn claim_slab(arena: *mut u8) -> *mut u8;
    #[link_name = symbol!(context_known_slab)]
    safe fn known_slab(is_current: &mut bool) -> *mut u8;
    #[link_name = symbol!(context_node)]
    safe fn find_node(function: &ContextFunction, slab: *mut u8) -> u32;
}

/// A frame this close below the thread pointer is near the start of the thread's own stack.
const THREAD_START: usize = 256 << 10;

fn arena() -> *mut u8 {
    weak_address!(pathprof_abi::symbol!(context_arena))
}

extern "C" fn enter(function: &ContextFunction) -> usize {
    find_node(function, attach()) as usize
}

extern "C" fn attach() -> *mut u8 {
    thread::locate_word();
    let own = thread::word().map(|word| word.load(Relaxed) as *mut u8);
    if let Some(slab) = own.filter(|&slab| !slab.is_null() && slab != arena()) {
        return slab;
    }
    let mut is_current = false;
    let known = known_slab(&mut is_current);
    if own.is_none() && is_current && !known.is_null() {
        return known;
    }
    // A new thread may have the header, and so the site, of one that ended in mid-call. A fiber
    // that has come to a new thread has just set its own.
    let frame = &raw const known as usize;
    if known.is_null() && arch::thread_pointer().wrapping_sub(frame) < THREAD_START {
        arch::site_word().store(0, Relaxed);
    }
    claim()
}

fn claim() -> *mut u8 {
    let slab = claim_slab(arena());
    thread::word().inspect(|word| word.store(slab as u64, Relaxed));
    slab
}

/// Resolvers run before thread-locals have their first values.
extern "C" fn before_tls() {
    if !arena().is_null() {
        thread::locate_word();
        if let Some(word) = thread::word() {
            let _ = word.compare_exchange(0, arena() as u64, Relaxed, Relaxed);
        }
    }
}

#[used]
#[unsafe(link_section = ".init_array.00051")]
static START: extern "C" fn() = start;

extern "C" fn start() {
    thread::locate_word();
    if !images::hears_of_forks() {
        thread::forgo_word();
    }
}

extern "C" fn start_child() {
    if thread::word().is_some_and(|word| ![0, arena() as u64].contains(&word.load(Relaxed))) {
        claim();
    }
}
