//! Writes profile files.

use std::fs::File;
use std::io::Write;
use std::mem::offset_of;
use std::os::unix::fs::FileExt;
use std::path::Path;

use pathprof_abi::file::{MAGIC, VERSION};
use pathprof_profile::counts::Profile;
use zerocopy::{FromZeros, IntoBytes};

use crate::v1::records::Header;
use crate::{Error, v2};

/// Writes a header and a sealed part, with no live records.
///
/// Equal profiles give equal bytes. If a reader would refuse the result, nothing is written.
pub fn write(profile: &Profile, mut out: impl Write) -> Result<(), Error> {
    let sealed = v2::sealed::encode(profile)?;
    let header = Header {
        magic: MAGIC,
        version: VERSION.into(),
        sealed_checksum: crc32fast::hash(&sealed).into(),
        sealed_bytes: (sealed.len() as u64).into(),
        sealed_bytes_inverted: (!(sealed.len() as u64)).into(),
        ..Header::new_zeroed()
    };
    out.write_all(header.as_bytes())?;
    Ok(out.write_all(&sealed)?)
}

/// While this lives, programs that were built for version 1 can add to a profile of version 2.
///
/// They look only at the version in the header, and pass over all that version 2 added. So the
/// header says 1 meanwhile. A newer program sets it back, and a reader takes either.
pub struct OpenToVersion1(File);

impl OpenToVersion1 {
    /// `None` unless the file is a profile of version 2 that can be written.
    pub fn new(path: &Path) -> Option<Self> {
        let file = File::options().read(true).write(true).open(path).ok()?;
        let mut header = Header::new_zeroed();
        file.read_exact_at(header.as_mut_bytes(), 0).ok()?;
        let opened = (header.magic == MAGIC && header.version == 2).then(|| Self(file))?;
        opened.set_version(1).ok().map(|()| opened)
    }

    fn set_version(&self, version: u32) -> std::io::Result<()> {
        self.0.write_all_at(&version.to_le_bytes(), offset_of!(Header, version) as u64)
    }
}

impl Drop for OpenToVersion1 {
    fn drop(&mut self) {
        // If this fails, the profile still opens.
        let _ = self.set_version(2);
    }
}
