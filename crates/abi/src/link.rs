//! What instrumented code and the runtime expect of each other when they are linked.
//!
//! The linker lays an image's counters out in `symbol!(counters_section)`, and each thread counts in
//! a copy of that section: its slab. The thread-local `symbol!(thread_word)` holds the distance from
//! the section to the slab. While that is 0, code calls `symbol!(attach)` for it. Code that may be in
//! a library finds the word at `symbol!(thread_word_offset)` from the thread pointer, and must always
//! check it. Other code may count with a word of 0 after a call, since the section is itself a slab.

/// Makes a name available to `concat!`, which takes no constants.
#[macro_export]
macro_rules! symbol {
    // Every instrumented module refers to it, so its name is the linker's error message. The
    // number changes with this file, so that a stale object does not link.
    (attach) => {
        "__pathprof_add_libpathprof_rt_a_to_the_link_v2"
    };
    // Named as `attach` is, for traced modules, which do not refer to that.
    (trace_start) => {
        "__pathprof_add_libpathprof_rt_a_to_the_link_to_trace_v2"
    };
    (count_missed) => {
        "__pathprof_count_miss"
    };
    (modules_section) => {
        "pathprof_descriptors"
    };
    (counters_section) => {
        "pathprof_counters"
    };
    (traced_section) => {
        "pathprof_traced"
    };
    ($name:ident) => {
        concat!("__pathprof_", stringify!($name))
    };
}

/// Code calls `symbol!(keep_access)` before each of these, after which the profile may not open.
pub const DROPS_ACCESS: [&str; 10] = [
    "chroot",
    "setegid",
    "seteuid",
    "setgid",
    "setgroups",
    "setregid",
    "setresgid",
    "setresuid",
    "setreuid",
    "setuid",
];

/// Each instrumented module puts one in `symbol!(modules_section)`. An `i64` is a distance from the
/// descriptor, so the loader has nothing to relocate.
#[repr(C)]
pub struct ModuleDescriptor {
    pub build: u64,
    pub map: i64,
    pub map_bytes: u64,
    pub counters: i64,
    pub slab_words: u64,
    /// `symbol!(attach)`, which makes the linker take the runtime from its archive.
    pub runtime: i64,
}
