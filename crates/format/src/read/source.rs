//! Bytes that can be read at any offset.
//!
//! A file is read and not mapped, so that one that shrinks gives an error and not SIGBUS.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use zerocopy::FromBytes;

use crate::Error;

pub(super) enum Source {
    File(File),
    Memory(Vec<u8>),
}

impl Source {
    /// The size now. A running program may make it larger.
    pub fn size(&self) -> io::Result<u64> {
        match self {
            Self::File(file) => Ok(file.metadata()?.len()),
            Self::Memory(bytes) => Ok(bytes.len() as u64),
        }
    }

    pub fn fill(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        match self {
            Self::File(file) => file.read_exact_at(buffer, offset),
            Self::Memory(bytes) => {
                io::Read::read_exact(&mut bytes.get(offset as usize..).unwrap_or_default(), buffer)
            }
        }
    }

    pub fn check_size(&self, needed: u64) -> Result<(), Error> {
        let actual = self.size()?;
        if actual < needed { Err(Error::Cut { actual, needed }) } else { Ok(()) }
    }

    /// Allocates only for bytes that exist.
    pub fn read_vec(&self, offset: u64, length: u64) -> Result<Vec<u8>, Error> {
        self.check_size(offset.saturating_add(length))?;
        let mut bytes = vec![0; length as usize];
        self.fill(offset, &mut bytes)?;
        Ok(bytes)
    }

    pub fn read<T: FromBytes>(&self, offset: u64) -> Result<T, Error> {
        let mut bytes = vec![0; size_of::<T>()];
        self.fill(offset, &mut bytes)?;
        Ok(T::read_from_bytes(&bytes).expect("the size is that of the type"))
    }
}
