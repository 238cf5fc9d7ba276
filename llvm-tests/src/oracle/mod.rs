//! A second opinion on every count, which shares no code with the profiler.
//!
//! A program is built twice. One build is instrumented, and saves its IR as the pass received it.
//! The other is that IR with a call that logs each block. The log is cut into paths, which must be
//! the ones that `decode` prints, and the two builds must print the same and end the same way.

mod compare;
mod contexts;
mod flow;
mod ir;
mod log;
mod probes;
mod replay;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::{Mode, Output, Run, Sandbox, artefacts};

pub use compare::{Agreement, compare};
pub use log::{Log, TooLong};
pub use replay::{Event, Route, Undefined};

/// Where [`Subject::build`] saves the IR.
pub const IR_DIR: &str = "saved-ir";

/// A program to check. Its control flow must not depend on addresses, time or the order of its
/// threads, and a child of `fork` must not return to a logged function.
#[derive(Clone, Debug)]
pub struct Subject {
    pub sources: Vec<PathBuf>,
    /// For the compiler, such as `-O2`.
    pub flags: Vec<OsString>,
    /// Objects and libraries, which are neither instrumented nor logged.
    pub link: Vec<OsString>,
    pub mode: Mode,
    /// The other options, as in `PATHPROF_OPTIONS`.
    pub options: String,
    /// If set, the sources are IR, and `opt -passes=` this instruments them in place of clang.
    pub passes: Option<String>,
    /// Whether the instrumented code goes in a shared library. `flags` must then hold `-fPIC`.
    pub shared: bool,
    pub arguments: Vec<OsString>,
    /// The run is given up as [`TooLong`] after this many log entries.
    pub log_limit: u64,
}

impl Subject {
    pub fn new(source: impl Into<PathBuf>, flags: &[&str], options: &str) -> Self {
        Self {
            sources: vec![source.into()],
            flags: flags.iter().map(OsString::from).collect(),
            link: Vec::new(),
            mode: Mode::Count,
            options: options.into(),
            passes: None,
            shared: false,
            arguments: Vec::new(),
            log_limit: 200_000_000,
        }
    }

    /// Builds and runs it both ways, and compares. The profile is left in `llvmprof.out`.
    pub fn check(&self, sandbox: &Sandbox) -> Result<Agreement> {
        let program = self.build(sandbox)?;
        let log = Log::record(sandbox, self)?;
        self.check_run(sandbox, &program, &log)
    }

    /// Runs an instrumented build, and compares it with the log.
    pub fn check_run(&self, sandbox: &Sandbox, program: &Path, log: &Log) -> Result<Agreement> {
        let output = self.run(sandbox, program)?;
        ensure!(
            output == log.output,
            "the program behaves differently\ninstrumented: {output:?}\nplain: {:?}",
            log.output
        );
        let profile = self.mode.decode(sandbox, &[])?;
        compare(log, &profile)
    }

    /// Builds the instrumented program, passing it through LLVM's verifier.
    pub fn build(&self, sandbox: &Sandbox) -> Result<PathBuf> {
        let ir_dir = sandbox.path(IR_DIR);
        if ir_dir.exists() {
            fs_err::remove_dir_all(&ir_dir)?;
        }
        let options =
            format!("{};{};save-ir={}", self.mode.options(), self.options, ir_dir.display());
        let mut clang = self.compiler(sandbox);
        clang.args(&self.flags).arg("-fverify-intermediate-code");
        if let Some(passes) = &self.passes {
            for (index, source) in self.sources.iter().enumerate() {
                let bitcode = format!("instrumented-{index}.bc");
                let mut opt = sandbox.command(artefacts::llvm_tool("opt"));
                opt.env("PATHPROF_OPTIONS", &options).arg("-load-pass-plugin");
                opt.arg(artefacts::plugin()).arg(format!("-passes={passes}"));
                opt.arg(source).args(["-o", &bitcode]).checked()?;
                clang.arg(bitcode);
            }
        } else {
            clang.env("PATHPROF_OPTIONS", &options).args(&self.sources);
            clang.arg(format!("-fpass-plugin={}", artefacts::plugin().display()));
        }
        let program = sandbox.path("instrumented");
        clang.arg(artefacts::runtime());
        if self.shared {
            let library = sandbox.path("libinstrumented.so");
            clang.args(["-shared", "-o"]).arg(&library).checked()?;
            clang = self.compiler(sandbox);
            clang.arg(library);
        }
        clang.args(&self.link).arg("-o").arg(&program).checked()?;
        Ok(program)
    }

    /// Runs an instrumented build into a fresh `llvmprof.out`, which may thus be a trace.
    pub fn run(&self, sandbox: &Sandbox, program: &Path) -> Result<Output> {
        let profile = sandbox.path("llvmprof.out");
        if profile.exists() {
            fs_err::remove_file(profile)?;
        }
        self.mode.command(sandbox, program, "llvmprof.out").args(&self.arguments).finish()
    }

    pub(crate) fn compiler(&self, sandbox: &Sandbox) -> std::process::Command {
        let mut clang = sandbox.compiler_for(&self.sources[0]);
        clang.args(["-w", "-fno-crash-diagnostics", "-fuse-ld=lld", "-pthread", "-lm"]);
        clang
    }
}
