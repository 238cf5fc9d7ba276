//! Differential testing: random programs, built in random ways, against the oracle.

mod csmith;
mod emit;
mod loops;
mod pgo;
mod shape;
mod shrink;
mod statements;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::Result;
use fastrand::Rng;

use crate::oracle::{Agreement, Subject, TooLong, Undefined};
use crate::{Mode, Run, Sandbox};
pub use pgo::Trainer;

/// Csmith's programs need not end, and those that pass this limit are set aside.
const LOG_LIMIT: u64 = 2_000_000;
const DRIVER_SOURCE: &str = include_str!("driver.cpp");

static DRIVER: LazyLock<Vec<u8>> =
    LazyLock::new(|| crate::sandbox::object_of("driver.cpp", DRIVER_SOURCE));

/// Pipelines that give the pass SSA form but keep the generator's graph nearly as it is.
const LIGHT_PIPELINES: [&str; 4] = [
    "pathprof",
    "debugify,function(mem2reg),pathprof",
    "function(mem2reg),pathprof",
    "function(sroa,early-cse,simplifycfg,loop(loop-rotate,indvars)),pathprof",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Generator {
    Csmith,
    /// The shapes that Csmith never makes. Starting clang and lld takes as long as compiling a
    /// program, so several share a module.
    Ir {
        programs: usize,
    },
}

#[derive(Clone)]
enum Programs {
    C(Vec<String>),
    Ir(Vec<Vec<shape::Shape>>),
}

/// The programs of one module and one way to build it, all decided by a seed.
#[derive(Clone)]
pub struct Case {
    seed: u64,
    programs: Programs,
    subject: Subject,
}

impl Case {
    /// Any eight seeds in a row cover `-O0` to `-O3` with both values of `at`, and any 40 cover
    /// those in each mode. Contexts need `at=optimized`.
    pub fn new(generator: Generator, seed: u64) -> Result<Self> {
        let mut rng = Rng::with_seed(seed);
        let level = format!("-O{}", seed % 4);
        let mode = Self::mode_for(seed);
        let at = if seed % 8 < 4 || mode.has_contexts() { "at=optimized" } else { "at=source" };
        let (programs, mut subject) = match generator {
            Generator::Csmith => {
                let debug = if rng.u8(..3) == 0 { "-g" } else { "-g0" };
                let subject = Subject::new("case.c", &[&level, debug, csmith::INCLUDE], at);
                (Programs::C(csmith::generate(seed, &mut rng)?), subject)
            }
            Generator::Ir { programs } => {
                let mut subject = Subject::new("case.ll", &[&level], at);
                subject.link = vec!["driver.o".into(), "-lstdc++".into()];
                if rng.u8(..3) == 0 {
                    subject.passes = rng.choice(LIGHT_PIPELINES).map(String::from);
                }
                let generate = |_| shape::generate(&mut rng.fork());
                (Programs::Ir((0..programs).map(generate).collect()), subject)
            }
        };
        // Each of these reaches a thread's counters by different code.
        match rng.u8(..6) {
            0 => subject.flags.extend(["-fno-pic".into(), "-no-pie".into()]),
            1 => subject.flags.push("-fPIC".into()),
            2 => {
                subject.flags.push("-fPIC".into());
                subject.shared = true;
            }
            3 => {
                subject.flags.push("-fPIC".into());
                subject.options += ";link=executable";
            }
            _ => {}
        }
        subject.mode = mode;
        Ok(Self { seed, programs, subject })
    }

    pub fn mode_for(seed: u64) -> Mode {
        Mode::ALL[seed as usize % Mode::ALL.len()]
    }

    pub fn programs(&self) -> usize {
        match &self.programs {
            Programs::C(_) => 1,
            Programs::Ir(programs) => programs.len(),
        }
    }

    /// Two cases that share out this one's programs, unless it has only one.
    pub fn halves(&self) -> Option<[Self; 2]> {
        let Programs::Ir(all) = &self.programs else { return None };
        let halves: [_; 2] = all.split_at(all.len() / 2).into();
        (all.len() > 1).then(|| halves.map(|half| self.with(Programs::Ir(half.to_vec()))))
    }

    fn with(&self, programs: Programs) -> Self {
        Self { seed: self.seed, programs, subject: self.subject.clone() }
    }

    /// `None` if a program says nothing about the profiler: it ran too long to be checked, it ran
    /// into `unreachable`, or LLVM cannot compile it even without the plugin.
    pub fn check(&self) -> Result<Option<Agreement>> {
        let sandbox = self.sandbox();
        let log_limit = LOG_LIMIT * self.programs() as u64;
        match (Subject { log_limit, ..self.subject.clone() }).check(&sandbox) {
            Err(error) if error.is::<TooLong>() || error.is::<Undefined>() => Ok(None),
            Err(_) if !self.compiles_plainly(&sandbox) => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    /// The smallest case found, within `attempts` builds, that fails as this one does.
    pub fn shrink(&self, attempts: usize) -> Self {
        let Some(failure) = self.kind_of_failure() else { return self.clone() };
        let fails = |case: &Self| case.kind_of_failure().as_ref() == Some(&failure);
        if let Some(half) = self.halves().into_iter().flatten().find(fails) {
            return half.shrink(attempts);
        }
        self.with(match &self.programs {
            Programs::C(lines) => {
                let fails = |lines: &[_]| fails(&self.with(Programs::C(lines.to_vec())));
                Programs::C(shrink::shrink(lines, attempts, csmith::can_remove, fails))
            }
            Programs::Ir(programs) if programs.len() == 1 => {
                let fails = |shapes: &[_]| fails(&self.with(Programs::Ir(vec![shapes.to_vec()])));
                Programs::Ir(vec![shrink::shrink(&programs[0], attempts, |_| true, fails)])
            }
            together => together.clone(),
        })
    }

    /// Writes the program, and what went wrong with it, to a new folder in `parent`.
    pub fn save(&self, parent: &Path) -> Result<PathBuf> {
        let source = &self.subject.sources[0];
        let language = source.extension().unwrap_or_default().display();
        let dir = parent.join(format!("{language}-{}", self.seed));
        fs_err::create_dir_all(&dir)?;
        fs_err::write(dir.join(source), self.source())?;
        if matches!(self.programs, Programs::Ir(_)) {
            fs_err::write(dir.join("driver.cpp"), DRIVER_SOURCE)?;
        }
        let error = self.check().err().map(|error| format!("{error:#}")).unwrap_or_default();
        fs_err::write(dir.join("failure.txt"), format!("{self}\n{error}\n"))?;
        Ok(dir)
    }

    /// A new folder with what the build needs.
    fn sandbox(&self) -> Sandbox {
        let sandbox = Sandbox::new();
        sandbox.write(&self.subject.sources[0], self.source());
        if matches!(self.programs, Programs::Ir(_)) {
            sandbox.write("driver.o", &*DRIVER);
        }
        sandbox
    }

    fn compiles_plainly(&self, sandbox: &Sandbox) -> bool {
        let source = &self.subject.sources[0];
        let mut clang = sandbox.compiler_for(source);
        clang.args(&self.subject.flags).args(["-fverify-intermediate-code", "-c"]).arg(source);
        clang.arg("-fno-crash-diagnostics").checked().is_ok()
    }

    fn source(&self) -> String {
        match &self.programs {
            Programs::C(lines) => lines.join("\n"),
            Programs::Ir(programs) => emit::module(
                programs,
                self.subject.flags.contains(&"-fPIC".into()),
                self.subject.mode.has_contexts(),
            ),
        }
    }

    /// The first words of the error, which name no path or number.
    fn kind_of_failure(&self) -> Option<String> {
        Some(self.check().err()?.to_string().split_whitespace().take(3).collect())
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Subject { sources, flags, mode, options, passes, shared, .. } = &self.subject;
        write!(f, "seed {}: {}", self.seed, sources[0].display())?;
        flags.iter().try_for_each(|flag| write!(f, " {}", flag.display()))?;
        write!(f, "{} with {};{options}", if *shared { " -shared" } else { "" }, mode.options())?;
        passes.iter().try_for_each(|passes| write!(f, ", through opt -passes='{passes}'"))
    }
}
