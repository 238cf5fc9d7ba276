//! Which functions and paths a command looks at.

use std::collections::HashMap;
use std::sync::Arc;

use pathprof_options::pattern::FunctionPattern;

use pathprof_profile::index::ModuleIndex;
use pathprof_profile::map::{Block, Location, LocationId, ModuleMap};
use pathprof_profile::names::demangle;
use pathprof_profile::program::{Function, Program};
use pathprof_profile::short_name::short_name;

/// Patterns for names, symbols or keys. With none, every function matches.
#[derive(Clone, Debug, Default)]
pub struct FunctionFilter {
    patterns: Vec<Pattern>,
}

#[derive(Clone, Debug)]
struct Pattern {
    text: String,
    /// `None` for text that is no glob, which can still be a function's exact name.
    glob: Option<FunctionPattern>,
}

impl Pattern {
    fn matches_symbol(&self, symbol: &[u8]) -> bool {
        self.glob.as_ref().is_some_and(|glob| glob.matches(symbol))
    }

    fn matches_function(&self, function: &Function) -> bool {
        self.text == function.name
            || self.text == function.key()
            || self.matches_symbol(short_name(&function.name).as_bytes())
            || self.matches_symbol(function.symbol())
    }
}

impl FunctionFilter {
    pub fn new(patterns: &[impl AsRef<str>]) -> Self {
        let pattern =
            |text: &str| Pattern { text: text.into(), glob: FunctionPattern::new(text).ok() };
        Self { patterns: patterns.iter().map(|text| pattern(text.as_ref())).collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }

    /// A C++ function matches with or without its parameters.
    pub fn matches(&self, function: &Function) -> bool {
        self.is_empty() || self.patterns.iter().any(|pattern| pattern.matches_function(function))
    }

    pub fn patterns(&self) -> impl Iterator<Item = &str> {
        self.patterns.iter().map(|pattern| pattern.text.as_str())
    }

    /// Drops the functions that do not match, and with them the calling contexts.
    pub fn retain(&self, program: &mut Program) {
        program.contexts = Default::default();
        program.functions.retain(|function| self.matches(function));
        program.skipped.retain(|skipped| {
            let symbol = skipped.symbol.as_bytes();
            self.is_empty() || self.patterns.iter().any(|p| p.matches_symbol(symbol))
        });
    }

    /// The patterns that match no function in any of the programs.
    pub fn unmatched(&self, programs: &[&Program]) -> impl Iterator<Item = &str> {
        let functions = || programs.iter().flat_map(|program| &program.functions);
        let is_unmatched =
            move |pattern: &&Pattern| !functions().any(|f| pattern.matches_function(f));
        self.patterns.iter().filter(is_unmatched).map(|pattern| pattern.text.as_str())
    }
}

/// Finds the code that was inlined from the functions that a filter names.
pub struct Selector<'a> {
    filter: &'a FunctionFilter,
    symbols: HashMap<Vec<u8>, bool>,
    /// Whether each part of each module has any such code.
    parts: HashMap<(*const ModuleIndex, usize), bool>,
}

impl<'a> Selector<'a> {
    pub fn new(filter: &'a FunctionFilter) -> Self {
        Self { filter, symbols: HashMap::new(), parts: HashMap::new() }
    }

    /// Whether a location is in such a function, or in anything that it inlined in turn.
    pub fn covers(&mut self, function: &Function, location: LocationId) -> bool {
        let module = &*function.module;
        module.inline_stack(location).any(|at| self.is_inlined_match(module, at))
    }

    /// For each block of a function, whether it has such code. It may be empty if none has.
    pub fn blocks(&mut self, function: &Function) -> Vec<bool> {
        // A look at each part, which is then dropped, spares keeping a huge program's maps decoded.
        let (part, _) = function.build.locate(function.index as u32);
        let key = (Arc::as_ptr(&function.build), part);
        if !self.parts.contains_key(&key) {
            let any =
                |map: &ModuleMap| map.locations.iter().any(|at| self.is_inlined_match(map, at));
            let has_any = function.build.peek(part, any).unwrap_or(false);
            self.parts.insert(key, has_any);
        }
        if !self.parts[&key] {
            return Vec::new();
        }
        let has_code = |block: &Block| block.locations.iter().any(|&at| self.covers(function, at));
        function.map().blocks.iter().map(has_code).collect()
    }

    fn is_inlined_match(&mut self, module: &ModuleMap, at: &Location) -> bool {
        let symbol = &module[module[at.scope].symbol];
        at.inlined_at.is_some()
            && self.symbols.get(symbol).copied().unwrap_or_else(|| {
                let name = short_name(&demangle(symbol));
                let matches =
                    |it: &Pattern| it.matches_symbol(symbol) || it.matches_symbol(name.as_bytes());
                *self
                    .symbols
                    .entry(symbol.into())
                    .or_insert(self.filter.patterns.iter().any(matches))
            })
    }
}

/// The path with this number in each matching function.
#[derive(Clone, Debug)]
pub struct PathId {
    pub function: FunctionFilter,
    pub number: u64,
}
