//! Which functions, lines and branches ran, derived from the paths, and which paths did not.

mod conditions;
mod counts;
mod files;
mod generated;
mod suggest;
mod untested;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::AddAssign;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pathprof_paths::EndKind;
use pathprof_profile::map::Bytes;
use pathprof_profile::names::{demangle, is_rust};
use pathprof_profile::program::{Function, Program};

pub use self::files::Doubt;
use self::files::Files;
pub use self::untested::Against;
use crate::source::{Source, Sources};

pub struct Coverage<'a> {
    pub program: &'a Program,
    files: Files<'a>,
}

/// The counts of one source file, summed over every compiled copy of its code.
pub struct FileCoverage {
    pub path: PathBuf,
    pub source: Arc<Source>,
    /// By the line of the declaration, and what tells apart the functions of one line.
    pub functions: BTreeMap<(u32, String), SourceFunction>,
    pub lines: BTreeMap<u32, u64>,
    /// How often each way out of a decision was taken: true then false, or in a switch's order.
    pub decisions: BTreeMap<DecisionKey, Vec<u64>>,
}

/// A function as it is written. A template or a generic is one, whatever its instances.
#[derive(Default)]
pub struct SourceFunction {
    pub name: String,
    pub line: u32,
    /// The last line that has code of its own.
    pub last_line: u32,
    /// By demangled name, each instance's symbol and calls.
    pub instances: BTreeMap<String, (Bytes, u64)>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct DecisionKey {
    pub line: u32,
    pub column: u32,
    /// Tells apart the decisions that one macro puts at the same column.
    ordinal: u32,
    ways: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Functions,
    Lines,
    Branches,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ratio {
    pub covered: u64,
    pub total: u64,
}

pub struct UntestedPath<'a> {
    pub function: &'a Function,
    pub number: u64,
    pub path: pathprof_paths::Path,
    /// How often it ran in the other profile.
    pub count_against: Option<u128>,
    /// Whether other paths took all of its edges, so that no other kind of coverage misses it.
    pub all_edges_covered: bool,
}

impl<'a> Coverage<'a> {
    /// Of the user's own files that are `wanted`. System headers and libraries are left out.
    pub fn of(
        program: &'a Program,
        sources: &'a Sources,
        wanted: &'a dyn Fn(&Path) -> bool,
    ) -> Self {
        let mut files = Files::new(sources, wanted);
        program.functions.iter().for_each(|function| counts::add(function, &mut files));
        files.settle();
        Self { program, files }
    }

    /// In the order of their paths.
    pub fn files(&self) -> impl Iterator<Item = &FileCoverage> {
        self.files.all()
    }

    /// The files whose identity or contents are not certain.
    pub fn doubts(&self) -> &BTreeMap<Doubt, Vec<PathBuf>> {
        &self.files.doubts
    }

    /// The functions that were called never to return, such as `exit` and `longjmp`. The paths that
    /// their callers' callers were on did not finish, and so are not counted.
    pub fn escapes(&self) -> BTreeSet<&'a [u8]> {
        let mut escapes = BTreeSet::new();
        for function in self.program.functions.iter().filter(|it| it.symbol() != b"main") {
            for (_, path, _) in function.decoded_paths().filter(|it| it.1.end == EndKind::NoReturn)
            {
                let block = &function.map().blocks[path.blocks[path.blocks.len() - 1] as usize];
                let callee =
                    block.calls.last().and_then(|call| Some(&function.module[call.callee?]));
                // With `for=coverage`, an exception or a panic ends a path in each frame.
                let unwinds = |it: &[u8]| {
                    it.starts_with(b"__cxa_")
                        || it.starts_with(b"_ZSt")
                        || is_rust(it) && !demangle(it).contains("process::")
                };
                escapes.extend(callee.filter(|it| !(function.build.keeps_unused && unwinds(it))));
            }
        }
        for function in &self.program.functions {
            escapes.remove(function.symbol());
        }
        escapes
    }

    pub fn total(&self, kind: Kind) -> Ratio {
        let mut total = Ratio::default();
        self.files().for_each(|file| total += file.ratio(kind));
        total
    }
}

impl FileCoverage {
    pub fn ratio(&self, kind: Kind) -> Ratio {
        match kind {
            Kind::Functions => Ratio::of(self.functions.values().map(SourceFunction::calls)),
            Kind::Lines => Ratio::of(self.lines.values().copied()),
            Kind::Branches => Ratio::of(self.decisions.values().flatten().copied()),
        }
    }

    /// The decisions on one line, from left to right.
    pub fn decisions_on(&self, line: u32) -> impl Iterator<Item = (&DecisionKey, &Vec<u64>)> {
        let first = DecisionKey { line, column: 0, ordinal: 0, ways: 0 };
        self.decisions.range(first..).take_while(move |(key, _)| key.line == line)
    }

    /// The first and last line of each stretch of code that never ran.
    pub fn missed_ranges(&self) -> Vec<(u32, u32)> {
        let lines = Vec::from_iter(&self.lines);
        let stretches =
            lines.chunk_by(|a, b| (*a.1 == 0) == (*b.1 == 0)).filter(|it| *it[0].1 == 0);
        stretches.map(|it| (*it[0].0, *it[it.len() - 1].0)).collect()
    }
}

impl SourceFunction {
    pub fn calls(&self) -> u64 {
        self.instances.values().fold(0, |sum, (_, calls)| sum.saturating_add(*calls))
    }
}

impl Kind {
    pub const ALL: [Self; 3] = [Self::Functions, Self::Lines, Self::Branches];
}

impl Ratio {
    pub fn of(counts: impl IntoIterator<Item = u64>) -> Self {
        let mut ratio = Self::default();
        counts
            .into_iter()
            .for_each(|count| ratio += Self { covered: (count > 0).into(), total: 1 });
        ratio
    }

    /// `None` if there is nothing to cover.
    pub fn share(self) -> Option<f64> {
        (self.total > 0).then(|| self.covered as f64 / self.total as f64)
    }

    pub fn is_under(self, percent: f64) -> bool {
        100.0 * (self.covered as f64) < percent * self.total as f64
    }
}

impl AddAssign for Ratio {
    fn add_assign(&mut self, other: Self) {
        self.covered += other.covered;
        self.total += other.total;
    }
}
