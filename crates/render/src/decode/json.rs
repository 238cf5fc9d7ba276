//! The JSON of `decode`, in `docs/reference/json.md`. Its names and types are promised to users.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{self, Write};

use pathprof_profile::map::{Block, Location, LocationId, ModuleMap};
use pathprof_profile::program::{Function, Program};
use pathprof_profile::sampling::Sampling;
use pathprof_profile::text::from_bytes;
use pathprof_profile::words;
use serde::Serialize;

use super::contexts::Contexts;
use crate::json::{self, Lazy, object};

pub fn write(
    out: &mut dyn Write,
    program: &Program,
    sampling: &BTreeMap<String, Sampling>,
    contexts: Option<&Contexts>,
) -> io::Result<()> {
    let totals = |sampling: &Sampling| {
        object! {
            period: f64 = sampling.period,
            on_paths: u64 = sampling.on_paths,
            no_path: u64 = sampling.pathless,
        }
    };
    let sampling: BTreeMap<_, _> = sampling.iter().map(|(event, it)| (event, totals(it))).collect();
    let document = object! {
        schema: u32 = 1,
        functions = Lazy(|| program.functions.iter().map(|it| function(it, contexts))),
        skipped = json::skipped(program),
        incomplete = json::incomplete(program);
        sampling: Option<_> = Some(sampling).filter(|events| !events.is_empty()),
    };
    json::write(out, &document)
}

fn function(function: &Function, contexts: Option<&Contexts>) -> impl Serialize {
    let module = &*function.module;
    let (file, line) = function.declared_at().unzip();
    let paths = move || {
        function.decoded_paths().map(move |(number, path, tally)| object! {
            id: String = number.to_string(),
            count: u64 = tally.count,
            start: &str = words::start(path.start),
            end: &str = words::end(path.end),
            blocks: Vec<u32> = path.blocks;
            next_block: Option<u32> = path.next_block,
            samples: Option<&BTreeMap<String, u64>> =
                Some(&tally.samples).filter(|samples| module.mode.samples() || !samples.is_empty()),
                contexts: Option<Vec<_>> =
                    contexts.map(|all| all.of_path(function, number).into_iter().map(context).collect()),
        })
    };
    object! {
        key: String = function.key(),
        symbol: Cow<str> = from_bytes(function.symbol()),
        name: &str = &function.name,
        module: Cow<str> = from_bytes(&module.name),
        directory: Cow<str> = from_bytes(&module.directory),
        file: Option<Cow<str>> = file.map(from_bytes),
        line: Option<u32> = line,
        at: &str = words::at(module.at),
        mode: &str = words::mode(module.mode),
        possible_paths: String = function.map().numbering.possible_paths().to_string(),
        blocks = Lazy(move || function.map().blocks.iter().map(move |each| block(module, each))),
        paths = Lazy(paths),
    }
}

fn context((callers, count): (Vec<&Function>, u64)) -> impl Serialize {
    object! {
        stack: Vec<Cow<str>> = callers.iter().map(|caller| from_bytes(caller.symbol())).collect(),
        count: u64 = count,
    }
}

fn block(module: &ModuleMap, block: &Block) -> impl Serialize {
    let location = |&id: &LocationId| {
        object! {
            #[serde(flatten)]
            position = position(module, module[id]),
            inlined_at: Vec<_> = module.inline_stack(id).skip(1).map(|&at| position(module, at)).collect(),
        }
    };
    object! {
        name: Cow<str> = from_bytes(&module[block.name]),
        instructions: u32 = block.instructions,
        locations: Vec<_> = block.locations.iter().map(location).collect(),
        successors: Vec<u32> = block.terminator.targets(),
    }
}

fn position(module: &ModuleMap, at: Location) -> impl Serialize {
    object! {
        file: Cow<str> = from_bytes(&module[module[at.scope].file].name),
        line: u32 = at.line,
        column: u32 = at.column,
    }
}
