//! Looks in what goes into a link, and what comes out, for code that the plugin never saw.
//!
//! The plugin signs each module in `.comment`, beside the compiler. So these checks hold whatever
//! the wrappers took a command to mean.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use object::read::archive::ArchiveFile;
use object::{Object, ObjectSection, ReadCache, ReadRef, SectionKind};
use pathprof_options::SIGNATURE;

const MOST_NAMED: usize = 3;

/// Warns of the build's own objects, alone or in archives, that were compiled without pathprof.
pub fn warn_of_plain_objects(link: &[OsString]) {
    if std::env::var_os("PATHPROF_QUIET").is_some_and(|quiet| quiet == "1") {
        return;
    }
    // The system's libraries, and those of other projects, are named from the root.
    let here = std::env::current_dir().unwrap_or_default();
    let inputs = link.windows(2).filter(|pair| pair[0] != "-o").map(|pair| Path::new(&pair[1]));
    let own = inputs
        .filter(|file| file.is_relative() || (file.starts_with(&here) && here.parent().is_some()));
    let plain: Vec<_> = own.filter_map(plain_objects).flatten().collect();
    if !plain.is_empty() {
        let named = plain[..plain.len().min(MOST_NAMED)].join(", ");
        let more = plain.len().saturating_sub(MOST_NAMED);
        let more = if more > 0 { format!(" and {more} more") } else { String::new() };
        tracing::warn!(
            "the profile will leave out {named}{more}, compiled without pathprof. Clean the build \
             and run it again under `pathprof build`, or set PATHPROF_QUIET=1 if this is meant"
        );
    }
}

fn plain_objects(file: &Path) -> Option<Vec<String>> {
    // Reading a pipe would take its contents from the linker.
    let open =
        |file: &Path| file.is_file().then(|| std::fs::File::open(file).ok().map(ReadCache::new))?;
    let data =
        open(file).filter(|_| file.extension().is_some_and(|kind| kind == "o" || kind == "a"))?;
    let Ok(archive) = ArchiveFile::parse(&data) else {
        return is_unsigned(&data)?.then(|| vec![file.display().to_string()]);
    };
    let plain = archive.members().map_while(Result::ok).filter_map(|member| {
        let (name, (start, size)) = (OsStr::from_bytes(member.name()), member.file_range());
        let is_plain = match member.is_thin() {
            true => is_unsigned(&open(&file.with_file_name(name))?),
            false => is_unsigned(data.range(start, size)),
        };
        is_plain?.then(|| format!("{}({})", file.display(), name.display()))
    });
    Some(plain.collect())
}

/// Warns if the plugin took no part in a link that was to instrument bitcode.
pub fn warn_if_not_instrumented(linked: &Path) {
    let data = std::fs::File::open(linked).map(ReadCache::new);
    if data.is_ok_and(|data| is_unsigned(&data) == Some(true)) {
        tracing::warn!(
            "{} is not instrumented, because the linker did not run the plugin. Look for a flag \
             that changes the linker or its LTO pipeline",
            linked.display()
        );
    }
}

/// Whether an ELF file holds code from clang or gcc, and no sign of the plugin.
fn is_unsigned<'a>(data: impl ReadRef<'a>) -> Option<bool> {
    let file = object::File::parse(data).ok()?;
    let comment = String::from_utf8_lossy(file.section_by_name(".comment")?.data().ok()?);
    let is_signed = comment.split('\0').any(|line| line == SIGNATURE)
        // The first release signed nothing, but left its path maps.
        || file.sections().any(|section| section.name().is_ok_and(|name| name.contains(SIGNATURE)));
    let has_code =
        file.sections().any(|section| section.kind() == SectionKind::Text && section.size() > 0);
    Some(
        has_code
            && !is_signed
            && ["clang version", "GCC: "].iter().any(|name| comment.contains(name)),
    )
}
