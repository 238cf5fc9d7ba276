//! Gives each source file one identity, however the compiler reached it.
//!
//! A file that is found is known by its real path, without `..` or symbolic links. The compiler's
//! checksum tells apart the files that only share a name, as under a prefix map.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use pathprof_profile::map::{Bytes, ScopeId, SourceFile};
use pathprof_profile::program::Function;

use super::FileCoverage;
use crate::route::is_standard_library;
use crate::source::{Source, SourceState, Sources, built_path};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    Missing,
    /// It was found in another folder, and has no checksum to prove that it is the same file.
    Guessed,
    Changed,
    /// Files with different contents have this name, and none was found. They are kept apart.
    Namesakes,
    /// Some code was built from other contents than the file has now, and is left out.
    OtherVersion,
}

/// A path, and unless the file there is the one that was compiled, its checksum.
pub(super) type Identity = (PathBuf, Option<Bytes>);

pub(super) struct Files<'a> {
    sources: &'a Sources,
    wanted: &'a dyn Fn(&Path) -> bool,
    files: BTreeMap<Identity, FileCoverage>,
    /// By the file as a map names it, and the folder where the compiler ran.
    known: HashMap<(SourceFile, Bytes), Option<Identity>>,
    pub doubts: BTreeMap<Doubt, Vec<PathBuf>>,
}

impl<'a> Files<'a> {
    pub fn new(sources: &'a Sources, wanted: &'a dyn Fn(&Path) -> bool) -> Self {
        Self {
            sources,
            wanted,
            files: BTreeMap::new(),
            known: HashMap::new(),
            doubts: BTreeMap::new(),
        }
    }

    pub fn all(&self) -> impl Iterator<Item = &FileCoverage> {
        self.files.values()
    }

    /// The file that a scope's code is in, if that file counts.
    pub fn of(&mut self, function: &Function, scope: ScopeId) -> Option<&mut FileCoverage> {
        let key = (
            function.module[function.module[scope].file].clone(),
            function.build.directory.clone(),
        );
        if !self.known.contains_key(&key) {
            let identity = self.add(&key.0, &key.1);
            self.known.insert(key.clone(), identity);
        }
        self.files.get_mut(self.known[&key].as_ref()?)
    }

    /// [`Self::of`] for a function that may be another profile's.
    pub fn find(&self, function: &Function, scope: ScopeId) -> Option<&FileCoverage> {
        let file = &function.module[function.module[scope].file];
        match self.known.get(&(file.clone(), function.build.directory.clone())) {
            Some(known) => self.files.get(known.as_ref()?),
            None => self.files.get(&identify(self.sources, file, &function.build.directory).0),
        }
    }

    /// Whether a file counts, even if this profile has none of its code.
    pub fn is_wanted(&self, file: &SourceFile, folder: &[u8]) -> bool {
        !is_library(file) && (self.wanted)(&identify(self.sources, file, folder).0.0)
    }

    fn add(&mut self, file: &SourceFile, folder: &[u8]) -> Option<Identity> {
        if !self.is_wanted(file, folder) {
            return None;
        }
        let (identity, source, doubt) = identify(self.sources, file, folder);
        let path = identity.0.clone();
        doubt
            .into_iter()
            .for_each(|doubt| self.doubts.entry(doubt).or_default().push(path.clone()));
        let (functions, lines, decisions) = Default::default();
        self.files.entry(identity.clone()).or_insert(FileCoverage {
            path,
            source,
            functions,
            lines,
            decisions,
        });
        Some(identity)
    }

    /// Decides what to do with the files that share a path, once all are known.
    pub fn settle(&mut self) {
        self.files.retain(|_, file| !file.lines.is_empty());
        let identities = Vec::from_iter(self.files.keys().cloned());
        for versions in identities.chunk_by(|a, b| a.0 == b.0).filter(|it| it.len() > 1) {
            let (path, is_current) = (&versions[0].0, versions[0].1.is_none());
            if is_current {
                versions[1..].iter().for_each(|other| drop(self.files.remove(other)));
            }
            self.doubts.values_mut().for_each(|paths| paths.retain(|it| it != path));
            let doubt = if is_current { Doubt::OtherVersion } else { Doubt::Namesakes };
            self.doubts.entry(doubt).or_default().push(path.clone());
        }
        for paths in self.doubts.values_mut() {
            paths.retain(|path| identities.binary_search_by(|it| it.0.cmp(path)).is_ok());
            paths.sort();
            paths.dedup();
        }
        self.doubts.retain(|_, paths| !paths.is_empty());
    }
}

/// `folder` is where the compiler ran.
fn identify(
    sources: &Sources,
    file: &SourceFile,
    folder: &[u8],
) -> (Identity, Arc<Source>, Option<Doubt>) {
    let mut source = sources.get(file);
    let mut doubt = None;
    // A `#line` names a file as its generator saw it, which often ran further up.
    if source.state == SourceState::Missing {
        let folders =
            Path::new(OsStr::from_bytes(folder)).ancestors().filter(|it| it.is_absolute());
        let mut candidates = folders.map(|folder| {
            sources.get(&SourceFile {
                directory: folder.as_os_str().as_bytes().to_vec(),
                ..file.clone()
            })
        });
        if let Some(found) = candidates.find(|it| it.state.is_reliable()) {
            doubt = (found.state == SourceState::Unchecked).then_some(Doubt::Guessed);
            source = found;
        }
    }
    let path = std::fs::canonicalize(&source.path).unwrap_or_else(|_| without_dots(&source.path));
    let version = match (&file.checksum, source.state) {
        (_, SourceState::Unchanged | SourceState::Unchecked) => None,
        (Some(checksum), _) => Some(checksum.as_bytes().to_vec()),
        (None, _) => Some(Vec::new()),
    };
    let doubt = match source.state {
        SourceState::Missing => Some(Doubt::Missing),
        SourceState::Changed => Some(Doubt::Changed),
        _ => doubt,
    };
    ((path, version), source, doubt)
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in std::path::absolute(path).as_deref().unwrap_or(path).components() {
        if part != Component::ParentDir || !plain.pop() {
            plain.push(part);
        }
    }
    plain
}

/// Whether a file belongs to the system, the compiler or a package that Cargo fetched.
fn is_library(file: &SourceFile) -> bool {
    let path = without_dots(&built_path(file));
    let text = path.to_string_lossy();
    is_standard_library(file)
        || ["/usr/local/include", "/usr/lib"].iter().any(|it| path.starts_with(it))
        || ["/usr/include/", "/lib/clang/", "/registry/src/", "/git/checkouts/"]
            .iter()
            .any(|it| text.contains(it))
}
