//! A new file that takes its name only once it is whole.

use std::fs::{File, Permissions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, Mode, OFlags};
use tempfile::TempPath;

const PREFIX: &str = ".pathprof-";
const PERMISSIONS: u32 = 0o666;

pub struct Draft {
    pub file: File,
    /// `None` where the file system can hold a file with no name, which a kill cannot leave behind.
    name: Option<TempPath>,
}

fn folder_of(path: &Path) -> io::Result<&Path> {
    path.parent().ok_or_else(|| io::Error::other("it names no file"))
}

fn link_to(file: &File) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}

impl Draft {
    pub fn beside(path: &Path) -> io::Result<Self> {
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
    pub fn rename(self, path: &Path) -> io::Result<()> {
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
