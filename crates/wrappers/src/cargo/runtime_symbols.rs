//! Two optional symbols that the runtime looks for, as assembly that clang takes into a link.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;
use pathprof_system::atomic_file;

const LINK: &str = "output";

/// Tells programs where to write their profile even if a test clears their environment.
///
/// The symbol is the path of a symbolic link, which the runtime reads when its variable is not set.
/// The link is there only while Cargo runs programs, so at other times they behave as usual.
pub fn define_output_link(folder: &Path) -> Result<PathBuf> {
    define("output_link", folder.join(LINK).as_os_str().as_bytes(), folder.join("output.s"))
}

/// Makes every program that is linked with it pass for one that is called `name` and started now.
///
/// Documentation tests are linked afresh each time, in a temporary folder. Known by their paths, no
/// run of them would replace an earlier one, and deleted code would stay in every report.
pub fn define_image_alias(folder: &Path, name: &str) -> Result<PathBuf> {
    let now = SystemTime::UNIX_EPOCH.elapsed()?.as_nanos() as u64;
    let value = [&now.to_le_bytes(), name.as_bytes()].concat();
    define("image_alias", &value, folder.join(format!("{name}.s")))
}

/// Writes `file`, which defines the symbol as these bytes and a NUL.
fn define(name: &str, value: &[u8], file: PathBuf) -> Result<PathBuf> {
    let symbol = format!("__pathprof_{name}");
    let bytes: String = value.iter().map(|byte| format!("{byte},")).collect();
    let text = format!(
        ".section .note.GNU-stack,\"\",%progbits\n.section .rodata.{symbol},\"a\"\n\
         .globl {symbol}\n.hidden {symbol}\n{symbol}: .byte {bytes}0\n"
    );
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
