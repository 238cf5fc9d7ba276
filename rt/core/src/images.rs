//! The loaded images: the executable and its shared libraries. Asking about others takes the loader's lock.

use core::ffi::{CStr, c_int, c_void};

use libc::{Elf64_Phdr, dl_phdr_info};
use pathprof_abi::note::OWNER;

/// Where each of this image's loaded segments ends. This needs no loader. There are none if lld
/// took the runtime from its archive only after link-time optimisation.
pub fn own_segment_ends() -> impl Iterator<Item = usize> {
    let start = crate::weak_address!("__ehdr_start");
    // SAFETY: the symbol marks the file header, and the program headers are loaded with it.
    let all = unsafe {
        start.cast::<libc::Elf64_Ehdr>().as_ref().map_or(&[][..], |file| {
            let first = start.add(file.e_phoff as usize).cast::<Elf64_Phdr>();
            core::slice::from_raw_parts(first, file.e_phnum.into())
        })
    };
    let loaded = all.iter().filter(|header| header.p_type == libc::PT_LOAD);
    let lowest = loaded.clone().next().map_or(0, |first| first.p_vaddr);
    loaded.map(move |header| start as usize + (header.p_vaddr + header.p_memsz - lowest) as usize)
}

/// At least the size of the executable's thread-locals.
pub fn executable_tls_bytes() -> usize {
    // SAFETY: the kernel gives the address and number of the executable's program headers.
    let all: &[Elf64_Phdr] = unsafe {
        let (first, count) = (libc::getauxval(libc::AT_PHDR), libc::getauxval(libc::AT_PHNUM));
        core::slice::from_raw_parts(first as *const _, count as usize)
    };
    let locals = all.iter().find(|header| header.p_type == libc::PT_TLS);
    locals.map_or(0, |header| (header.p_memsz + header.p_align) as usize)
}

/// Whether this image shares its C library with the executable. One that `dlmopen` loaded has its
/// own, whose fork handlers the program's `fork` does not run.
pub fn hears_of_forks() -> bool {
    // The loader lists the caller's namespace, and only the executable has no name.
    // SAFETY: a name is null or a C string.
    let is_executable = |name: *const libc::c_char| name.is_null() || unsafe { *name } == 0;
    find_segment(libc::PT_LOAD, |image, _, _| Some(is_executable(image.dlpi_name))) != Some(false)
}

/// The name that the library holding this copy was loaded by. It is empty for the executable.
pub fn own_name() -> &'static CStr {
    let own = own_name as *const () as u64;
    let name = find_segment(libc::PT_LOAD, |image, segment, start| {
        (own.wrapping_sub(start) < segment.p_memsz).then_some(image.dlpi_name)
    });
    // SAFETY: the loader keeps the name for as long as this image is loaded.
    name.filter(|name| !name.is_null()).map_or(c"", |name| unsafe { CStr::from_ptr(name) })
}

/// `Elf64_Nhdr`, then what [`pathprof_abi::note`] puts after it.
#[repr(C, packed(4))]
struct Note {
    owner_bytes: u32,
    content_bytes: u32,
    kind: u32,
    owner: [u8; 12],
    distance: isize,
}

/// The first result that `read` gives for the subject of a note of this type.
pub fn find_note<R>(kind: u32, read: impl Fn(*const u8) -> Option<R>) -> Option<R> {
    find_segment(libc::PT_NOTE, |_, segment, start| {
        let (mut at, end) = (start as usize, (start + segment.p_memsz) as usize);
        while segment.p_align <= 4 && at + size_of::<Note>() <= end {
            // SAFETY: a segment of notes is mapped, and this note is inside it.
            let note = unsafe { &*(at as *const Note) };
            let subject = (&raw const note.distance).wrapping_byte_offset(note.distance);
            if (&note.owner, note.kind) == (OWNER, kind)
                && let Some(result) = read(subject.cast())
            {
                return Some(result);
            }
            let padded = |bytes: u32| (bytes as usize).next_multiple_of(4);
            at += 12 + padded(note.owner_bytes) + padded(note.content_bytes);
        }
        None
    })
}

/// The first result that `read` gives for a segment of this type and its address.
fn find_segment<R>(
    kind: u32,
    read: impl Fn(&dl_phdr_info, &Elf64_Phdr, u64) -> Option<R>,
) -> Option<R> {
    type Search<'a> = &'a mut dyn FnMut(&dl_phdr_info) -> bool;
    unsafe extern "C" fn step(image: *mut dl_phdr_info, _: usize, search: *mut c_void) -> c_int {
        // SAFETY: the loader describes an image, and passes on the argument that it was given.
        unsafe { (*search.cast::<Search>())(&*image).into() }
    }
    let mut found = None;
    let mut search: Search = &mut |image| {
        // SAFETY: the loader gives the address and number of the program headers.
        let all = unsafe { core::slice::from_raw_parts(image.dlpi_phdr, image.dlpi_phnum.into()) };
        let mut wanted = all.iter().filter(|segment| segment.p_type == kind);
        found = wanted.find_map(|at| read(image, at, image.dlpi_addr.wrapping_add(at.p_vaddr)));
        found.is_some()
    };
    // SAFETY: `step` takes this argument.
    unsafe { libc::dl_iterate_phdr(Some(step), (&raw mut search).cast()) };
    found
}
