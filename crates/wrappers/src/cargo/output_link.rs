//! Tells programs where to write their profile even if a test clears their environment.
//!
//! Each image holds the path of a symbolic link, which the runtime reads when its variable is not
//! set. The link is there only while Cargo runs programs, so at other times they behave as usual.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use pathprof_system::atomic_file;

const SYMBOL: &str = "__pathprof_output_link";
const LINK: &str = "output";

/// Writes the assembly that defines the path, for clang to take into each link.
pub fn write_definition(folder: &Path) -> Result<PathBuf> {
    let link = folder.join(LINK);
    let path: String = link.as_os_str().as_bytes().iter().map(|byte| format!("{byte},")).collect();
    let text = format!(
        ".section .note.GNU-stack,\"\",%progbits\n.section .rodata.{SYMBOL},\"a\"\n\
         .globl {SYMBOL}\n.hidden {SYMBOL}\n{SYMBOL}: .byte {path}0\n"
    );
    let file = folder.join("output.s");
    atomic_file::replace(&file, |out| Ok(out.write_all(text.as_bytes())?))?;
    Ok(file)
}

/// Removes the link when dropped.
pub struct OutputLink(PathBuf);

impl OutputLink {
    pub fn new(folder: &Path, profile: &Path) -> Result<Self> {
        atomic_file::symlink(profile, &folder.join(LINK))?;
        Ok(Self(folder.join(LINK)))
    }
}

impl Drop for OutputLink {
    fn drop(&mut self) {
        // Another run in the same target folder may have removed it.
        let _ = std::fs::remove_file(&self.0);
    }
}
