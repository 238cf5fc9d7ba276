//! A new file that takes its name only once it is whole.

use std::fs::{File, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rustix::fs::{AtFlags, CWD, Mode, OFlags};
use tempfile::TempPath;

const PREFIX: &str = ".pathprof-";
const PERMISSIONS: u32 = 0o666;

/// It borrows nothing, which adapters such as `anstream`'s require.
pub type Writer = dyn Write;

/// Replaces the file at `path` by rename once `write` has succeeded, so a failure leaves the old
/// one whole and a running program that has it mapped is not harmed.
pub fn replace<T>(path: &Path, write: impl FnOnce(&mut Writer) -> Result<T>) -> Result<T> {
    let replace = || {
        let old = std::fs::metadata(path).ok();
        // Renaming onto /dev/null or a FIFO would destroy it.
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            return buffered(File::options().write(true).open(path)?, write);
        }
        // Through a symbolic link, replace the file that it names.
        let path = std::fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let new = AtomicFile::beside(&path)?;
        if let Some(old) = old {
            new.file.set_permissions(old.permissions())?;
        }
        let value = buffered(new.file.try_clone()?, write)?;
        new.rename(&path)?;
        Ok(value)
    };
    replace().with_context(|| format!("cannot write {}", path.display()))
}

/// Makes `link` a symbolic link to `target`, replacing whatever is there in one step.
pub fn symlink(target: &Path, link: &Path) -> Result<()> {
    let make = |name: &Path| fs_err::os::unix::fs::symlink(target, name);
    tempfile::Builder::new().prefix(PREFIX).make_in(folder_of(link)?, make)?.persist(link)?;
    Ok(())
}

/// Gives `write` a buffer in front of `out`, and flushes it.
pub fn buffered<T>(
    out: impl Write + 'static,
    write: impl FnOnce(&mut Writer) -> Result<T>,
) -> Result<T> {
    let mut out = BufWriter::with_capacity(1 << 16, out);
    let value = write(&mut out)?;
    out.flush()?;
    Ok(value)
}

struct AtomicFile {
    file: File,
    /// `None` where the file system can hold a file with no name, which a kill cannot leave behind.
    name: Option<TempPath>,
}

fn folder_of(path: &Path) -> io::Result<&Path> {
    path.parent().ok_or_else(|| io::Error::other("it names no file"))
}

fn link_to(file: &File) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}

impl AtomicFile {
    fn beside(path: &Path) -> io::Result<Self> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let unnamed = rustix::fs::open(folder_of(path)?, flags, Mode::from(PERMISSIONS));
        if let Some(file) = unnamed.ok().map(File::from).filter(|file| link_to(file).exists()) {
            return Ok(Self { file, name: None });
        }
        let (file, name) = tempfile::Builder::new()
            .prefix(PREFIX)
            .permissions(Permissions::from_mode(PERMISSIONS))
            .tempfile_in(folder_of(path)?)
            .map_err(|error| io::Error::from(error.kind()))?
            .into_parts();
        Ok(Self { file, name: Some(name) })
    }

    /// Replaces whatever is at `path` in one step.
    fn rename(self, path: &Path) -> io::Result<()> {
        let link = |name: &Path| {
            Ok(rustix::fs::linkat(CWD, link_to(&self.file), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
        };
        let name = match self.name {
            Some(name) => name,
            None => tempfile::Builder::new()
                .prefix(PREFIX)
                .make_in(folder_of(path)?, link)?
                .into_temp_path(),
        };
        name.persist(path).map_err(|failure| failure.error)
    }
}
