//! `llvmprof.out` as the runtime of LLVM 2.9 to 3.3 wrote it.
//!
//! The file is a run of packets made of 32-bit words in the writer's byte order. It has no magic
//! number and no graph, so its path numbers can be listed but not decoded.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::{Error, limits};
use pathprof_profile::map::Bytes;

const ARGUMENTS: u32 = 1;
const PATHS: u32 = 5;
/// Function, block, edge and optimal edge counters.
const OTHER_COUNTERS: [u32; 4] = [2, 3, 4, 7];

/// The sum of the runs in one or more files.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LegacyProfile {
    /// The command line of each run.
    pub commands: Vec<Bytes>,
    /// By function number, which counts a module's defined functions from 1, then path number.
    pub counts: BTreeMap<(u32, u32), u64>,
    /// The paths whose counter stopped at 2^32 - 1 in some run.
    pub saturated: BTreeSet<(u32, u32)>,
    /// The number of packets of function, block or edge counters, which are passed over.
    pub other_packets: u64,
}

type WordOrder = fn([u8; 4]) -> u32;

/// The byte order in which the file starts with a known packet type.
fn word_order(start: &[u8]) -> Option<WordOrder> {
    let first = *start.first_chunk()?;
    let known = |kind| kind == ARGUMENTS || kind == PATHS || OTHER_COUNTERS.contains(&kind);
    [u32::from_le_bytes as WordOrder, u32::from_be_bytes]
        .into_iter()
        .find(|read| known(read(first)))
}

pub(crate) fn is_legacy(start: &[u8]) -> bool {
    word_order(start).is_some()
}

impl LegacyProfile {
    /// Gives `None` for a file of any other kind, and for a pipe, which it leaves unread.
    pub fn read(path: &Path) -> Result<Option<Self>, Error> {
        let metadata = path.metadata()?;
        if !metadata.is_file() {
            return Ok(None);
        }
        let mut file = File::open(path)?;
        let mut bytes = Vec::new();
        file.by_ref().take(4).read_to_end(&mut bytes)?;
        if !is_legacy(&bytes) {
            return Ok(None);
        }
        Error::check_limit("the size of the file", metadata.len(), limits::LEGACY_BYTES)?;
        file.read_to_end(&mut bytes)?;
        Self::parse(&bytes).map(Some)
    }

    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        let order = word_order(bytes).ok_or(Error::Foreign(None))?;
        let mut words = Words { bytes, used: 0, order };
        let mut profile = Self::default();
        while words.used < bytes.len() {
            match words.word()? {
                ARGUMENTS => {
                    let length = u64::from(words.word()?);
                    let padded = words.take(length.next_multiple_of(4))?;
                    profile.commands.push(padded[..length as usize].trim_ascii_end().to_vec());
                }
                PATHS => profile.parse_paths(&mut words)?,
                kind if OTHER_COUNTERS.contains(&kind) => {
                    let counters = u64::from(words.word()?);
                    words.take(4 * counters)?;
                    profile.other_packets += 1;
                }
                kind => {
                    return Err(Error::damaged(format!(
                        "it starts like one from LLVM 2.9 to 3.3, but has a packet of unknown \
                         type {kind} at byte {}",
                        words.used - 4
                    )));
                }
            }
        }
        Ok(profile)
    }

    fn parse_paths(&mut self, words: &mut Words) -> Result<(), Error> {
        for _ in 0..words.word()? {
            let function = words.word()?;
            for _ in 0..words.word()? {
                let (path, count) = (words.word()?, words.word()?);
                if count == u32::MAX {
                    self.saturated.insert((function, path));
                }
                self.count((function, path), count.into());
            }
        }
        Ok(())
    }

    fn count(&mut self, path: (u32, u32), count: u64) {
        if count != 0 {
            let sum = self.counts.entry(path).or_default();
            *sum = sum.saturating_add(count);
        }
    }

    pub fn add(&mut self, other: Self) {
        self.commands.extend(other.commands);
        other.counts.into_iter().for_each(|(path, count)| self.count(path, count));
        self.saturated.extend(other.saturated);
        self.other_packets += other.other_packets;
    }
}

struct Words<'a> {
    bytes: &'a [u8],
    used: usize,
    order: WordOrder,
}

impl<'a> Words<'a> {
    fn take(&mut self, length: u64) -> Result<&'a [u8], Error> {
        let (actual, needed) = (self.bytes.len() as u64, self.used as u64 + length);
        let taken = self.bytes.get(self.used..needed as usize);
        self.used = needed as usize;
        taken.ok_or(Error::Cut { actual, needed })
    }

    fn word(&mut self) -> Result<u32, Error> {
        Ok((self.order)(self.take(4)?.try_into().expect("four bytes were taken")))
    }
}
