//! Follows links between live records without trusting them.
//!
//! Each byte may belong to one record only. That rules out cycles, and keeps the work of reading
//! any file, however damaged, in proportion to its size.

use std::collections::BTreeMap;
use std::mem::offset_of;

use zerocopy::FromBytes;
use zerocopy::little_endian::U64;

use super::source::Source;
use crate::Error;
use crate::v1::records::{Header, Linked, RECORD_ALIGN};

pub(super) struct Records<'a> {
    source: &'a Source,
    live_start: u64,
    live_end: u64,
    /// Where each claimed range starts and ends.
    claimed: BTreeMap<u64, u64>,
    buffer: Vec<u8>,
}

const CHUNK_BYTES: u64 = 256 << 10;
const ZEROS: [u8; 256] = [0; 256];

impl<'a> Records<'a> {
    pub fn new(source: &'a Source, sealed_end: u64) -> Result<Self, Error> {
        let live_start = sealed_end.next_multiple_of(RECORD_ALIGN);
        let mut records =
            Self { source, live_start, live_end: 0, claimed: BTreeMap::new(), buffer: Vec::new() };
        records.refresh_end()?;
        Ok(records)
    }

    fn refresh_end(&mut self) -> Result<(), Error> {
        self.live_end = self.source.read::<U64>(offset_of!(Header, live_end) as u64)?.get();
        if self.live_end != 0 && self.live_end <= self.live_start {
            return Err(Error::damaged("its live records end before they start"));
        }
        self.source.check_size(self.live_end)
    }

    fn claim(&mut self, start: u64, bytes: u64) -> Result<(), Error> {
        let end = start.saturating_add(bytes);
        if end > self.live_end {
            // A running program may have added the record since the header was read.
            self.refresh_end()?;
        }
        if start < self.live_start || end > self.live_end {
            return Err(Error::damaged(format!("the record at byte {start} is out of bounds")));
        }
        if bytes != 0 {
            if self.claimed.range(..end).next_back().is_some_and(|(_, &other)| other > start) {
                return Err(Error::damaged(format!("the record at byte {start} overlaps another")));
            }
            self.claimed.insert(start, end);
        }
        Ok(())
    }

    /// Visits each record in a list. `visit` is also given the offset of what follows the record.
    pub fn walk<R: FromBytes>(
        &mut self,
        mut link: u64,
        mut visit: impl FnMut(&mut Self, &R, u64) -> Result<(), Error>,
    ) -> Result<(), Error> {
        while link != 0 {
            if !link.is_multiple_of(RECORD_ALIGN) {
                return Err(Error::damaged(format!("the link to byte {link} is not aligned")));
            }
            let (Linked { next, record }, body) = self.read(link)?;
            visit(self, &record, body)?;
            link = next.get();
        }
        Ok(())
    }

    /// Claims and reads a record. Also returns the offset of what follows it.
    pub fn read<R: FromBytes>(&mut self, start: u64) -> Result<(R, u64), Error> {
        self.claim(start, size_of::<R>() as u64)?;
        Ok((self.source.read(start)?, start + size_of::<R>() as u64))
    }

    /// Claims and reads bytes. The caller has checked `length` against a limit.
    pub fn bytes(&mut self, start: u64, length: u64) -> Result<Vec<u8>, Error> {
        self.claim(start, length)?;
        self.source.read_vec(start, length)
    }

    /// Claims `words` words, and gives the index and value of each that is not zero, in order.
    pub fn nonzero_words(&mut self, start: u64, words: u64) -> Result<Vec<(u64, u64)>, Error> {
        let bytes = words.saturating_mul(8);
        self.claim(start, bytes)?;
        self.buffer.resize(CHUNK_BYTES as usize, 0);
        let mut found = Vec::new();
        for done in (0..bytes).step_by(CHUNK_BYTES as usize) {
            let chunk = &mut self.buffer[..CHUNK_BYTES.min(bytes - done) as usize];
            self.source.fill(start + done, chunk)?;
            let firsts = (done / 8..).step_by(ZEROS.len() / 8);
            for (first, run) in firsts.zip(chunk.chunks(ZEROS.len())) {
                if run != ZEROS {
                    let values = run.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word));
                    found.extend((first..).zip(values).filter(|&(_, value)| value != 0));
                }
            }
        }
        Ok(found)
    }
}
