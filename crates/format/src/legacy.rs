//! `llvmprof.out` as the runtime of LLVM 2.9 to 3.3 wrote it.
//!
//! The file is a run of packets made of 32-bit words in the writer's byte order. It has no magic
//! number and no graph, so its path numbers can be listed but not decoded.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use pathprof_profile::legacy::LegacyProfile;

use crate::{Error, limits};

const ARGUMENTS: u32 = 1;
const PATHS: u32 = 5;
/// Function, block and edge counters, a trace of blocks, and optimal edge counters.
const OTHER_COUNTERS: [u32; 5] = [2, 3, 4, 6, 7];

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

/// Gives `None` for a file of any other kind, and for a pipe, which it leaves unread.
pub fn read(path: &Path) -> Result<Option<LegacyProfile>, Error> {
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
    parse(&bytes).map(Some)
}

pub fn parse(bytes: &[u8]) -> Result<LegacyProfile, Error> {
    let order = word_order(bytes).ok_or(Error::Foreign(None))?;
    let mut words = Words { bytes, used: 0, order };
    let mut profile = LegacyProfile::default();
    while words.used < bytes.len() {
        match words.word()? {
            ARGUMENTS => {
                let length = u64::from(words.word()?);
                let padded = words.take(length.next_multiple_of(4))?;
                profile.commands.push(padded[..length as usize].trim_ascii_end().to_vec());
            }
            PATHS => parse_paths(&mut profile, &mut words)?,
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

fn parse_paths(profile: &mut LegacyProfile, words: &mut Words) -> Result<(), Error> {
    for _ in 0..words.word()? {
        let function = words.word()?;
        for _ in 0..words.word()? {
            let (path, count) = (words.word()?, words.word()?);
            if count == u32::MAX {
                profile.saturated.insert((function, path));
            }
            profile.count((function, path), count.into());
        }
    }
    Ok(())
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
