//! Source positions with their inline stacks, less the standard library's frames.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use pathprof_profile::map::{Bytes, FileId, LocationId, ModuleMap, ScopeId, SourceFile};

use crate::source;
use pathprof_profile::program::Function;
use pathprof_profile::short_name::short_name;
use pathprof_profile::{names, text};

/// What to do with code that was inlined from the C++ or Rust standard library.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Library {
    /// It counts as part of the line that called it.
    #[default]
    Folded,
    Shown,
}

/// The source function that some code came from.
#[derive(Debug)]
pub struct Origin {
    pub scope: ScopeId,
    pub symbol: Bytes,
    pub file_id: FileId,
    pub file: SourceFile,
    pub function_line: u32,
    /// Whether it is in the C++ or Rust standard library.
    pub is_library: bool,
    name: OnceLock<String>,
}

impl Origin {
    /// Demangled and shortened, when first asked for: most origins are never shown.
    pub fn name(&self) -> &str {
        self.name.get_or_init(|| short_name(&names::demangle(&self.symbol)))
    }

    /// The file as the compiler named it.
    pub fn file_name(&self) -> String {
        text::from_bytes(&self.file.name).into_owned()
    }

    /// The file's name without its folders.
    pub fn base_name(&self) -> String {
        let name = self.file.name.rsplit(|&byte| byte == b'/').next();
        text::from_bytes(name.unwrap_or_default()).into_owned()
    }
}

impl PartialEq for Origin {
    fn eq(&self, other: &Self) -> bool {
        self.scope == other.scope
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct InlineFrame {
    pub origin: Arc<Origin>,
    /// 0 for a call that the compiler gave no line.
    pub line: u32,
    /// In bytes from 1, or 0 if unknown.
    pub column: u32,
}

impl InlineFrame {
    pub fn is_on_line_of(&self, other: &Self) -> bool {
        self.origin == other.origin && self.line == other.line
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Place {
    /// The profiled function, then each inlined call, inwards. Empty without debug info, and
    /// in the folded code of a library function.
    pub frames: Vec<InlineFrame>,
    /// The library function that the last frame calls here, if the place is inside it.
    pub library: Option<Arc<Origin>>,
}

impl Place {
    pub fn innermost(&self) -> Option<&InlineFrame> {
        self.frames.last()
    }

    /// This place's frame in the innermost call that also holds `other`, and that frame's depth.
    pub fn seen_from(&self, other: &Self) -> Option<(usize, &InlineFrame)> {
        let same_call = |pair: &(&[InlineFrame], &[InlineFrame])| {
            pair.0[0] == pair.1[0] && pair.0[1].origin.symbol == pair.1[1].origin.symbol
        };
        let depth =
            self.frames.windows(2).zip(other.frames.windows(2)).take_while(same_call).count();
        Some((depth, self.frames.get(depth)?))
    }
}

/// Turns a module's locations into places.
pub struct Places<'a> {
    module: &'a ModuleMap,
    library: Library,
    /// Whether the profiled function is folded too, as a library function around the user's code.
    pub folds_outermost: bool,
    origins: RefCell<BTreeMap<ScopeId, Arc<Origin>>>,
}

impl<'a> Places<'a> {
    pub fn new(module: &'a ModuleMap, library: Library) -> Self {
        Self { module, library, folds_outermost: false, origins: RefCell::default() }
    }

    /// If the function is the library's but has the user's code inlined, only that code has frames.
    pub fn of(function: &'a Function, library: Library) -> Self {
        let mut places = Self::new(&function.module, library);
        let is_library = |scope| places.origin(scope).is_library;
        let locations = function.map().blocks.iter().flat_map(|block| &block.locations);
        let mut frames = locations.flat_map(|&at| function.module.inline_stack(at));
        places.folds_outermost = library == Library::Folded
            && function.map().scope.is_some_and(is_library)
            && frames.any(|at| !is_library(at.scope));
        places
    }

    pub fn origin(&self, id: ScopeId) -> Arc<Origin> {
        let scope = &self.module[id];
        let file = &self.module[scope.file];
        let mut origins = self.origins.borrow_mut();
        Arc::clone(origins.entry(id).or_insert_with(|| {
            Arc::new(Origin {
                scope: id,
                symbol: self.module[scope.symbol].to_vec(),
                file_id: scope.file,
                file: file.clone(),
                function_line: scope.function_line,
                is_library: is_standard_library(file),
                name: OnceLock::new(),
            })
        }))
    }

    pub fn get(&self, location: LocationId) -> Place {
        let stack: Vec<_> = self.module.inline_stack(location).collect();
        let mut place = Place::default();
        for at in stack.into_iter().rev() {
            let origin = self.origin(at.scope);
            // A user's closure inside the library's loop is still the user's code.
            let can_fold = self.folds_outermost || !place.frames.is_empty();
            if origin.is_library && self.library == Library::Folded && can_fold {
                place.library.get_or_insert(origin);
            } else {
                place.library = None;
                place.frames.push(InlineFrame { origin, line: at.line, column: at.column });
            }
        }
        place
    }
}

pub fn is_standard_library(file: &SourceFile) -> bool {
    let path = source::built_path(file);
    let path = path.to_string_lossy();
    ["/rustc/", "/rust/deps/"].iter().any(|start| path.starts_with(start))
        || ["/c++/", "/rustlib/src/rust/library/"].iter().any(|part| {
            path.split_once(part).is_some_and(|(before, _)| {
                before.ends_with("/include") || before.ends_with("-gnu") || before.ends_with("/lib")
            })
        })
}
