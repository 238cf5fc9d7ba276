//! Reads profile files, which running programs may be writing to at the time.

mod contexts;
mod foreign;
mod linked;
mod live;
mod records;
mod samples;
mod slab;
mod source;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use pathprof_abi::file::{MAGIC, VERSION};
use zerocopy::FromBytes;

use self::source::Source;
use crate::v1::records::{HEADER_BYTES, Header};
use crate::{Error, Reader, limits, trace, v1, v2};
use pathprof_profile::counts::Profile;
use pathprof_profile::trace::Trace;

impl Reader {
    /// Reads a profile, or the counts of a trace.
    pub fn read(&mut self, path: &Path) -> Result<Profile, Error> {
        self.read_source(&open(path)?)
    }

    pub fn read_trace(&mut self, path: &Path) -> Result<Trace, Error> {
        let source = open(path)?;
        self.trace_in(&source)?.ok_or_else(|| read_header(&source).err().unwrap_or(Error::NoTrace))
    }

    pub fn read_bytes(&mut self, bytes: &[u8]) -> Result<Profile, Error> {
        self.read_source(&Source::Memory(bytes.to_vec()))
    }

    fn trace_in(&mut self, source: &Source) -> Result<Option<Trace>, Error> {
        let size = source.size()?;
        if source.read_vec(0, size.min(trace::MAGIC.len() as u64))? != trace::MAGIC {
            return Ok(None);
        }
        trace::decode(&source.read_vec(0, size)?, self).map(Some)
    }

    fn read_source(&mut self, source: &Source) -> Result<Profile, Error> {
        if let Some(trace) = self.trace_in(source)? {
            let contexts = self.replays_traces.then(|| trace.contexts()).flatten();
            return Ok(Profile { contexts: contexts.unwrap_or_default(), ..trace.profile() });
        }
        let header = read_header(source)?;
        let sealed_bytes = header.sealed_bytes.get();
        if sealed_bytes != !header.sealed_bytes_inverted.get() {
            return Err(Error::damaged("its header gives two sizes for its sealed part"));
        }
        Error::check_limit("the size of its sealed part", sealed_bytes, limits::HELD_BYTES)?;
        let sealed = source.read_vec(HEADER_BYTES, sealed_bytes)?;
        if crc32fast::hash(&sealed) != header.sealed_checksum.get() {
            return Err(Error::damaged("its checksum does not match"));
        }
        let build_of = |map: &[u8]| Ok(self.build(map)?.1);
        let mut profile = match sealed.first() {
            None => Profile::default(),
            Some(&v2::TAG) => v2::sealed::decode(&sealed, build_of)?,
            Some(_) => v1::sealed::decode(&sealed, build_of)?,
        };
        drop(sealed);
        live::add_records(source, &header, HEADER_BYTES + sealed_bytes, self, &mut profile)?;
        Ok(profile)
    }
}

fn open(path: &Path) -> Result<Source, Error> {
    let mut file = File::open(path)?;
    if file.metadata()?.is_file() {
        return Ok(Source::File(file));
    }
    // A pipe cannot seek, so it is held whole, but only once it is known to be a profile.
    let mut bytes = Vec::new();
    file.by_ref().take(HEADER_BYTES).read_to_end(&mut bytes)?;
    if bytes.starts_with(&MAGIC) || bytes.starts_with(&trace::MAGIC) {
        file.take(limits::HELD_BYTES).read_to_end(&mut bytes)?;
        Error::check_limit("the size of the stream", bytes.len() as u64, limits::HELD_BYTES)?;
    }
    Ok(Source::Memory(bytes))
}

fn read_header(source: &Source) -> Result<Header, Error> {
    let start = source.read_vec(0, source.size()?.min(HEADER_BYTES))?;
    if start.is_empty() {
        return Err(Error::Empty);
    }
    if !start.starts_with(&MAGIC) && !MAGIC.starts_with(&start) {
        return Err(foreign::identify(&start));
    }
    // The version comes first, since a later one may have a shorter header.
    match start.get(MAGIC.len()..).and_then(<[u8]>::first_chunk).copied().map(u32::from_le_bytes) {
        Some(1..=VERSION) | None => {}
        Some(0) => return Err(Error::damaged("its format version is 0")),
        Some(newer) => return Err(Error::Newer(newer)),
    }
    Header::read_from_bytes(&start)
        .map_err(|_| Error::Cut { actual: start.len() as u64, needed: HEADER_BYTES })
}
