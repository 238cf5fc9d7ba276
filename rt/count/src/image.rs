//! What the linker made of the executable or library that holds this copy of the runtime.

use core::ffi::CStr;
use core::ops::Range;

use pathprof_abi::file::ModulePlace;
use pathprof_abi::link::ModuleDescriptor;
use pathprof_abi::symbol;
use rt_core::{arch, images};

/// Gives the runtime an empty piece of a section, so that it links into a program with no
/// instrumented module. The section's bounds are hidden, or one library would find another's.
macro_rules! section {
    ($bounds:ident, $name:ident, $kind:literal, $align:expr) => {
        core::arch::global_asm!(
            concat!(".pushsection ", symbol!($name), ", ", $kind),
            ".balign {0}",
            ".popsection",
            concat!(".hidden __start_", symbol!($name), ", __stop_", symbol!($name)),
            const $align,
        );
        pub fn $bounds() -> Range<usize> {
            unsafe extern "C" {
                #[link_name = concat!("__start_", symbol!($name))]
                static START: u8;
                #[link_name = concat!("__stop_", symbol!($name))]
                static STOP: u8;
            }
            &raw const START as usize..&raw const STOP as usize
        }
    };
}

section!(descriptors, modules_section, "\"aR\", %progbits", 8);
// This piece puts the start of the section on a page, and the end too if the runtime is linked last.
section!(counters, counters_section, "\"awR\", %nobits", arch::LARGEST_PAGE);

pub fn modules() -> &'static [ModuleDescriptor] {
    let count = descriptors().len() / size_of::<ModuleDescriptor>();
    // SAFETY: the linker put the descriptors side by side in the section.
    unsafe { core::slice::from_raw_parts(descriptors().start as *const _, count) }
}

/// A time of starting and a name, to record in place of the true ones. `pathprof cargo` links them
/// into documentation tests, whose paths are never the same twice.
pub fn alias() -> Option<(u64, &'static [u8])> {
    let alias = rt_core::weak_address!(pathprof_abi::symbol!(image_alias));
    // SAFETY: the address is null, or that of a word and then a C string.
    (!alias.is_null()).then(|| unsafe {
        (alias.cast::<u64>().read_unaligned(), CStr::from_ptr(alias.add(8).cast()).to_bytes())
    })
}

fn address(module: &ModuleDescriptor, distance: i64) -> usize {
    (&raw const *module as usize).wrapping_add(distance as usize)
}

pub fn map(module: &ModuleDescriptor) -> &'static [u8] {
    let start = address(module, module.map) as *const u8;
    // SAFETY: the pass embedded this many bytes.
    unsafe { core::slice::from_raw_parts(start, module.map_bytes as usize) }
}

/// Where each module's counters lie in a slab.
pub fn places() -> impl Iterator<Item = ModulePlace> + Clone {
    modules().iter().map(|module| ModulePlace {
        build: module.build,
        first_word: (address(module, module.counters) - counters().start) as u64 / 8,
    })
}

/// The length of a slab, without the padding at the end of the section.
pub fn slab_words() -> u64 {
    let ends = places().zip(modules()).map(|(at, module)| at.first_word + module.slab_words.max(1));
    ends.max().unwrap_or(0)
}

/// How many bytes from the start of the counters are whole pages that hold nothing else.
pub fn replaceable_bytes() -> usize {
    let (Range { start, end }, page) = (counters(), arch::page_size());
    let segment_ends_here = images::own_segment_ends().any(|last| last.wrapping_sub(end) < 8);
    let end = if segment_ends_here { end.next_multiple_of(page) } else { end / page * page };
    (end - start).min((8 * slab_words() as usize).next_multiple_of(page))
}
