//! The executable or library that this copy of the runtime is linked into.

use pathprof_abi::link::Module;
use pathprof_abi::symbol;

/// The instrumented modules of this executable or library.
pub fn modules() -> &'static [Module] {
    unsafe extern "C" {
        #[link_name = concat!("__start_", symbol!(modules_section))]
        static FIRST: Module;
        #[link_name = concat!("__stop_", symbol!(modules_section))]
        static END: Module;
    }
    let count = (&raw const END as usize - &raw const FIRST as usize) / size_of::<Module>();
    // SAFETY: the linker put the modules side by side between these symbols.
    unsafe { core::slice::from_raw_parts(&raw const FIRST, count) }
}

// Hidden, or one library would find another's modules. The empty piece of the section lets the
// runtime link into a program that has no instrumented module.
core::arch::global_asm!(
    concat!(".pushsection ", symbol!(modules_section), ", \"awR\", @progbits"),
    ".p2align 3",
    ".popsection",
    concat!(".hidden __start_", symbol!(modules_section)),
    concat!(".hidden __stop_", symbol!(modules_section)),
);
