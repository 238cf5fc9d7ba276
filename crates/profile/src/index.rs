//! A module's maps as a reader holds them: an index of every function, and parts that describe
//! their blocks. A part is decoded when it is first needed, so a huge program need not fit in memory.

use std::ops::{Deref, Range};
use std::sync::{Arc, OnceLock};

use crate::map::{At, Bytes, Counters, FunctionMap, Mode, ModuleMap};

/// The fields that it shares with [`ModuleMap`] mean the same.
#[derive(Debug)]
pub struct ModuleIndex {
    pub name: Bytes,
    pub directory: Bytes,
    pub at: At,
    pub mode: Mode,
    pub has_debug_info: bool,
    pub keeps_unused: bool,
    pub debug_info_for_profiling: bool,
    pub is_for_pgo: bool,
    pub slab_words: u64,
    pub functions: Vec<FunctionEntry>,
    /// Each function that could not be instrumented: its symbol, and the reason.
    pub skipped: Vec<(Bytes, String)>,
    /// In order, covering `functions`.
    pub parts: Vec<Part>,
    /// The maps as a file holds them, which only `decode_part` understands. It is empty if the
    /// index was made from a whole map.
    pub stored: Box<[u8]>,
    /// Decodes and checks a part, or says what is wrong with it.
    pub decode_part: fn(&Self, &Part) -> Result<ModuleMap, String>,
}

/// The fields that it shares with [`FunctionMap`] mean the same.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FunctionEntry {
    pub key: u64,
    pub symbol: Box<[u8]>,
    pub is_local: bool,
    pub possible_paths: u64,
    pub counters: Counters,
}

#[derive(Debug)]
pub struct Part {
    pub functions: Range<u32>,
    /// Where it is in [`ModuleIndex::stored`].
    pub stored: Range<usize>,
    decoded: OnceLock<Box<ModuleMap>>,
}

impl Part {
    pub fn new(functions: Range<u32>, stored: Range<usize>) -> Self {
        Self { functions, stored, decoded: OnceLock::new() }
    }
}

impl From<ModuleMap> for ModuleIndex {
    fn from(map: ModuleMap) -> Self {
        let entry = |function: &FunctionMap| FunctionEntry {
            key: function.key,
            symbol: map[function.symbol].into(),
            is_local: function.is_local,
            possible_paths: function.numbering.possible_paths(),
            counters: function.counters.clone(),
        };
        let skipped = map.skipped.iter().map(|it| (map[it.symbol].to_vec(), it.reason.clone()));
        Self {
            name: map.name.clone(),
            directory: map.directory.clone(),
            at: map.at,
            mode: map.mode,
            has_debug_info: map.has_debug_info,
            keeps_unused: map.keeps_unused,
            debug_info_for_profiling: map.debug_info_for_profiling,
            is_for_pgo: map.is_for_pgo,
            slab_words: map.slab_words,
            functions: map.functions.iter().map(entry).collect(),
            skipped: skipped.collect(),
            parts: vec![Part {
                functions: 0..map.functions.len() as u32,
                stored: 0..0,
                decoded: Box::new(map).into(),
            }],
            stored: Box::default(),
            decode_part: |_, _| unreachable!("its one part is decoded"),
        }
    }
}

/// The same module, however it is stored.
impl PartialEq for ModuleIndex {
    fn eq(&self, other: &Self) -> bool {
        (&self.name, &self.directory, &self.functions)
            == (&other.name, &other.directory, &other.functions)
    }
}

impl Eq for ModuleIndex {}

impl ModuleIndex {
    /// The part that holds a function, and the function's place in it.
    pub fn locate(&self, function: u32) -> (usize, u32) {
        let part = self.parts.partition_point(|part| part.functions.end <= function);
        (part, function - self.parts[part].functions.start)
    }

    /// Decodes a part if need be, and keeps it.
    pub fn open(&self, part: usize) -> Result<&ModuleMap, String> {
        let part = &self.parts[part];
        if let Some(map) = part.decoded.get() {
            return Ok(map);
        }
        let map = (self.decode_part)(self, part)?;
        Ok(part.decoded.get_or_init(|| Box::new(map)))
    }

    /// Looks at a part without keeping it.
    pub fn peek<T>(&self, part: usize, look: impl FnOnce(&ModuleMap) -> T) -> Result<T, String> {
        match self.parts[part].decoded.get() {
            Some(map) => Ok(look(map)),
            None => Ok(look(&(self.decode_part)(self, &self.parts[part])?)),
        }
    }

    /// [`Self::open`] for a part that is known to be sound.
    pub fn part(&self, part: usize) -> &ModuleMap {
        self.open(part).expect("each part is checked when it is loaded")
    }

    pub fn open_function(&self, function: u32) -> Result<&FunctionMap, String> {
        let (part, place) = self.locate(function);
        Ok(&self.open(part)?.functions[place as usize])
    }

    /// [`Self::open_function`] for one whose part is known to be sound.
    pub fn function(&self, function: u32) -> &FunctionMap {
        self.open_function(function).expect("each part is checked when it is loaded")
    }
}

/// One part of a module, decoded on first use. Its ids mean nothing in any other part.
#[derive(Clone, Debug)]
pub struct LazyMap {
    pub(crate) index: Arc<ModuleIndex>,
    pub(crate) part: usize,
}

impl Deref for LazyMap {
    type Target = ModuleMap;

    fn deref(&self) -> &ModuleMap {
        self.index.part(self.part)
    }
}
