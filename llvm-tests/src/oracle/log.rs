//! Builds the logging copy of a program, runs it, and reads its log.

use std::fmt;
use std::io::Read;
use std::path::PathBuf;
use std::sync::LazyLock;

use anyhow::{Result, bail};

use super::probes::Probes;
use super::replay::{Event, Replay};
use super::{IR_DIR, Subject};
use crate::{Decoded, Output, Run, Sandbox};

/// The size of an entry, and of the counts before the first.
const WORD: u64 = 8;
/// Added to a frame, in place of a probe, in the entry that names a caller.
const IS_CALLER: usize = 1 << 31;
const ENTRIES_PER_READ: u64 = 1 << 16;

static LOGGER: LazyLock<Vec<u8>> =
    LazyLock::new(|| crate::sandbox::object_of("logger.c", include_str!("logger.c")));

/// The program ran for more blocks than [`Subject::log_limit`] allows.
#[derive(Debug)]
pub struct TooLong;

impl fmt::Display for TooLong {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("the program runs too long to log")
    }
}

impl std::error::Error for TooLong {}

/// Every block that one run entered. It lasts as long as its sandbox.
pub struct Log {
    /// What the program did without pathprof.
    pub output: Output,
    pub(super) probes: Probes,
    pub(super) entries: u64,
    file: PathBuf,
}

impl Log {
    /// Logs the IR that [`Subject::build`] saved.
    pub fn record(sandbox: &Sandbox, subject: &Subject) -> Result<Self> {
        let mut probes = Probes { logs_callers: subject.mode.has_contexts(), ..Probes::default() };
        let mut clang = subject.compiler(sandbox);
        let modules = saved_modules(sandbox)?;
        // In the order of the sources, since the linker keeps the first copy of an inline function.
        for (index, source) in subject.sources.iter().enumerate() {
            let name = format!("source_filename = \"{}\"", source.display());
            let is_only = subject.sources.len() == 1;
            match modules.iter().find(|module| is_only || module.contains(&name)) {
                Some(module) => {
                    clang.arg(sandbox.write(format!("logged-{index}.ll"), probes.add_to(module)))
                }
                // A module that holds only data is not saved.
                None => clang.arg(source).args(&subject.flags),
            };
        }
        clang.arg(sandbox.write("logger.o", &*LOGGER)).args(&subject.link);
        clang.args(["-O0", "-g0", "-o", "logged"]).checked()?;

        let file = sandbox.path("oracle.log");
        fs_err::File::create(&file)?.set_len((subject.log_limit + 1) * WORD)?;
        let output =
            sandbox.with_deadline(sandbox.path("logged")).args(&subject.arguments).finish()?;
        let mut count = [0; size_of::<u32>()];
        fs_err::File::open(&file)?.read_exact(&mut count)?;
        let entries: u64 = u32::from_le_bytes(count).into();
        if entries > subject.log_limit {
            bail!(TooLong);
        }
        Ok(Self { output, probes, entries, file })
    }

    /// Cuts the log into paths, and visits calls and finished paths in the order they happened.
    ///
    /// Where to cut a function with too many paths is the profiler's choice, so that, and nothing
    /// else, is taken from `profile`.
    pub fn replay(&self, profile: &Decoded, mut visit: impl FnMut(Event)) -> Result<()> {
        let mut replay = Replay::new(&self.probes, profile);
        let mut file = fs_err::File::open(&self.file)?;
        file.read_exact(&mut [0; WORD as usize])?;
        let mut left = self.entries;
        while left > 0 {
            let entries = left.min(ENTRIES_PER_READ);
            let mut bytes = vec![0; (entries * WORD) as usize];
            file.read_exact(&mut bytes)?;
            for &entry in bytes.as_chunks().0 {
                let entry = u64::from_le_bytes(entry);
                let (frame, word) = (entry as u32 as usize, (entry >> 32) as usize);
                match word.checked_sub(IS_CALLER) {
                    Some(caller) => replay.set_caller(frame, caller),
                    None => replay.step(frame, word, &mut visit)?,
                }
            }
            left -= entries;
        }
        replay.finish(&mut visit);
        Ok(())
    }
}

fn saved_modules(sandbox: &Sandbox) -> Result<Vec<String>> {
    let files = fs_err::read_dir(sandbox.path(IR_DIR))?;
    files.map(|file| Ok(fs_err::read_to_string(file?.path())?)).collect()
}
