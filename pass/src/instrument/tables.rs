//! The names, files, scopes and locations that a module's path maps share.

use std::collections::HashMap;
use std::hash::Hash;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use indexmap::IndexMap;
use pathprof_format::{digest, hash};
use pathprof_profile::map::{
    Bytes, FileId, Location, LocationId, NameId, Scope, ScopeId, SourceFile,
};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::llvm::{DebugLocation, DebugScope};

/// Each distinct item once, with a digest that is the same in every module, unlike its index.
pub type Table<T> = IndexMap<T, u64, FxBuildHasher>;

fn intern<T: Eq + Hash>(table: &mut Table<T>, item: T, digest: impl FnOnce() -> u64) -> u32 {
    let entry = table.entry(item);
    let index = entry.index();
    entry.or_insert_with(digest);
    index as u32
}

pub struct Tables<'a> {
    pub names: Table<Bytes>,
    pub files: Table<SourceFile>,
    pub scopes: Table<Scope>,
    pub locations: Table<Location>,
    /// By the number that a pseudo-probe names its function with.
    pub probe_checksums: &'a HashMap<u64, u64>,
    known_scopes: FxHashMap<DebugScope, ScopeId>,
    known_locations: FxHashMap<DebugLocation, LocationId>,
}

impl<'a> Tables<'a> {
    pub fn new(probe_checksums: &'a HashMap<u64, u64>) -> Self {
        let (names, files, scopes, locations, known_scopes, known_locations) = Default::default();
        Self { names, files, scopes, locations, probe_checksums, known_scopes, known_locations }
    }

    pub fn name(&mut self, name: &[u8]) -> NameId {
        NameId(intern(&mut self.names, name.to_vec(), || hash(name)))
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
        let file = FileId(intern(&mut self.files, file, whole_path));
        let (symbol, function_line) = (self.name(facts.symbol.get()), facts.function_line);
        let parts = (self.names[symbol.0 as usize], self.files[file.0 as usize], function_line);
        let item = Scope { symbol, file, function_line };
        let id = ScopeId(intern(&mut self.scopes, item, || digest(&parts)));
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
            let parts = (self.scopes[scope.0 as usize], line, column, item.discriminator, call);
            let id = LocationId(intern(&mut self.locations, item, || digest(&parts)));
            self.known_locations.insert(at, id);
        }
        self.known_locations[&innermost]
    }

    pub fn location_digest(&self, id: LocationId) -> u64 {
        self.locations[id.0 as usize]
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
