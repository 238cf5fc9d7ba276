//! The arguments that say where source files are.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use clap::builder::{OsStringValueParser, TypedValueParser};
use pathprof_analysis::source::{SearchPaths, Sources};

#[derive(clap::Args)]
pub struct SourceArgs {
    /// Look for source files under DIR, if they have moved since the build (repeatable)
    #[arg(long, value_name = "DIR")]
    source_root: Vec<PathBuf>,
    /// Read the source files that were built under OLD from NEW (repeatable)
    #[arg(long, value_name = "OLD=NEW", value_parser = OsStringValueParser::new().try_map(parse_remap))]
    remap: Vec<(PathBuf, PathBuf)>,
}

impl SourceArgs {
    pub fn sources(&self) -> Sources {
        Sources::new(SearchPaths { roots: self.source_root.clone(), remaps: self.remap.clone() })
    }
}

fn parse_remap(argument: OsString) -> Result<(PathBuf, PathBuf), &'static str> {
    let halves = argument.as_bytes().splitn(2, |&byte| byte == b'=');
    let mut paths = halves.map(|bytes| OsStr::from_bytes(bytes).into());
    paths.next().zip(paths.next()).ok_or("expected OLD=NEW, such as /build/src=/home/me/src")
}
