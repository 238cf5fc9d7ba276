//! Reads a trace file, and checks all that later code relies on.

use std::collections::HashMap;
use std::io::Read;

use flate2::read::DeflateDecoder;
use pathprof_profile::counts::Tally;
use pathprof_profile::trace::{Trace, TraceEvent};
use pathprof_sequitur::{Grammar, store};

use super::{Index, MAGIC, VERSION, section};
use crate::v1::frozen::Stores;
use crate::{Error, Reader, codec, limits};

/// The payloads of a file whose checksum matches.
#[derive(Default)]
struct Sections<'a> {
    grammars: Vec<&'a [u8]>,
    maps: Vec<&'a [u8]>,
    index: Option<&'a [u8]>,
}

pub fn decode(bytes: &[u8], reader: &mut Reader) -> Result<Trace, Error> {
    let sections = split(bytes)?;
    let index = sections.index.ok_or_else(|| Error::damaged("it has no index"))?;
    let index: Index = codec::decode(&inflate(index)?, "its index")?;
    let grammar = join(&sections.grammars, &index)?;
    if grammar.largest_terminal().is_some_and(|largest| largest as usize >= index.events.len()) {
        return Err(Error::damaged("its grammar names an event that does not exist"));
    }
    let events: Vec<TraceEvent> = index.events.load()?;
    let modules = sections.maps.iter().map(|maps| reader.build(&inflate(maps)?));
    let mut modules = modules.collect::<Result<Vec<_>, Error>>()?;
    for (event, count) in events.iter().zip(grammar.terminal_frequencies(events.len())) {
        let (_, build) = modules
            .get_mut(event.module as usize)
            .filter(|(_, build)| (event.function as usize) < build.map.functions.len())
            .ok_or_else(|| Error::damaged("it names a function that does not exist"))?;
        if let Some(path) = event.path {
            // A grammar is too short for any sum to saturate.
            build.record(event.function, path, &Tally { count, ..Tally::default() })?;
        }
    }
    Ok(Trace {
        grammar,
        events,
        threads: index
            .threads
            .into_iter()
            .map(|(_, thread)| thread.load())
            .collect::<Result<_, _>>()?,
        modules,
        ending: index.ending.load()?,
        losses: crate::losses::from_bits(index.losses)?,
        grammars: sections.grammars.len(),
        file_bytes: bytes.len() as u64,
        map_bytes: sections.maps.iter().map(|it| (section::HEADER_BYTES + it.len()) as u64).sum(),
    })
}

fn split(bytes: &[u8]) -> Result<Sections<'_>, Error> {
    let take = |start: usize, length: u64| {
        let needed = (start as u64).saturating_add(length);
        bytes.get(start..needed as usize).ok_or(Error::Cut { actual: bytes.len() as u64, needed })
    };
    let number = |field: &[u8]| field.iter().rev().fold(0, |sum, &byte| sum << 8 | u64::from(byte));
    if take(0, MAGIC.len() as u64)? != MAGIC {
        return Err(Error::Foreign(None));
    }
    match number(take(MAGIC.len(), 4)?) as u32 {
        1..=VERSION => {}
        0 => return Err(Error::damaged("its format version is 0")),
        found => return Err(Error::NewerTrace { found, newest: VERSION }),
    }
    let (mut sections, mut start) = (Sections::default(), MAGIC.len() + 4);
    loop {
        let header = take(start, section::HEADER_BYTES as u64)?;
        let payload = take(start + header.len(), number(&header[1..]))?;
        let end = start + header.len() + payload.len();
        match header[0] {
            section::GRAMMAR => sections.grammars.push(payload),
            section::MAPS => sections.maps.push(payload),
            section::INDEX if sections.index.is_none() => sections.index = Some(payload),
            section::CHECKSUM if payload != crc32fast::hash(&bytes[..start]).to_le_bytes() => {
                return Err(Error::damaged("its checksum does not match"));
            }
            section::CHECKSUM if end == bytes.len() => return Ok(sections),
            section::CHECKSUM => return Err(Error::damaged("it goes on after its checksum")),
            _ => return Err(Error::damaged("it has a section of an unknown kind")),
        }
        start = end;
    }
}

fn join(payloads: &[&[u8]], index: &Index) -> Result<Grammar, Error> {
    let places: HashMap<usize, usize> =
        index.threads.iter().enumerate().map(|(place, &(name, _))| (name, place)).collect();
    let mut whole = Grammar::default();
    if let Some(last) = index.threads.len().checked_sub(1) {
        whole.extend(last, Vec::new())?;
    }
    for payload in payloads {
        let (names, coded): (Vec<usize>, &[u8]) = codec::decode(payload, "a grammar")?;
        let part = store::decode(coded)?;
        let threads: Option<Vec<_>> = names.iter().map(|name| places.get(name).copied()).collect();
        let threads = threads
            .filter(|threads| threads.len() == part.sequence_count())
            .ok_or_else(|| Error::damaged("a grammar names a thread that does not exist"))?;
        whole.append(&part, &threads)?;
    }
    Ok(whole)
}

fn inflate(bytes: &[u8]) -> Result<Vec<u8>, Error> {
    let mut plain = Vec::new();
    let read = DeflateDecoder::new(bytes).take(limits::MAP_BYTES + 1).read_to_end(&mut plain);
    let size = read.map_err(|_| Error::damaged("a section cannot be decompressed"))?;
    Error::check_limit("the size of a section", size as u64, limits::MAP_BYTES)?;
    Ok(plain)
}
