//! Writes a trace file front to back, so that each grammar leaves memory as soon as it is closed.

use std::collections::BTreeSet;
use std::io::{self, Write};

use flate2::Compression;
use flate2::write::DeflateEncoder;
use pathprof_profile::counts::Loss;
use pathprof_profile::map::ModuleMap;
use pathprof_profile::trace::{Ending, Thread, TraceEvent};
use pathprof_sequitur::{Grammar, store};

use super::{Index, MAGIC, VERSION, section};
use crate::v1::frozen::Stores;
use crate::{Error, codec, encode_map, limits};

pub struct Writer<W> {
    out: W,
    checksum: crc32fast::Hasher,
    bytes: u64,
}

impl<W: Write> Writer<W> {
    pub fn new(out: W) -> io::Result<Self> {
        let mut writer = Self { out, checksum: crc32fast::Hasher::new(), bytes: 0 };
        writer.write(&MAGIC)?;
        writer.write(&VERSION.to_le_bytes())?;
        Ok(writer)
    }

    /// `threads` names the thread that each of the grammar's sequences continues.
    pub fn add_grammar(&mut self, grammar: &Grammar, threads: &[usize]) -> io::Result<()> {
        self.section(section::GRAMMAR, &codec::encode(&(threads, store::encode(grammar))))
    }

    /// Events number the modules in the order of these calls.
    pub fn add_module(&mut self, map: &ModuleMap) -> io::Result<()> {
        self.section(section::MAPS, &deflate(&encode_map(map).map_err(io::Error::other)?)?)
    }

    /// `threads` are in the order in which they began, each with its name. Returns the file's size.
    pub fn finish(
        mut self,
        events: Vec<TraceEvent>,
        threads: Vec<(usize, Thread)>,
        ending: Ending,
        losses: &BTreeSet<Loss>,
    ) -> io::Result<u64> {
        let losses = crate::losses::to_bits(losses);
        let threads = threads.iter().map(|(name, it)| (*name, Stores::store(it))).collect();
        let (events, ending) = (Stores::store(&events), Stores::store(&ending));
        let index = codec::encode(&Index { events, threads, ending, losses });
        self.section(section::INDEX, &deflate(&index)?)?;
        self.section(section::CHECKSUM, &self.checksum.clone().finalize().to_le_bytes())?;
        Ok(self.bytes)
    }

    fn section(&mut self, kind: u8, payload: &[u8]) -> io::Result<()> {
        self.write(&[kind])?;
        self.write(&(payload.len() as u64).to_le_bytes())?;
        self.write(payload)
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.checksum.update(bytes);
        self.bytes += bytes.len() as u64;
        self.out.write_all(bytes)
    }
}

fn deflate(bytes: &[u8]) -> io::Result<Vec<u8>> {
    Error::check_output("the size of a section", bytes.len() as u64, limits::MAP_BYTES)
        .map_err(io::Error::other)?;
    let mut encoder = DeflateEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes)?;
    encoder.finish()
}
