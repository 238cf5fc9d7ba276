//! The real programs that pathprof is measured and tested on: where their sources are, and how to
//! build and run them. Each prints one checksum.

#![forbid(unsafe_code)]

mod packages;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;
use fs_err as fs;

pub use packages::{cache_dir, crate_sources};

/// What every workload is linked with.
pub const LINK_FLAGS: [&str; 2] = ["-lm", "-pthread"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Workload {
    Lua,
    Sqlite,
    Zlib,
    Zstd,
    Json,
    Kernels,
}

/// A workload whose sources are on disk.
#[derive(Clone, Debug)]
pub struct Program {
    /// Whether it needs `clang++`.
    pub is_cxx: bool,
    /// Its `-I` and `-D` flags. The caller chooses `-O` and `-g`.
    pub flags: Vec<OsString>,
    /// The driver, then the program's own files.
    pub sources: Vec<PathBuf>,
    /// For zlib and zstd, a thread count may follow these.
    pub run_args: Vec<OsString>,
}

impl Workload {
    /// The programs that the targets are stated for.
    pub const SIX: [Self; 6] =
        [Self::Lua, Self::Sqlite, Self::Zlib, Self::Zstd, Self::Json, Self::Kernels];

    pub fn name(self) -> &'static str {
        match self {
            Self::Lua => "lua",
            Self::Sqlite => "sqlite",
            Self::Zlib => "zlib",
            Self::Zstd => "zstd",
            Self::Json => "json",
            Self::Kernels => "kernels",
        }
    }

    /// Fetches the sources, unless they are already in [`cache_dir`].
    pub fn fetch(self) -> Result<Program> {
        Ok(match self {
            Self::Lua => {
                let lua = crate_sources("lua-src", "551.1.1")?.join("lua-5.4.9");
                Program::driven_by("lua_main.c")
                    .using(&lua, &["-DLUA_USE_POSIX"])
                    .compiling(c_files(&lua)?)
                    .run_on(driver("lua_work.lua"))
            }
            Self::Sqlite => {
                let sqlite = sqlite_dir()?;
                Program::driven_by("sqlite_work.c")
                    .using(&sqlite, &[])
                    .compiling([sqlite.join("sqlite3.c")])
            }
            Self::Zlib => {
                let zlib = crate_sources("libz-sys", "1.1.33")?.join("src/zlib");
                let is_gzip = |file: &PathBuf| {
                    file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"gz"))
                };
                Program::driven_by("codec_work.c")
                    .using(&zlib, &["-DZLIB"])
                    .compiling(c_files(&zlib)?.into_iter().filter(|file| !is_gzip(file)))
                    .run_on(sqlite_dir()?.join("sqlite3.c"))
            }
            Self::Zstd => {
                let zstd = crate_sources("zstd-sys", "2.2.1")?.join("zstd/lib");
                Program::driven_by("codec_work.c")
                    .using(&zstd, &["-DZSTD", "-DZSTD_DISABLE_ASM"])
                    .compiling(c_files(&zstd.join("common"))?)
                    .compiling(c_files(&zstd.join("compress"))?)
                    .compiling(c_files(&zstd.join("decompress"))?)
                    .run_on(sqlite_dir()?.join("sqlite3.c"))
            }
            // The library is the header in Debian's nlohmann-json3-dev.
            Self::Json => Program::driven_by("json_work.cpp"),
            Self::Kernels => Program::driven_by("kernels_work.c"),
        })
    }
}

impl Program {
    /// All that a compiler needs to build the program in one command, except `-O`, `-g` and `-o`.
    pub fn compile_args(&self) -> Vec<OsString> {
        let sources = self.sources.iter().map(OsString::from);
        self.flags.iter().cloned().chain(sources).chain(LINK_FLAGS.map(OsString::from)).collect()
    }

    fn driven_by(name: &str) -> Self {
        Self {
            is_cxx: name.ends_with(".cpp"),
            flags: Vec::new(),
            sources: vec![driver(name)],
            run_args: Vec::new(),
        }
    }

    fn using(mut self, headers: &Path, defines: &[&str]) -> Self {
        self.flags.extend(["-I".into(), headers.into()]);
        self.flags.extend(defines.iter().map(OsString::from));
        self
    }

    fn compiling(mut self, sources: impl IntoIterator<Item = PathBuf>) -> Self {
        self.sources.extend(sources);
        self
    }

    fn run_on(mut self, input: PathBuf) -> Self {
        self.run_args.push(input.into());
        self
    }
}

/// A file in `bench/workloads/`.
pub fn driver(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("workloads").join(name)
}

fn sqlite_dir() -> Result<PathBuf> {
    Ok(crate_sources("libsqlite3-sys", "0.41.0")?.join("sqlite3"))
}

fn c_files(dir: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(dir)? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "c") {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}
