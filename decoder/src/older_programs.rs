//! Keeps the counts of programs that were built for format 1, when they run into a newer profile.
//!
//! [`OpenToVersion1`] lets them in, until a newer program starts and raises the version again.
//! After that they count in a sibling file, which is folded in when the run is over.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
pub use pathprof_format::OpenToVersion1;
use pathprof_format::Reader;
use pathprof_profile::text::escape_path;

use crate::output;

/// The sibling of a profile, if there is one.
pub fn sibling(profile: &Path) -> Option<PathBuf> {
    let mut name = profile.as_os_str().to_owned();
    name.push(".pathprof");
    Some(PathBuf::from(name)).filter(|sibling| sibling.is_file())
}

pub fn fold_sibling_into(profile: &Path) -> Result<()> {
    let Some(sibling) = sibling(profile) else { return Ok(()) };
    let mut reader = Reader::lazy();
    // A sibling also stands in for a file that is no profile, and the runtime has said so.
    let Ok(mut sum) = reader.read(profile) else { return Ok(()) };
    sum.add(reader.read(&sibling).with_context(|| escape_path(&sibling))?);
    output::write(Some(profile), |out| Ok(pathprof_format::write(&sum, out)?))?;
    fs_err::remove_file(&sibling)?;
    tracing::info!("moved the counts in {} into {}", escape_path(&sibling), escape_path(profile));
    Ok(())
}
