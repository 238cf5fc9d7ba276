//! What instrumented code and the runtime expect of each other when they are linked.

use core::sync::atomic::AtomicU64;

/// Makes a name available to `concat!`, which takes no constants.
#[macro_export]
macro_rules! symbol {
    // Every instrumented module refers to it, so its name is the linker's error message. The
    // number changes with this file, so that a stale object does not link.
    (attach) => {
        "__pathprof_add_libpathprof_rt_a_to_the_link_v1"
    };
    (count_missed) => {
        "__pathprof_count_miss"
    };
    // Named as `attach` is, for traced modules, which do not refer to that.
    (trace_start) => {
        "__pathprof_add_libpathprof_rt_a_to_the_link_to_trace_v1"
    };
    (traced_section) => {
        "pathprof_traced"
    };
    (modules_section) => {
        "pathprof_modules"
    };
    ($name:ident) => {
        concat!("__pathprof_", stringify!($name))
    };
}

/// One thread's view of one module.
///
/// A module built for an executable keeps it in a thread-local variable. A library may have only
/// one such word, so its modules find theirs at [`Module::unattached`] plus that word, which is
/// `symbol!(thread_word_offset)` bytes from the thread pointer.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Attachment {
    /// Never null: it starts as a spare slab that nobody reads, so a stray count does no harm.
    pub slab: *mut u64,
    pub is_attached: u64,
}

/// Each instrumented module puts one in `symbol!(modules_section)`.
#[repr(C)]
pub struct Module {
    pub unattached: Attachment,
    pub build: u64,
    pub map: *const u8,
    pub map_bytes: u64,
    pub slab_words: u64,
    /// `symbol!(attach)`, which makes the linker take the runtime from its archive.
    pub runtime: *const u8,
    /// The rest starts as zero and belongs to the runtime. This is the module's record in the file.
    pub record: AtomicU64,
    /// The slab at which the search for a free one goes on, or 0 before the first search.
    pub next_to_try: AtomicU64,
    pub reserved: u64,
}
