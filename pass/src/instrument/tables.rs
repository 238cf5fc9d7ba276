//! The names, files, scopes and locations that a module's path maps share.

use std::collections::HashMap;
use std::hash::Hash;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use pathprof_format::{digest, hash};
use pathprof_profile::map::{
    Bytes, FileId, Location, LocationId, NameId, Scope, ScopeId, SourceFile,
};
use rustc_hash::FxHashMap;

use crate::llvm::{DebugLocation, DebugScope};

/// Each distinct item once. An item's digest is the same in every module, unlike its index.
pub struct Table<T> {
    pub items: Vec<T>,
    digests: Vec<u64>,
    indices: FxHashMap<T, u32>,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { items: Vec::new(), digests: Vec::new(), indices: FxHashMap::default() }
    }
}

impl<T: Clone + Eq + Hash> Table<T> {
    fn index(&mut self, item: T, digest: impl FnOnce() -> u64) -> u32 {
        *self.indices.entry(item).or_insert_with_key(|item| {
            self.items.push(item.clone());
            self.digests.push(digest());
            self.items.len() as u32 - 1
        })
    }

    fn digest(&self, index: u32) -> u64 {
        self.digests[index as usize]
    }
}

#[derive(Default)]
pub struct Tables {
    pub names: Table<Bytes>,
    pub files: Table<SourceFile>,
    pub scopes: Table<Scope>,
    pub locations: Table<Location>,
    /// By the number that a pseudo-probe names its function with.
    pub probe_checksums: HashMap<u64, u64>,
    known_scopes: FxHashMap<DebugScope, ScopeId>,
    known_locations: FxHashMap<DebugLocation, LocationId>,
}

impl Tables {
    pub fn new(probe_checksums: HashMap<u64, u64>) -> Self {
        Self { probe_checksums, ..Self::default() }
    }

    pub fn name(&mut self, name: &[u8]) -> NameId {
        NameId(self.names.index(name.to_vec(), || hash(name)))
    }

    pub fn scope(&mut self, scope: DebugScope) -> ScopeId {
        if let Some(&id) = self.known_scopes.get(&scope) {
            return id;
        }
        let facts = scope.facts();
        let checksum = String::from_utf8_lossy(facts.checksum.get()).to_ascii_lowercase();
        let file = SourceFile {
            directory: facts.directory.get().to_vec(),
            name: facts.file.get().to_vec(),
            checksum: Some(checksum).filter(|digits| !digits.is_empty()),
        };
        let whole_path = || hash(path_of(scope).as_os_str().as_bytes());
        let file = FileId(self.files.index(file, whole_path));
        let (symbol, function_line) = (self.name(facts.symbol.get()), facts.function_line);
        let parts = (self.names.digest(symbol.0), self.files.digest(file.0), function_line);
        let item = Scope { symbol, file, function_line };
        let id = ScopeId(self.scopes.index(item, || digest(&parts)));
        self.known_scopes.insert(scope, id);
        id
    }

    pub fn location(&mut self, innermost: DebugLocation) -> LocationId {
        let unknown: Vec<_> = innermost
            .inline_stack()
            .take_while(|at| !self.known_locations.contains_key(at))
            .collect();
        for at in unknown.into_iter().rev() {
            let inlined_at = at.inlined_at().map(|call| self.known_locations[&call]);
            let (scope, line, column) = (self.scope(at.scope()), at.line(), at.column());
            let item =
                Location { scope, line, column, discriminator: at.discriminator(), inlined_at };
            let call = inlined_at.map(|call| self.location_digest(call));
            let parts = (self.scopes.digest(scope.0), line, column, item.discriminator, call);
            let id = LocationId(self.locations.index(item, || digest(&parts)));
            self.known_locations.insert(at, id);
        }
        self.known_locations[&innermost]
    }

    pub fn location_digest(&self, id: LocationId) -> u64 {
        self.locations.digest(id.0)
    }
}

pub fn path_of(scope: DebugScope) -> PathBuf {
    let facts = scope.facts();
    full_path(facts.directory.get(), facts.file.get())
}

/// A file's path with `.` and `..` worked out, so that every way to include a header agrees.
pub fn full_path(directory: &[u8], name: &[u8]) -> PathBuf {
    let path = |bytes| Path::new(std::ffi::OsStr::from_bytes(bytes));
    let mut full = PathBuf::new();
    for component in path(directory).join(path(name)).components() {
        if component != Component::ParentDir || !full.pop() {
            full.push(component);
        }
    }
    full
}
