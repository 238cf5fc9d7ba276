//! Finds the plugins, the runtime and the header that came with the command.
//!
//! They are in `PATHPROF_LIB_DIR` if that is set. Otherwise they are inside the executable (after
//! `cargo install`), beside it (in a checkout) or in `../lib/pathprof` (in a tarball).

use std::env;
use std::fs::DirBuilder;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result, ensure};
use pathprof_toolchain::RUNTIME;

use crate::atomic_file;

/// The files that are inside the executable.
pub struct Bundle {
    /// A digest of the files, which names the folder that they are unpacked into.
    pub id: &'static str,
    pub files: &'static [(&'static str, &'static [u8])],
}

/// The executable sets this as it starts.
pub static BUNDLE: OnceLock<Bundle> = OnceLock::new();

/// The absolute path of one of the files that [`pathprof_toolchain`] names.
pub fn file(name: impl AsRef<Path>) -> Result<PathBuf> {
    let path = library_folder()?.join(name);
    ensure!(path.is_file(), "{} is missing; `pathprof doctor` says how to get it", path.display());
    Ok(path)
}

fn library_folder() -> Result<PathBuf> {
    if let Some(folder) = variable("PATHPROF_LIB_DIR") {
        ensure!(folder.is_dir(), "PATHPROF_LIB_DIR is {}, which is no folder", folder.display());
        return Ok(std::path::absolute(folder)?);
    }
    if let Some(bundle) = BUNDLE.get().filter(|bundle| !bundle.files.is_empty()) {
        return in_cache("the plugin", |cache| unpack_into(bundle, cache));
    }
    let executable = env::current_exe().context("cannot find the pathprof executable")?;
    let beside = executable.parent().unwrap_or(Path::new("/"));
    let in_tarball = beside.parent().unwrap_or(beside).join("lib/pathprof");
    [beside.to_owned(), in_tarball].into_iter().find(|folder| folder.join(RUNTIME).is_file()).context(
        "this pathprof came without its plugin and runtime. In a checkout, run `cargo xtask build` \
         and use target/release/pathprof; or set PATHPROF_LIB_DIR to their folder",
    )
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// Lets `unpack` fill the user's cache or, where that fails, a temporary folder.
pub fn in_cache(what: &str, unpack: impl Fn(&Path) -> Result<PathBuf>) -> Result<PathBuf> {
    let cache = variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
    if let Some(cache) = cache.filter(|cache| cache.is_absolute()) {
        match unpack(&cache.join("pathprof")) {
            Ok(folder) => return Ok(folder),
            Err(error) => tracing::debug!("{error:#}"),
        }
    }
    private_temporary_folder().and_then(|folder| unpack(&folder)).with_context(|| {
        format!("cannot unpack {what}; set XDG_CACHE_HOME to a folder that you can write to")
    })
}

/// Compilers run what is in this folder, so nobody else may be able to write there.
fn private_temporary_folder() -> Result<PathBuf> {
    let user = rustix::process::geteuid().as_raw();
    let folder = std::path::absolute(env::temp_dir())?.join(format!("pathprof-{user}"));
    DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
    let found = fs_err::symlink_metadata(&folder)?;
    let is_private = found.is_dir() && found.uid() == user && found.mode() & 0o077 == 0;
    ensure!(is_private, "{} is open to other users", folder.display());
    Ok(folder)
}

/// Each file appears whole or not at all, so the jobs of a parallel build may all do this at once.
fn unpack_into(bundle: &Bundle, cache: &Path) -> Result<PathBuf> {
    let folder = cache.join(bundle.id);
    for (name, bytes) in bundle.files {
        let path = folder.join(name);
        if !path.metadata().is_ok_and(|file| file.len() == bytes.len() as u64) {
            fs_err::create_dir_all(path.parent().unwrap_or(&folder))?;
            atomic_file::replace(&path, |out| Ok(out.write_all(bytes)?))?;
        }
    }
    Ok(folder)
}
