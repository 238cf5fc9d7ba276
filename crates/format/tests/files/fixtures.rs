//! A small module, and a writer of live files that follows `docs/reference/file-format.md` and not `abi/`.

use std::collections::BTreeMap;

use pathprof_abi::file::{ModulePlace, counters_checksum};
use pathprof_format::{Error, Reader, encode_map};
use pathprof_paths::{End, EndKind, Input, Node, Numbering, StartKind};
use pathprof_profile::counts::Profile;
use pathprof_profile::map::*;

/// Paths 0 to 3 of [`module`]'s function are counted in words 0 to 3, and the rest in a table.
pub const PATHS: u64 = 64;
pub const LINK_WORD: u64 = 4;
pub const KEY_WORD: u64 = 5;
pub const COUNT_WORD: u64 = KEY_WORD + 7;
/// More than the reader takes in one piece.
pub const SLAB_WORDS: u64 = 40_000;

/// One function of six `if`s in a row.
pub fn module(name: &str) -> ModuleMap {
    let block = |terminator| Block {
        name: NameId(0),
        instructions: 1,
        locations: vec![LocationId(1)],
        calls: Vec::new(),
        selects: Vec::new(),
        probes: Vec::new(),
        vectorized: false,
        unrolled: false,
        terminator,
    };
    let mut blocks = Vec::new();
    let mut nodes = vec![Node { block: 0, inputs: vec![Input::Start(StartKind::Entry)] }];
    for test in (0..12).step_by(2) {
        let (if_true, if_false) = (test + 1, test + 2);
        blocks.push(block(Terminator::Branch { condition: None, if_true, if_false }));
        blocks.push(block(Terminator::Jump(if_false)));
        nodes.push(Node { block: if_true, inputs: vec![Input::Node(test)] });
        nodes.push(Node { block: if_false, inputs: vec![Input::Node(test), Input::Node(if_true)] });
    }
    blocks.push(block(Terminator::Exit));
    let ends = vec![End { node: 12, kind: EndKind::Return, next_block: None }];
    let function = FunctionMap {
        key: 1,
        symbol: NameId(0),
        is_local: false,
        optimized: false,
        scope: Some(ScopeId(0)),
        blocks,
        numbering: Numbering::new(nodes, ends).unwrap(),
        counters: Counters {
            arrays: vec![
                CounterArray { first_path: 0, paths: 4, first_word: 0 },
                CounterArray { first_path: PATHS - 1, paths: 1, first_word: SLAB_WORDS - 1 },
            ],
            table: Some(CounterTable { first_word: LINK_WORD, bits: 2 }),
        },
    };
    let at = Location { scope: ScopeId(0), line: 2, column: 1, discriminator: 0, inlined_at: None };
    ModuleMap {
        name: name.into(),
        directory: b"/src".into(),
        at: At::Source,
        mode: Mode::COUNT,
        has_debug_info: true,
        keeps_unused: false,
        debug_info_for_profiling: false,
        is_for_pgo: false,
        names: vec![b"f".into()],
        files: vec![SourceFile { directory: b"/src".into(), name: name.into(), checksum: None }],
        scopes: vec![Scope { symbol: NameId(0), file: FileId(0), function_line: 1 }],
        locations: vec![at, Location { inlined_at: Some(LocationId(0)), ..at }],
        functions: vec![function],
        skipped: Vec::new(),
        slab_words: SLAB_WORDS,
    }
}

pub fn read(bytes: &[u8]) -> Result<Profile, Error> {
    Reader::default().read_bytes(bytes)
}

#[track_caller]
pub fn refusal(bytes: &[u8]) -> String {
    read(bytes).map(drop).expect_err("the file should be refused").to_string()
}

pub fn merged(profile: &Profile) -> Vec<u8> {
    let mut bytes = Vec::new();
    pathprof_format::write(profile, &mut bytes).unwrap();
    bytes
}

/// The count of each path, over all builds.
pub fn counts(profile: &Profile) -> BTreeMap<u64, u64> {
    let mut counts = BTreeMap::new();
    for ((_, path), tally) in profile.builds.values().flat_map(|build| &build.tallies) {
        *counts.entry(*path).or_default() += tally.count;
    }
    counts
}

pub struct LiveFile(pub Vec<u8>);

impl LiveFile {
    pub const LIVE_END: u64 = 32;
    pub const LOSSES: u64 = 40;

    pub fn new() -> Self {
        let mut file = Self(b"\x89PATHPRF\x01".into());
        file.0.resize(1024, 0);
        file.set(24, !0);
        file
    }

    pub fn get(&self, offset: u64) -> u64 {
        u64::from_le_bytes(*self.0[offset as usize..].first_chunk().unwrap())
    }

    pub fn set(&mut self, offset: u64, value: u64) {
        self.0[offset as usize..][..8].copy_from_slice(&value.to_le_bytes());
    }

    /// Adds a record to the front of the list whose link is at `list`.
    pub fn push(&mut self, list: u64, fields: &[u64], body: &[u8]) -> u64 {
        let start = self.0.len().next_multiple_of(64);
        self.0.resize(start, 0);
        let next = self.get(list);
        self.0.extend([next].iter().chain(fields).flat_map(|word| word.to_le_bytes()));
        self.0.extend(body);
        self.set(Self::LIVE_END, self.0.len() as u64);
        self.set(list, start as u64);
        start as u64
    }

    pub fn add_module(&mut self, map: &ModuleMap) -> u64 {
        let bytes = encode_map(map).unwrap();
        let build = pathprof_format::hash(&bytes);
        self.push(64 + 8 * (build % 120), &[build, bytes.len() as u64, map.slab_words, 0], &bytes)
    }

    pub fn add_slab(&mut self, module: u64, words: &[(u64, u64)]) -> u64 {
        let fields = [self.get(module + 8), 0, 0, 0, 0, 0, 0];
        let slab = self.push(module + 32, &fields, &vec![0; 8 * SLAB_WORDS as usize]);
        words.iter().for_each(|&(word, value)| self.set(slab + 64 + 8 * word, value));
        slab
    }

    /// Adds the counters of an image, with each module at a word of a slab that is this long.
    pub fn add_counters(&mut self, modules: &[(u64, u64)], slab_words: u64) -> u64 {
        let places: Vec<_> = modules.iter().map(|&(at, word)| (self.get(at + 8), word)).collect();
        let checksum = counters_checksum(
            slab_words,
            places.iter().map(|&(build, first_word)| ModulePlace { build, first_word }),
        );
        let words = places.iter().flat_map(|&(build, word)| [build, word]);
        let body: Vec<u8> = words.flat_map(u64::to_le_bytes).collect();
        let tag = u64::from_le_bytes(*b"counters");
        self.push(56, &[tag, checksum, slab_words, modules.len() as u64, 0, 0, 0, 0, 0, 0], &body)
    }

    /// Adds a thread's slab to such counters, or else their shared slab.
    pub fn add_image_slab(&mut self, counters: u64, is_shared: bool, words: &[(u64, u64)]) -> u64 {
        let fields = [self.get(counters + 16), 0, 0, 0, 0, 0, 0];
        let zeros = vec![0; 8 * self.get(counters + 24) as usize];
        let start = match is_shared {
            true => self.push(counters + 40, &[], &zeros),
            false => self.push(counters + 48, &fields, &zeros) + 64,
        };
        words.iter().for_each(|&(word, value)| self.set(start + 8 * word, value));
        start
    }

    pub fn add_overflow(&mut self, slab: u64, slots: &[[u64; 2]]) -> u64 {
        let body: Vec<u8> = slots.as_flattened().iter().flat_map(|w| w.to_le_bytes()).collect();
        let fields = [slots.len() as u64, 0, u64::from_le_bytes(*b"overflow")];
        self.push(slab + 64 + 8 * LINK_WORD, &fields, &body)
    }

    pub fn add_image(&mut self, name: &str, module: u64, started: u64) -> u64 {
        let build = self.get(module + 8);
        let checksum = pathprof_abi::file::image_checksum([build].into_iter(), name.as_bytes());
        let body = [&build.to_le_bytes(), name.as_bytes()].concat();
        self.push(48, &[checksum, started, 1 | (name.len() as u64) << 32], &body)
    }
}
