//! Writes a profile in other tools' formats. `docs/guides/export.md` says what each one holds.
//!
//! A new format is a file here, and a row of [`FORMATS`].

mod callgrind;
mod dot;
mod folded;
mod lcov;
mod llvm_sample;
mod pprof;
mod stacks;

use std::collections::BTreeMap;
use std::io::{self, Write};

use pathprof_analysis::select::FunctionFilter;
use pathprof_analysis::source::Sources;
use pathprof_profile::program::Program;
use pathprof_profile::sampling::Sampling;
use pathprof_profile::weight::Weight;

/// In the order of `pathprof export --help`.
pub const FORMATS: &[Format] = &[
    llvm_sample::FORMAT,
    pprof::FORMAT,
    lcov::FORMAT,
    lcov::FORMAT_2,
    folded::FORMAT,
    dot::FORMAT,
    callgrind::FORMAT,
];

pub struct Format {
    pub name: &'static str,
    pub help: &'static str,
    /// Which of the flags that only some formats take apply to this one.
    pub flags: &'static [&'static str],
    pub is_text: bool,
    /// Whether it shows who called a function, and so needs the functions that were not asked for.
    pub has_callers: bool,
    /// Fails if there is nothing to export, and warns of what the export will lack.
    pub check: fn(&Program) -> anyhow::Result<()>,
    pub write: fn(&mut dyn Write, &Export) -> io::Result<()>,
}

/// What is to be exported.
pub struct Export {
    /// Only the functions that were asked for, unless the format [has callers](Format::has_callers).
    pub program: Program,
    pub functions: FunctionFilter,
    /// The samples of the whole program, so that shares stay shares of the whole.
    pub events: BTreeMap<String, Sampling>,
    pub sources: Sources,
    pub weight: Weight,
    /// Whether to include the code that never ran.
    pub all: bool,
}
