//! Results kept under a hash of all that went into them, so that nothing unchanged is made twice.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::Result;
use fs_err as fs;
use xxhash_rust::xxh3::Xxh3;

#[derive(Clone, Default)]
pub struct Key(Xxh3);

impl Key {
    pub fn words(mut self, words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        for word in words {
            self.add(word.as_ref().as_encoded_bytes());
        }
        self
    }

    pub fn contents(mut self, files: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self> {
        for file in files {
            self.add(&fs::read(file.as_ref())?);
        }
        Ok(self)
    }

    fn add(&mut self, bytes: &[u8]) {
        self.0.update(&bytes.len().to_le_bytes());
        self.0.update(bytes);
    }

    /// The folder for this key, which `fill` writes unless an earlier run did.
    pub fn folder(&self, kind: &str, fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
        let parent = pathprof_workloads::cache_dir().join(kind);
        let folder = parent.join(format!("{:016x}", self.0.digest()));
        if !folder.is_dir() {
            fs::create_dir_all(&parent)?;
            let unfinished = tempfile::tempdir_in(&parent)?;
            fill(unfinished.path())?;
            // A concurrent run may have finished first, with the same result.
            if let Err(error) = fs::rename(unfinished.path(), &folder)
                && !folder.is_dir()
            {
                return Err(error.into());
            }
        }
        Ok(folder)
    }
}
