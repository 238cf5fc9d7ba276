//! Finds the source files that a profile names, and checks that they are the ones that were built.

mod lines;

use std::collections::HashMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use pathprof_profile::map::SourceFile;
use pathprof_profile::text;
use sha2::Digest;

use lines::Lines;

/// Where to look for source files that have moved since the build.
#[derive(Clone, Debug, Default)]
pub struct SearchPaths {
    pub roots: Vec<PathBuf>,
    /// Each is a folder of the build, and where its files are now.
    pub remaps: Vec<(PathBuf, PathBuf)>,
}

/// How far a file on disk can be trusted to be the one that was compiled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SourceState {
    Unchanged,
    /// The compiler recorded no checksum.
    Unchecked,
    Changed,
    Missing,
}

impl SourceState {
    /// Whether the file's lines can be quoted without a warning.
    pub fn is_reliable(self) -> bool {
        matches!(self, Self::Unchanged | Self::Unchecked)
    }
}

pub struct Source {
    /// Where it was read, or where it was built if it is missing.
    pub path: PathBuf,
    pub state: SourceState,
    lines: Lines,
}

impl Source {
    /// The bytes of a line, counted from 1, without its ending.
    pub fn bytes(&self, line: u32) -> Option<&[u8]> {
        self.lines.get(line)
    }

    /// The index in [`Self::bytes`] of a column as the compiler counts it.
    pub fn byte_index(&self, line: u32, column: u32) -> Option<usize> {
        self.lines.byte_index(line, column)
    }
}

/// Where a file was built, and its checksum then.
type Version = (PathBuf, Option<String>);

/// Reads each file once, when it is first asked for.
#[derive(Default)]
pub struct Sources {
    search: SearchPaths,
    read: Mutex<HashMap<Version, Arc<Source>>>,
}

impl Sources {
    pub fn new(search: SearchPaths) -> Self {
        Self { search, read: Mutex::default() }
    }

    pub fn get(&self, file: &SourceFile) -> Arc<Source> {
        let mut read = self.read();
        let source = read.entry((built_path(file), file.checksum.clone()));
        Arc::clone(source.or_insert_with(|| Arc::new(self.find(file))))
    }

    /// The name and state of every file that was asked for, sorted.
    pub fn consulted(&self) -> Vec<(String, SourceState)> {
        let read = self.read();
        let named = |source: &Arc<Source>| {
            (text::from_bytes(source.path.as_os_str().as_bytes()).into_owned(), source.state)
        };
        let mut files: Vec<_> = read.values().map(named).collect();
        files.sort();
        files.dedup();
        files
    }

    /// Where the options say that a file is now, or else where it was built.
    pub fn locate(&self, file: &SourceFile) -> PathBuf {
        let path = &self.get(file).path;
        std::path::absolute(path).unwrap_or_else(|_| path.clone())
    }

    fn read(&self) -> MutexGuard<'_, HashMap<Version, Arc<Source>>> {
        self.read.lock().expect("finding a file does not panic")
    }

    /// The first candidate with the right checksum, or else the first that exists.
    fn find(&self, file: &SourceFile) -> Source {
        let built = built_path(file);
        let remapped = self.search.remaps.iter().filter_map(|(old, new)| {
            Some(new.join(built.strip_prefix(old).ok()?).components().collect())
        });
        let rooted = self.search.roots.iter().flat_map(|root| under(root, &built));
        let asked = remapped.chain(rooted).chain([built.clone()]).map(|path| (path, false));
        // A project that moved is usually read from inside, but only a checksum can prove that.
        let guessed = under(Path::new(""), &built).map(|path| (path, true));

        let mut changed = None;
        for (path, is_guess) in asked.chain(guessed) {
            // Opening a FIFO or a terminal, such as /dev/stdin, would hang.
            let Some(bytes) = path.is_file().then(|| std::fs::read(&path).ok()).flatten() else {
                continue;
            };
            let state = check(&bytes, file.checksum.as_deref());
            let source = || Source { lines: Lines::new(bytes, &built), path, state };
            match state {
                SourceState::Unchanged => return source(),
                _ if is_guess => {}
                SourceState::Unchecked => return source(),
                _ => changed = changed.or_else(|| Some(source())),
            }
        }
        changed.unwrap_or(Source {
            path: built,
            state: SourceState::Missing,
            lines: Lines::default(),
        })
    }
}

/// Where the compiler read a file.
pub fn built_path(file: &SourceFile) -> PathBuf {
    path(&file.directory).join(path(&file.name)).components().collect()
}

fn path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

/// `root` joined to each ending of `built`, longest first.
fn under<'a>(root: &'a Path, built: &'a Path) -> impl Iterator<Item = PathBuf> + 'a {
    let parts: Vec<_> = built.components().filter(|part| *part != Component::RootDir).collect();
    (0..parts.len()).map(move |first| root.join(parts[first..].iter().collect::<PathBuf>()))
}

fn check(bytes: &[u8], checksum: Option<&str>) -> SourceState {
    let digest = match checksum.map(str::len) {
        Some(32) => format!("{:x}", md5::Md5::digest(bytes)),
        Some(40) => format!("{:x}", sha1::Sha1::digest(bytes)),
        Some(64) => format!("{:x}", sha2::Sha256::digest(bytes)),
        _ => return SourceState::Unchecked,
    };
    if checksum == Some(&digest) { SourceState::Unchanged } else { SourceState::Changed }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MD5: &str = "900150983cd24fb0d6963f7d28e17f72";
    const SHA1: &str = "a9993e364706816aba3e25717850c26c9cd0d89d";
    const SHA256: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

    #[test]
    fn each_kind_of_checksum_notices_an_edit() {
        for checksum in [MD5, SHA1, SHA256] {
            assert_eq!(check(b"abc", Some(checksum)), SourceState::Unchanged);
            assert_eq!(check(b"abd", Some(checksum)), SourceState::Changed);
        }
        assert_eq!(check(b"abc", None), SourceState::Unchecked);
    }

    #[test]
    fn the_checksum_chooses_among_files_of_one_name() {
        let root = tempfile::tempdir().unwrap();
        std::fs::create_dir(root.path().join("a")).unwrap();
        std::fs::write(root.path().join("a/util.c"), "other").unwrap();
        std::fs::write(root.path().join("util.c"), "abc").unwrap();
        let sources =
            Sources::new(SearchPaths { roots: vec![root.path().into()], remaps: Vec::new() });
        let found = |checksum: &str| {
            let (directory, name) = (b"/gone/a".to_vec(), b"util.c".to_vec());
            let source =
                sources.get(&SourceFile { directory, name, checksum: Some(checksum.into()) });
            (source.path.strip_prefix(root.path()).unwrap().to_owned(), source.state)
        };
        assert_eq!(found(MD5), ("util.c".into(), SourceState::Unchanged));
        assert_eq!(found(&"0".repeat(32)), ("a/util.c".into(), SourceState::Changed));
    }
}
