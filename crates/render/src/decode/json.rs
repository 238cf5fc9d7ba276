//! `decode --format json`. These types are the schema that `docs/reference/json.md` describes.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{self, Write};

use pathprof_profile::map::{self, LocationId, ModuleMap};
use pathprof_profile::program::{self, Program};
use pathprof_profile::sampling::Sampling;
use pathprof_profile::text::from_bytes;
use pathprof_profile::words;
use serde::Serialize;

use crate::json::{self, Lazy};

#[derive(Serialize)]
struct Document<Functions> {
    schema: u32,
    functions: Functions,
    skipped: Vec<json::Skipped>,
    incomplete: Vec<json::Incomplete>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    sampling: BTreeMap<String, EventTotals>,
}

#[derive(Serialize)]
struct EventTotals {
    period: f64,
    on_paths: u64,
    no_path: u64,
}

#[derive(Serialize)]
struct Function<'a, Blocks, Paths> {
    key: String,
    symbol: Cow<'a, str>,
    name: &'a str,
    module: Cow<'a, str>,
    directory: Cow<'a, str>,
    file: Option<Cow<'a, str>>,
    line: Option<u32>,
    at: &'static str,
    mode: &'static str,
    possible_paths: String,
    blocks: Blocks,
    paths: Paths,
}

#[derive(Serialize)]
struct Block<'a> {
    name: Cow<'a, str>,
    instructions: u32,
    locations: Vec<Location<'a>>,
    successors: Vec<u32>,
}

#[derive(Serialize)]
struct Location<'a> {
    #[serde(flatten)]
    position: Position<'a>,
    inlined_at: Vec<Position<'a>>,
}

#[derive(Serialize)]
struct Position<'a> {
    file: Cow<'a, str>,
    line: u32,
    column: u32,
}

#[derive(Serialize)]
struct Path<'a> {
    id: String,
    count: u64,
    start: &'static str,
    end: &'static str,
    blocks: Vec<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_block: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    samples: Option<&'a BTreeMap<String, u64>>,
}

pub fn write(
    out: &mut dyn Write,
    program: &Program,
    sampling: &BTreeMap<String, Sampling>,
) -> io::Result<()> {
    let functions = Lazy(|| program.functions.iter().map(function));
    let (skipped, incomplete) = (json::skipped(program), json::incomplete(program));
    let sampling = sampling.iter().map(|(event, &Sampling { period, on_paths, pathless })| {
        (event.clone(), EventTotals { period, on_paths, no_path: pathless })
    });
    let sampling = sampling.collect();
    json::write(out, &Document { schema: 1, functions, skipped, incomplete, sampling })
}

fn function(function: &program::Function) -> impl Serialize {
    let module = &*function.module;
    let (file, line) = function.declared_at().unzip();
    let paths = move || {
        function.decoded_paths().map(move |(number, path, tally)| Path {
            id: number.to_string(),
            count: tally.count,
            start: words::start(path.start),
            end: words::end(path.end),
            blocks: path.blocks,
            next_block: path.next_block,
            samples: Some(&tally.samples)
                .filter(|samples| module.mode.samples() || !samples.is_empty()),
        })
    };
    Function {
        key: function.key(),
        symbol: from_bytes(function.symbol()),
        name: &function.name,
        module: from_bytes(&module.name),
        directory: from_bytes(&module.directory),
        file: file.map(from_bytes),
        line,
        at: words::at(module.at),
        mode: words::mode(module.mode),
        possible_paths: function.map().numbering.possible_paths().to_string(),
        blocks: Lazy(move || function.map().blocks.iter().map(move |each| block(module, each))),
        paths: Lazy(paths),
    }
}

fn block<'a>(module: &'a ModuleMap, block: &map::Block) -> Block<'a> {
    Block {
        name: from_bytes(&module[block.name]),
        instructions: block.instructions,
        locations: block.locations.iter().map(|&id| location(module, id)).collect(),
        successors: block.terminator.targets(),
    }
}

fn location(module: &ModuleMap, id: LocationId) -> Location<'_> {
    let position = |at: &map::Location| Position {
        file: from_bytes(&module[module[at.scope].file].name),
        line: at.line,
        column: at.column,
    };
    let inlined_at = module.inline_stack(id).skip(1).map(position).collect();
    Location { position: position(&module[id]), inlined_at }
}
