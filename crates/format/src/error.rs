//! Why a file could not be read. Each message reads on from the file's name and a colon.

use pathprof_abi::file::VERSION;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("the file is empty, so no instrumented program has run into it")]
    Empty,
    #[error("not a pathprof profile{}", .0.map(|kind| format!(": it is {kind}")).unwrap_or_default())]
    Foreign(Option<&'static str>),
    #[error(
        "a profile from LLVM 2.9 to 3.3, which holds no graph; \
         `pathprof decode` lists its numbers when given only such files"
    )]
    Legacy,
    #[error(
        "the profile has format version {0}, which is newer than this pathprof reads \
         ({VERSION}); use the pathprof that built the program"
    )]
    Newer(u32),
    #[error(
        "the trace has format version {found}, which is newer than this pathprof reads \
         ({newest}); use the pathprof that recorded it"
    )]
    NewerTrace { found: u32, newest: u32 },
    #[error("a profile of counts, not a trace; `pathprof wpp record` makes a trace")]
    NoTrace,
    #[error("the profile is cut short (truncated): it has {actual} bytes and needs {needed}")]
    Cut { actual: u64, needed: u64 },
    #[error("the profile is damaged: {0}")]
    Damaged(String),
    #[error("the profile is damaged: {0}")]
    NoSuchPath(#[from] pathprof_profile::NoSuchPath),
    #[error("the profile is damaged: a path map cannot be decoded: {0}")]
    Numbering(#[from] pathprof_paths::InvalidNumbering),
    #[error("the profile is damaged: {0}")]
    Grammar(#[from] pathprof_sequitur::InvalidGrammar),
    #[error("{0}")]
    Part(String),
    #[error("the profile is damaged or too large: {what} is {size}, and the limit is {limit}")]
    TooLarge { what: &'static str, size: u64, limit: u64 },
    #[error("{what} would be {size}, and no pathprof reads more than {limit}")]
    TooLargeToWrite { what: &'static str, size: u64, limit: u64 },
}

impl Error {
    pub(crate) fn damaged(cause: impl Into<String>) -> Self {
        Self::Damaged(cause.into())
    }

    pub(crate) fn check_output(what: &'static str, size: u64, limit: u64) -> Result<(), Self> {
        if size > limit { Err(Self::TooLargeToWrite { what, size, limit }) } else { Ok(()) }
    }

    pub(crate) fn check_limit(what: &'static str, size: u64, limit: u64) -> Result<(), Self> {
        if size > limit { Err(Self::TooLarge { what, size, limit }) } else { Ok(()) }
    }
}
