//! Looks in what goes into a link, and what comes out, for code that the plugin never saw.
//!
//! The plugin signs each module in `.comment`, beside the compiler. So these checks hold whatever
//! the wrappers took a command to mean.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use object::read::archive::ArchiveFile;
use object::{
    Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget, SectionKind, elf,
};
use pathprof_options::SIGNATURE;

const MOST_NAMED: usize = 3;

/// Warns of the build's own objects, alone or in archives, that were compiled without pathprof.
pub fn warn_of_plain_objects(link: &[OsString]) {
    if std::env::var_os("PATHPROF_QUIET").is_some_and(|quiet| quiet == "1") {
        return;
    }
    if let Some(objects) = own_objects(link, is_unsigned) {
        tracing::warn!(
            "the profile will leave out {objects}, compiled without pathprof. Clean the build and \
             run it again under `pathprof build`, or set PATHPROF_QUIET=1 if this is meant"
        );
    }
}

/// Explains a shared library's failed link, if the counting code is a cause. Plain code often links
/// without `-fPIC`, but the way from a thread to its counters differs.
pub fn explain_failed_library(link: &[OsString]) {
    if let Some(objects) = own_objects(link, counts_as_in_executable) {
        tracing::warn!(
            "the counting code of {objects} suits only an executable. Compile with -fPIC what \
             goes into a shared library"
        );
    }
}

/// Names the inputs of a link, alone or in archives, of which `test` holds.
fn own_objects(link: &[OsString], test: fn(&object::File) -> bool) -> Option<String> {
    // The system's libraries, and those of other projects, are named from the root.
    let here = std::env::current_dir().ok().filter(|here| here.parent().is_some());
    let is_own = |file: &&Path| {
        (file.is_relative() || here.as_ref().is_some_and(|here| file.starts_with(here)))
            && file.extension().is_some_and(|kind| kind == "o" || kind == "a")
            // Reading a pipe would take its contents from the linker.
            && file.is_file()
    };
    let holds = |data: &[u8]| object::File::parse(data).is_ok_and(|file| test(&file));
    let inputs = link.windows(2).filter(|pair| pair[0] != "-o").map(|pair| Path::new(&pair[1]));
    let mut found = Vec::new();
    for file in inputs.filter(is_own) {
        let data = std::fs::read(file).unwrap_or_default();
        found.extend(holds(&data).then(|| file.display().to_string()));
        let archive = ArchiveFile::parse(&*data).ok();
        for member in archive.iter().flat_map(ArchiveFile::members).map_while(Result::ok) {
            let name = OsStr::from_bytes(member.name());
            let is_found = match member.is_thin() {
                true => std::fs::read(file.with_file_name(name)).is_ok_and(|data| holds(&data)),
                false => member.data(&*data).is_ok_and(holds),
            };
            found.extend(is_found.then(|| format!("{}({})", file.display(), name.display())));
        }
    }
    match found.len() {
        0 => None,
        1..=MOST_NAMED => Some(found.join(", ")),
        all => Some(format!("{} and {} more", found[..MOST_NAMED].join(", "), all - MOST_NAMED)),
    }
}

/// Warns if the plugin took no part in a link that was to instrument bitcode.
pub fn warn_if_not_instrumented(linked: &Path) {
    let data = std::fs::read(linked).unwrap_or_default();
    if object::File::parse(&*data).is_ok_and(|file| is_unsigned(&file)) {
        tracing::warn!(
            "{} is not instrumented, because the linker did not run the plugin. Look for a flag \
             that changes the linker or its LTO pipeline",
            linked.display()
        );
    }
}

/// Whether an ELF file holds code from clang or gcc, and no sign of the plugin.
fn is_unsigned(file: &object::File) -> bool {
    let comment = file.section_by_name(".comment").and_then(|section| section.data().ok());
    let comment = String::from_utf8_lossy(comment.unwrap_or_default());
    let is_signed = comment.split('\0').any(|line| line == SIGNATURE)
        // The first release signed nothing, but left its path maps.
        || file.sections().any(|section| section.name().is_ok_and(|name| name.contains(SIGNATURE)));
    let has_code =
        file.sections().any(|section| section.kind() == SectionKind::Text && section.size() > 0);
    has_code && !is_signed && ["clang version", "GCC: "].iter().any(|name| comment.contains(name))
}

/// Whether it reaches one of pathprof's thread-locals by the local-exec model.
fn counts_as_in_executable(file: &object::File) -> bool {
    file.sections().flat_map(|section| section.relocations()).any(|(_, relocation)| {
        let (RelocationFlags::Elf { r_type }, RelocationTarget::Symbol(symbol)) =
            (relocation.flags(), relocation.target())
        else {
            return false;
        };
        matches!(r_type, elf::R_X86_64_TPOFF32 | elf::R_AARCH64_TLSLE_ADD_TPREL_HI12)
            && file
                .symbol_by_index(symbol)
                .and_then(|symbol| symbol.name())
                .is_ok_and(|name| name.contains(SIGNATURE))
    })
}
