//! Bytes that can be read at any offset.
//!
//! A file is read and not mapped, so that one that shrinks gives an error and not SIGBUS.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use zerocopy::FromBytes;

use crate::Error;

pub(super) trait Source {
    /// The size now. A running program may make it larger.
    fn size(&self) -> io::Result<u64>;

    fn fill(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()>;

    fn check_size(&self, needed: u64) -> Result<u64, Error> {
        let actual = self.size()?;
        if actual < needed { Err(Error::Cut { actual, needed }) } else { Ok(actual) }
    }

    /// Allocates only for bytes that exist.
    fn read_vec(&self, offset: u64, length: u64) -> Result<Vec<u8>, Error> {
        self.check_size(offset.saturating_add(length))?;
        let mut bytes = vec![0; length as usize];
        self.fill(offset, &mut bytes)?;
        Ok(bytes)
    }
}

impl dyn Source + '_ {
    pub fn read<T: FromBytes>(&self, offset: u64) -> io::Result<T> {
        let mut bytes = vec![0; size_of::<T>()];
        self.fill(offset, &mut bytes)?;
        Ok(T::read_from_bytes(&bytes).expect("the size is that of the type"))
    }
}

impl Source for File {
    fn size(&self) -> io::Result<u64> {
        Ok(self.metadata()?.len())
    }

    fn fill(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.read_exact_at(buffer, offset)
    }
}

impl Source for &[u8] {
    fn size(&self) -> io::Result<u64> {
        Ok(self.len() as u64)
    }

    fn fill(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        io::Read::read_exact(&mut self.get(offset as usize..).unwrap_or_default(), buffer)
    }
}

impl Source for Vec<u8> {
    fn size(&self) -> io::Result<u64> {
        self.as_slice().size()
    }

    fn fill(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        Source::fill(&self.as_slice(), offset, buffer)
    }
}
