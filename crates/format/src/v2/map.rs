//! A module's maps: an index of its functions, then parts that each describe a few of them.
//!
//! The index is all that reading counters needs. A part is compressed by itself and has its own
//! names and locations, so a question about one function expands one part.

use std::collections::HashMap;

use pathprof_profile::index::{FunctionEntry, ModuleIndex, Part};
use pathprof_profile::map::{At, CounterArray, CounterTable, Counters, Mode, ModuleMap};

use super::columns::{Frame, Reader, Writer, bits, columns, flags, position};
use super::{Decoded, TAG, part};
use crate::layout::SlabLayout;
use crate::{Error, limits, validate};

columns!(COUNT TEXT KEY FLAGS PATHS FIRST_PATH ARRAY_PATHS WORD);

/// A part ends once it has this many blocks. Larger ones compress better, and take longer to open.
const PART_BLOCKS: usize = 16_384;
/// With fewer functions or blocks than this, a frame has one column.
const FEW: usize = 24;

const AT: [At; 2] = [At::Optimized, At::Source];
const MODES: [Mode; 5] = [
    Mode::COUNT,
    Mode::TRACE,
    Mode::SAMPLE,
    Mode::COUNT.with_contexts(),
    Mode::SAMPLE.with_contexts(),
];

/// Fails if a reader would refuse the result as too large.
pub fn encode_map(map: &ModuleMap) -> Result<Vec<u8>, Error> {
    let name_bytes = map.names.iter().map(|name| name.len() as u64).sum();
    Error::check_output("the size of a module's path maps", name_bytes, limits::MAP_BYTES)?;
    Error::check_output(
        "the inlining depth",
        validate::inline_depth(map),
        limits::INLINE_DEPTH.into(),
    )?;
    let mut parts = Vec::new();
    let (mut first, mut blocks) = (0, 0);
    for (end, function) in (1..).zip(&map.functions) {
        blocks += function.blocks.len();
        if blocks >= PART_BLOCKS || end as usize == map.functions.len() {
            parts.push((first..end, blocks));
            (first, blocks) = (end, 0);
        }
    }

    let mut index = Writer::new(if map.functions.len() < FEW { 1 } else { COLUMNS });
    write_index(&mut index, map);
    index.length(COUNT, parts.len());
    parts.iter().for_each(|(functions, _)| index.length(COUNT, functions.len()));
    let mut bytes = vec![TAG];
    let mut size = index.finish(&mut bytes);

    let symbols = map.functions.iter().map(|function| &map[function.symbol]);
    let symbols: HashMap<_, _> = symbols.zip(0..).collect();
    for (functions, blocks) in parts {
        let first = functions.start;
        let frame = part::write(&map.extract(functions), first, &symbols, blocks < FEW);
        size += frame.finish(&mut bytes);
    }
    Error::check_output("the size of a module's path maps", size + 64, limits::MAP_BYTES)?;
    Ok(bytes)
}

/// Equal for two modules' maps if they differ only in the module's name and directory, as copies of
/// one inline function do.
pub fn content_hash(map: &ModuleMap) -> Result<u64, Error> {
    let nameless = ModuleMap { name: Vec::new(), directory: Vec::new(), ..map.clone() };
    Ok(crate::codec::hash(&encode_map(&nameless)?))
}

fn write_index(out: &mut Writer, map: &ModuleMap) {
    out.text(TEXT, &map.name);
    out.text(TEXT, &map.directory);
    out.number(FLAGS, position(&AT, map.at));
    out.number(FLAGS, position(&MODES, map.mode));
    out.number(
        FLAGS,
        bits([map.has_debug_info, map.debug_info_for_profiling, map.keeps_unused, map.is_for_pgo]),
    );
    out.number(WORD, map.slab_words);
    out.length(COUNT, map.skipped.len());
    for skipped in &map.skipped {
        out.text(TEXT, &map[skipped.symbol]);
        out.text(TEXT, skipped.reason.as_bytes());
    }
    out.length(COUNT, map.functions.len());
    let mut next_word = 0;
    for function in &map.functions {
        let Counters { arrays, table } = &function.counters;
        out.hash(KEY, function.key);
        out.text(TEXT, &map[function.symbol]);
        out.number(FLAGS, bits([function.is_local, table.is_some()]));
        out.number(PATHS, function.numbering.possible_paths());
        out.length(COUNT, arrays.len());
        let mut next_path = 0;
        for array in arrays {
            out.near(FIRST_PATH, next_path, array.first_path);
            out.number(ARRAY_PATHS, array.paths);
            out.near(WORD, next_word, array.first_word);
            next_path = array.first_path.wrapping_add(array.paths);
            next_word = array.first_word.wrapping_add(array.paths);
        }
        if let Some(table) = table {
            out.near(WORD, next_word, table.first_word);
            out.number(FLAGS, table.bits);
        }
    }
}

/// Decodes and checks the index. The parts stay compressed.
pub(crate) fn decode_index(bytes: &[u8]) -> Result<ModuleIndex, Error> {
    let damaged = |cause| Error::damaged(format!("a path map cannot be decoded: {cause}"));
    let check_size = |size| Error::check_limit("the size of a path map", size, limits::MAP_BYTES);
    let mut rest = &bytes[1..];
    let frame = Frame::take(&mut rest).map_err(damaged)?;
    let mut size = frame.size;
    check_size(size)?;
    let read =
        |from: &mut Reader| Ok((read_index(from)?, from.list(COUNT, |it| it.number(COUNT))?));
    let (mut index, part_sizes): (_, Vec<u32>) = frame.expand(read).map_err(damaged)?;

    let mut first = 0_u32;
    for functions in part_sizes {
        let start = bytes.len() - rest.len();
        size = size.saturating_add(Frame::take(&mut rest).map_err(damaged)?.size);
        let end = first.saturating_add(functions);
        index.parts.push(Part::new(first..end, start..bytes.len() - rest.len()));
        first = end;
    }
    check_size(size)?;
    if first as usize != index.functions.len() || !rest.is_empty() {
        return Err(damaged("its parts do not match its index"));
    }
    SlabLayout::of_index(&index)?;
    index.stored = bytes.into();
    Ok(index)
}

fn read_index(from: &mut Reader) -> Decoded<ModuleIndex> {
    let (name, directory) = (from.text(TEXT)?, from.text(TEXT)?);
    let (at, mode) = (from.choice(FLAGS, &AT)?, from.choice(FLAGS, &MODES)?);
    let [has_debug_info, debug_info_for_profiling, keeps_unused, is_for_pgo] =
        flags(from.number(FLAGS)?)?;
    let slab_words = from.number(WORD)?;
    let skipped = from.list(COUNT, |from| Ok((from.text(TEXT)?, from.string(TEXT)?)))?;
    let mut next_word = 0;
    let functions = from.list(COUNT, |from| {
        let (key, symbol) = (from.hash(KEY)?, from.text(TEXT)?.into());
        let [is_local, has_table] = flags(from.number(FLAGS)?)?;
        let possible_paths = from.number(PATHS)?;
        let mut next_path = 0;
        let arrays = from.list(COUNT, |from| {
            let first_path: u64 = from.near(FIRST_PATH, next_path)?;
            let paths = from.number(ARRAY_PATHS)?;
            let first_word: u64 = from.near(WORD, next_word)?;
            (next_path, next_word) =
                (first_path.wrapping_add(paths), first_word.wrapping_add(paths));
            Ok(CounterArray { first_path, paths, first_word })
        })?;
        let mut table = None;
        if has_table {
            let first_word = from.near(WORD, next_word)?;
            table = Some(CounterTable { first_word, bits: from.number(FLAGS)? });
        }
        let counters = Counters { arrays, table };
        Ok(FunctionEntry { key, symbol, is_local, possible_paths, counters })
    })?;
    Ok(ModuleIndex {
        name,
        directory,
        at,
        mode,
        has_debug_info,
        keeps_unused,
        debug_info_for_profiling,
        is_for_pgo,
        slab_words,
        functions,
        skipped,
        parts: Vec::new(),
        stored: Box::default(),
        decode_part,
    })
}

fn decode_part(index: &ModuleIndex, part: &Part) -> Result<ModuleMap, String> {
    let map = Frame::take(&mut &index.stored[part.stored.clone()])
        .and_then(|frame| frame.expand(|from| part::read(from, index, part.functions.clone())))
        .map_err(|cause| Error::damaged(format!("a path map cannot be decoded: {cause}")));
    map.and_then(|map| validate::descriptions(&map).map(|()| map)).map_err(|it| it.to_string())
}
