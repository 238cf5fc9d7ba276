//! A module's path maps as version 1 stores them. The model's types say what the fields mean.

use pathprof_paths::{self as paths, InvalidNumbering};
use pathprof_profile::map as model;
use serde::{Deserialize, Serialize};

use super::frozen::{Stores, frozen};
use crate::{Error, codec, limits, validate};

frozen! { model:
    struct ModuleMap {
        name: Vec<u8>, directory: Vec<u8>, at: At, mode: Mode, debug_info_for_profiling: bool,
        names: Vec<Vec<u8>>, files: Vec<SourceFile>, scopes: Vec<Scope>, locations: Vec<Location>,
        functions: Vec<FunctionMap>, skipped: Vec<Skipped>, slab_words: u64;
        has_debug_info, keeps_unused, is_for_pgo
    }
    struct SourceFile { directory: Vec<u8>, name: Vec<u8>, checksum: Option<String> }
    struct Scope { symbol: u32, file: u32, function_line: u32 }
    struct Location {
        scope: u32, line: u32, column: u32, discriminator: u32, inlined_at: Option<u32>,
    }
    struct FunctionMap {
        key: u64, symbol: u32, is_local: bool, optimized: bool, scope: Option<u32>,
        blocks: Vec<Block>, numbering: Numbering, counters: Counters,
    }
    struct Block {
        name: u32, instructions: u32, locations: Vec<u32>, calls: Vec<Call>, selects: Vec<u32>,
        probes: Vec<Probe>, vectorized: bool, unrolled: bool, terminator: Terminator,
    }
    struct Call { callee: Option<u32>, location: Option<u32>, after_path_end: bool }
    struct Probe { location: u32, index: u32, checksum: u64 }
    struct Counters { arrays: Vec<CounterArray>, table: Option<CounterTable> }
    struct CounterArray { first_path: u64, paths: u64, first_word: u64 }
    struct CounterTable { first_word: u64, bits: u8 }
    struct Skipped { symbol: u32, reason: String }
}

frozen! { model:
    enum At { Optimized, Source }
    enum Terminator {
        Exit,
        Jump(target: u32),
        Branch { condition: Option<u32>, if_true: u32, if_false: u32 },
        Switch { condition: Option<u32>, default: u32, cases: Vec<(i64, u32)> },
        Invoke { normal: u32, unwind: u32 },
        Indirect { location: Option<u32>, targets: Vec<u32> },
    }
}

frozen! { paths:
    struct Node { block: u32, inputs: Vec<Input> }
    struct End { node: u32, kind: EndKind, next_block: Option<u32> }
}

frozen! { paths:
    enum Input { Start(kind: StartKind), Node(node: u32) }
    enum StartKind { Entry, Loop, Cut, Resume }
    enum EndKind { Return, BackEdge, Cut, NoReturn, Unwind, Suspend }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Mode {
    Count,
    Trace,
    Sample,
}

impl Stores<model::Mode> for Mode {
    fn store(mode: &model::Mode) -> Self {
        match (mode.traces(), mode.samples()) {
            (true, _) => Self::Trace,
            (_, true) => Self::Sample,
            _ if mode.counts() => Self::Count,
            _ => unreachable!("a new mode needs its own value in keys"),
        }
    }
    fn load(self) -> Result<model::Mode, InvalidNumbering> {
        Ok([model::Mode::COUNT, model::Mode::TRACE, model::Mode::SAMPLE][self as usize])
    }
}

/// The order of nodes, inputs and ends decides every path number, so only that order is stored.
#[derive(Serialize, Deserialize)]
struct Numbering(Vec<Node>, Vec<End>);

impl Stores<paths::Numbering> for Numbering {
    fn store(numbering: &paths::Numbering) -> Self {
        let nodes = numbering.nodes().iter().map(Node::store);
        Self(nodes.collect(), numbering.ends().iter().map(End::store).collect())
    }
    fn load(self) -> Result<paths::Numbering, InvalidNumbering> {
        paths::Numbering::new(self.0.load()?, self.1.load()?)
    }
}

/// Decodes and validates a module's maps.
pub(crate) fn decode_map(bytes: &[u8]) -> Result<model::ModuleMap, Error> {
    Error::check_limit("the size of a path map", bytes.len() as u64, limits::MAP_BYTES)?;
    let mut map = codec::decode::<ModuleMap>(bytes, "a path map")?.load()?;
    map.has_debug_info = !map.scopes.is_empty();
    validate(&map)?;
    Ok(map)
}

/// A function's key. `origin` tells apart local functions of one name, and `shape` is a digest of
/// the blocks. Profiles of different releases are summed by key, so the recipe is frozen too.
pub fn function_key(
    symbol: &[u8],
    origin: Option<u64>,
    at: model::At,
    mode: model::Mode,
    shape: u64,
    numbering: &paths::Numbering,
) -> u64 {
    let (at, mode) = (At::store(&at), Mode::store(&mode));
    codec::digest(&(symbol, origin, at, mode, shape, Numbering::store(numbering)))
}
