//! The real programs that pathprof is measured and tested on: where their sources are, and how to
//! build and run them. Each prints one checksum.

#![forbid(unsafe_code)]

mod packages;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;
use fs_err as fs;

pub use packages::{cache_dir, crate_sources, debian_tarball};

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
    Pcre2,
    Meshopt,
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

    /// Programs of other kinds, which show whether tuning on the six carries over.
    pub const HELD_OUT: [Self; 2] = [Self::Pcre2, Self::Meshopt];

    /// The six and the two that were held out.
    pub const EIGHT: [Self; 8] = [
        Self::Lua,
        Self::Sqlite,
        Self::Zlib,
        Self::Zstd,
        Self::Json,
        Self::Kernels,
        Self::Pcre2,
        Self::Meshopt,
    ];

    /// The arguments for another input than [`Program::run_args`] gives, on which PGO trains.
    pub fn training_args(self) -> Result<Vec<OsString>> {
        Ok(vec![match self {
            Self::Lua => driver("lua_training.lua").into(),
            Self::Zlib | Self::Zstd | Self::Pcre2 => {
                zstd_dir()?.join("compress/zstd_compress.c").into()
            }
            _ => "training".into(),
        }])
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Lua => "lua",
            Self::Sqlite => "sqlite",
            Self::Zlib => "zlib",
            Self::Zstd => "zstd",
            Self::Json => "json",
            Self::Kernels => "kernels",
            Self::Pcre2 => "pcre2",
            Self::Meshopt => "meshopt",
        }
    }

    /// Fetches the sources, unless they are already in [`cache_dir`].
    pub fn fetch(self) -> Result<Program> {
        Ok(match self {
            Self::Lua => {
                let lua = crate_sources("lua-src", "551.1.1")?.join("lua-5.4.9");
                Program::driven_by("lua_main.c")
                    .using(&lua, &["-DLUA_USE_POSIX"])
                    .compiling(sources_in(&lua, &[])?)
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
                Program::driven_by("codec_work.c")
                    .using(&zlib, &["-DZLIB"])
                    .compiling(sources_in(&zlib, &["gz"])?)
                    .run_on(sqlite_dir()?.join("sqlite3.c"))
            }
            Self::Zstd => {
                let zstd = zstd_dir()?;
                Program::driven_by("codec_work.c")
                    .using(&zstd, &["-DZSTD", "-DZSTD_DISABLE_ASM"])
                    .compiling(sources_in(&zstd.join("common"), &[])?)
                    .compiling(sources_in(&zstd.join("compress"), &[])?)
                    .compiling(sources_in(&zstd.join("decompress"), &[])?)
                    .run_on(sqlite_dir()?.join("sqlite3.c"))
            }
            // The library is the header in Debian's nlohmann-json3-dev.
            Self::Json => Program::driven_by("json_work.cpp"),
            Self::Kernels => Program::driven_by("kernels_work.c"),
            Self::Pcre2 => {
                let pcre2 = crate_sources("pcre2-sys", "0.2.10")?.join("upstream");
                let defines = ["-DHAVE_CONFIG_H", "-DPCRE2_CODE_UNIT_WIDTH=8", "-DSUPPORT_UNICODE"];
                let included = ["pcre2_jit_match", "pcre2_jit_misc", "pcre2_ucptables"];
                Program::driven_by("pcre2_work.c")
                    .using(&pcre2.join("include"), &defines)
                    .compiling(sources_in(&pcre2.join("src"), &included)?)
                    .run_on(sqlite_dir()?.join("sqlite3.c"))
            }
            Self::Meshopt => {
                let meshopt = crate_sources("meshopt", "0.7.0")?.join("vendor/src");
                Program::driven_by("meshopt_work.cpp")
                    .using(&meshopt, &[])
                    .compiling(sources_in(&meshopt, &[])?)
            }
        })
    }
}

impl Program {
    /// All that a compiler needs to build the program in one command, except `-O`, `-g` and `-o`.
    pub fn compile_args(&self) -> Vec<OsString> {
        let sources = self.sources.iter().map(OsString::from);
        self.flags.iter().cloned().chain(sources).chain(LINK_FLAGS.map(OsString::from)).collect()
    }

    /// A program of one file in `bench/workloads/`.
    pub fn driven_by(name: &str) -> Self {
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

    pub fn run_on(mut self, input: impl Into<OsString>) -> Self {
        self.run_args.push(input.into());
        self
    }
}

/// A file in `bench/workloads/`.
pub fn driver(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("workloads").join(name)
}

fn zstd_dir() -> Result<PathBuf> {
    Ok(crate_sources("zstd-sys", "2.2.1")?.join("zstd/lib"))
}

fn sqlite_dir() -> Result<PathBuf> {
    Ok(crate_sources("libsqlite3-sys", "0.41.0")?.join("sqlite3"))
}

/// The C and C++ files in `dir`, but for those whose names start with one of `except`.
fn sources_in(dir: &Path, except: &[&str]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(dir)? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_source = name.ends_with(".c") || name.ends_with(".cpp");
        if is_source && !except.iter().any(|prefix| name.starts_with(prefix)) {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}
