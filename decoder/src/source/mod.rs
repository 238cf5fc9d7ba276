//! Finds the source files that a profile names, and checks that they are the ones that were built.

mod lines;

use std::collections::HashMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use clap::builder::{OsStringValueParser, TypedValueParser};
use pathprof_profile::map::SourceFile;
use serde::Serialize;
use sha2::Digest;

use lines::Lines;
pub use lines::{Excerpt, ShownLine};
use pathprof_profile::text;

#[derive(Clone, Debug, Default, clap::Args)]
pub struct SourceArgs {
    /// Look for source files under DIR, if they have moved since the build (repeatable)
    #[arg(long, value_name = "DIR")]
    source_root: Vec<PathBuf>,
    /// Read the source files that were built under OLD from NEW (repeatable)
    #[arg(long, value_name = "OLD=NEW", value_parser = OsStringValueParser::new().try_map(Remap::parse))]
    remap: Vec<Remap>,
}

#[derive(Clone, Debug)]
struct Remap {
    old: PathBuf,
    new: PathBuf,
}

impl Remap {
    fn parse(argument: std::ffi::OsString) -> Result<Self, &'static str> {
        let bytes = argument.as_bytes();
        let equals = bytes.iter().position(|&byte| byte == b'=');
        let equals = equals.ok_or("expected OLD=NEW, such as /build/src=/home/me/src")?;
        Ok(Self { old: path(&bytes[..equals]).into(), new: path(&bytes[equals + 1..]).into() })
    }
}

/// How far a file on disk can be trusted to be the one that was compiled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    Unchanged,
    /// The compiler recorded no checksum.
    Unchecked,
    Changed,
    Missing,
}

impl State {
    /// What must be said beside the file's lines.
    pub fn warning(self) -> Option<&'static str> {
        match self {
            Self::Unchanged | Self::Unchecked => None,
            Self::Changed => Some("changed since the build, so these lines may be wrong"),
            Self::Missing => Some("source not found"),
        }
    }
}

pub struct Source {
    /// Where it was read, or where it was built if it is missing.
    pub path: PathBuf,
    pub state: State,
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

    /// A line as it is displayed, with the position in it of each of `columns`.
    pub fn show(&self, line: u32, columns: &[u32]) -> ShownLine {
        let indices: Vec<_> = columns.iter().map(|&column| self.byte_index(line, column)).collect();
        ShownLine::new(self.bytes(line).unwrap_or_default(), &indices)
    }
}

/// Where a file was built, and its checksum then.
type Version = (PathBuf, Option<String>);

/// Reads each file once, when it is first asked for.
#[derive(Default)]
pub struct Sources {
    args: SourceArgs,
    read: Mutex<HashMap<Version, Arc<Source>>>,
}

impl Sources {
    pub fn new(args: &SourceArgs) -> Self {
        Self { args: args.clone(), read: Mutex::default() }
    }

    pub fn get(&self, file: &SourceFile) -> Arc<Source> {
        let mut read = self.read();
        let source = read.entry((built_path(file), file.checksum.clone()));
        Arc::clone(source.or_insert_with(|| Arc::new(self.find(file))))
    }

    /// The name and state of every file that was asked for, sorted.
    pub fn consulted(&self) -> Vec<(String, State)> {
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
        let remapped = self.args.remap.iter().filter_map(|remap| {
            Some(remap.new.join(built.strip_prefix(&remap.old).ok()?).components().collect())
        });
        let rooted = self.args.source_root.iter().flat_map(|root| under(root, &built));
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
                State::Unchanged => return source(),
                _ if is_guess => {}
                State::Unchecked => return source(),
                _ => changed = changed.or_else(|| Some(source())),
            }
        }
        changed.unwrap_or(Source { path: built, state: State::Missing, lines: Lines::default() })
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

fn check(bytes: &[u8], checksum: Option<&str>) -> State {
    let digest = match checksum.map(str::len) {
        Some(32) => format!("{:x}", md5::Md5::digest(bytes)),
        Some(40) => format!("{:x}", sha1::Sha1::digest(bytes)),
        Some(64) => format!("{:x}", sha2::Sha256::digest(bytes)),
        _ => return State::Unchecked,
    };
    if checksum == Some(&digest) { State::Unchanged } else { State::Changed }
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
            assert_eq!(check(b"abc", Some(checksum)), State::Unchanged);
            assert_eq!(check(b"abd", Some(checksum)), State::Changed);
        }
        assert_eq!(check(b"abc", None), State::Unchecked);
    }

    #[test]
    fn the_checksum_chooses_among_files_of_one_name() {
        let root = tempfile::tempdir().unwrap();
        std::fs::create_dir(root.path().join("a")).unwrap();
        std::fs::write(root.path().join("a/util.c"), "other").unwrap();
        std::fs::write(root.path().join("util.c"), "abc").unwrap();
        let sources =
            Sources::new(&SourceArgs { source_root: vec![root.path().into()], remap: Vec::new() });
        let found = |checksum: &str| {
            let (directory, name) = (b"/gone/a".to_vec(), b"util.c".to_vec());
            let source =
                sources.get(&SourceFile { directory, name, checksum: Some(checksum.into()) });
            (source.path.strip_prefix(root.path()).unwrap().to_owned(), source.state)
        };
        assert_eq!(found(MD5), ("util.c".into(), State::Unchanged));
        assert_eq!(found(&"0".repeat(32)), ("a/util.c".into(), State::Changed));
    }
}
