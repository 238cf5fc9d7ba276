//! Path maps: all that is needed to turn a module's counters back into blocks and source lines.

use pathprof_paths::{Numbering, Path};

/// A file name or symbol, which need not be UTF-8.
pub type Bytes = Vec<u8>;

macro_rules! index_into {
    ($name:ident, $field:ident, $item:ty) => {
        #[doc = concat!("An index into [`ModuleMap::", stringify!($field), "`].")]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl std::ops::Index<$name> for ModuleMap {
            type Output = $item;

            fn index(&self, id: $name) -> &$item {
                &self.$field[id.0 as usize]
            }
        }
    };
}

index_into!(NameId, names, [u8]);
index_into!(FileId, files, SourceFile);
index_into!(ScopeId, scopes, Scope);
index_into!(LocationId, locations, Location);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum At {
    Optimized,
    Source,
}

/// The set of things that instrumented code records.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Mode {
    counts: bool,
    samples: bool,
    traces: bool,
    has_contexts: bool,
}

impl Mode {
    pub const COUNT: Self =
        Self { counts: true, samples: false, traces: false, has_contexts: false };
    pub const SAMPLE: Self = Self { samples: true, ..Self::COUNT };
    pub const TRACE: Self =
        Self { counts: false, samples: false, traces: true, has_contexts: false };

    pub const fn with_contexts(self) -> Self {
        Self { has_contexts: true, ..self }
    }

    /// Whether paths are counted in each calling context.
    pub fn has_contexts(self) -> bool {
        self.has_contexts
    }

    /// Whether each path adds to a counter.
    pub fn counts(self) -> bool {
        self.counts
    }

    /// Whether function entries and path ends poll for a sample.
    pub fn samples(self) -> bool {
        self.samples
    }

    /// Whether function entries and path ends go to the recorder, in order.
    pub fn traces(self) -> bool {
        self.traces
    }
}

/// One build of one compiled unit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ModuleMap {
    /// The source file as the compiler was given it.
    pub name: Bytes,
    /// Where the compiler ran, which tells `a/util.c` from `b/util.c` when both are `util.c`.
    pub directory: Bytes,
    pub at: At,
    pub mode: Mode,
    /// Whether it was built with `-g` or the like, even if these functions have no lines.
    pub has_debug_info: bool,
    /// Whether it has the functions that nothing calls too, as with `for=coverage`.
    pub keeps_unused: bool,
    /// Whether it was built with `for=pgo`, and so shows each function as `use` will meet it.
    pub is_for_pgo: bool,
    /// Whether it was built with `-fdebug-info-for-profiling`.
    pub debug_info_for_profiling: bool,
    /// Symbols and block names.
    pub names: Vec<Bytes>,
    pub files: Vec<SourceFile>,
    pub scopes: Vec<Scope>,
    pub locations: Vec<Location>,
    pub functions: Vec<FunctionMap>,
    pub skipped: Vec<Skipped>,
    /// The size of one thread's counters, in 64-bit words.
    pub slab_words: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SourceFile {
    /// What a relative `name` is relative to.
    pub directory: Bytes,
    pub name: Bytes,
    /// The compiler's digest of the file in lower-case hex: MD5, SHA-1 or SHA-256, by its length.
    pub checksum: Option<String>,
}

/// A source function, and the file that some of its code came from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Scope {
    /// The linkage name if the debug info has one, or else the plain name.
    pub symbol: NameId,
    pub file: FileId,
    /// The line at which the function is declared.
    pub function_line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub scope: ScopeId,
    /// From 1. It is 0 only in a call site or probe that the compiler gave no line.
    pub line: u32,
    /// In bytes from 1, or 0 if unknown.
    pub column: u32,
    /// As the IR holds it: base, duplication factor and copy, still encoded.
    pub discriminator: u32,
    /// The call that this code was inlined into. It always has a lower index.
    pub inlined_at: Option<LocationId>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FunctionMap {
    /// Equal in two modules exactly when their path numbers mean the same, as for copies of one
    /// inline function, whose counts are then summed.
    pub key: u64,
    pub symbol: NameId,
    /// Whether it has internal linkage.
    pub is_local: bool,
    /// Whether the optimiser may have changed it before the pass saw it.
    pub optimized: bool,
    /// `None` without debug info.
    pub scope: Option<ScopeId>,
    /// The function as the pass received it. Block 0 is the entry.
    pub blocks: Vec<Block>,
    pub numbering: Numbering,
    pub counters: Counters,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    /// Empty if the compiler discarded names.
    pub name: NameId,
    /// Leaves out what makes no code: phis, stack slots, lifetime markers and the like.
    pub instructions: u32,
    /// In the order of the instructions, without neighbouring repeats or line 0.
    pub locations: Vec<LocationId>,
    /// In order, without inline assembly or intrinsics, except a `memcpy`, `memmove` or `memset`
    /// whose length is unknown or too large to inline.
    pub calls: Vec<Call>,
    /// The conditions that are computed with `select` and so decide no path.
    pub selects: Vec<LocationId>,
    /// Empty without `-fpseudo-probe-for-profiling`.
    pub probes: Vec<Probe>,
    /// Whether it is in a loop that the vectoriser made.
    pub vectorized: bool,
    /// Whether it is in a loop that the optimiser unrolled, or in such a loop's remainder.
    pub unrolled: bool,
    pub terminator: Terminator,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Call {
    /// `None` for an indirect call.
    pub callee: Option<NameId>,
    pub location: Option<LocationId>,
    /// A tail call or no-return call: the path is counted before the call is made.
    pub after_path_end: bool,
}

/// A call to `llvm.pseudoprobe`, which stands for one block of a function before it was optimised.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Probe {
    /// Gives the function and the calls that it was inlined into. Its line may be 0.
    pub location: LocationId,
    pub index: u32,
    /// LLVM's hash of that function's graph.
    pub checksum: u64,
}

/// How a block ends. Targets are block indices, and a decision is located by its condition.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Terminator {
    /// `ret`, `resume` or `unreachable`.
    Exit,
    Jump(u32),
    Branch {
        condition: Option<LocationId>,
        if_true: u32,
        if_false: u32,
    },
    /// Case values are sign-extended, and keep only their low 64 bits.
    Switch {
        condition: Option<LocationId>,
        default: u32,
        cases: Vec<(i64, u32)>,
    },
    Invoke {
        normal: u32,
        unwind: u32,
    },
    /// A computed goto or `asm goto`.
    Indirect {
        location: Option<LocationId>,
        targets: Vec<u32>,
    },
}

impl Terminator {
    /// Where the choice among the targets is made.
    pub fn decision(&self) -> Option<LocationId> {
        match *self {
            Self::Branch { condition: at, .. }
            | Self::Switch { condition: at, .. }
            | Self::Indirect { location: at, .. } => at,
            Self::Exit | Self::Jump(_) | Self::Invoke { .. } => None,
        }
    }

    /// Every target, in order. One block can appear more than once.
    pub fn successors(&self) -> impl Iterator<Item = u32> {
        let (pair, cases, list): (_, &[_], &[_]) = match *self {
            Self::Exit => ([None; 2], &[], &[]),
            Self::Jump(target) => ([Some(target), None], &[], &[]),
            Self::Branch { if_true: first, if_false: second, .. }
            | Self::Invoke { normal: first, unwind: second } => {
                ([Some(first), Some(second)], &[], &[])
            }
            Self::Switch { default, ref cases, .. } => ([Some(default), None], cases, &[]),
            Self::Indirect { ref targets, .. } => ([None; 2], &[], targets),
        };
        pair.into_iter()
            .flatten()
            .chain(cases.iter().map(|case| case.1))
            .chain(list.iter().copied())
    }

    pub fn targets(&self) -> Vec<u32> {
        self.successors().collect()
    }
}

/// Where in a slab a function's paths are counted. A path's count is the sum of its places.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Counters {
    pub arrays: Vec<CounterArray>,
    /// For the paths that no array covers.
    pub table: Option<CounterTable>,
}

/// Path `first_path + i` is counted in word `first_word + i`, for each `i` below `paths`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CounterArray {
    pub first_path: u64,
    pub paths: u64,
    pub first_word: u64,
}

/// Laid out as `pathprof_abi::table` says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CounterTable {
    pub first_word: u64,
    pub bits: u8,
}

/// A function that could not be instrumented.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Skipped {
    pub symbol: NameId,
    pub reason: String,
}

impl FunctionMap {
    /// IR instructions in one run of a path, without those of the functions that it calls.
    pub fn instructions(&self, path: &Path) -> u64 {
        path.blocks.iter().map(|&block| u64::from(self.blocks[block as usize].instructions)).sum()
    }
}

impl ModuleMap {
    /// A location, then each call that it was inlined into, outwards.
    pub fn inline_stack(&self, innermost: LocationId) -> impl Iterator<Item = &Location> {
        std::iter::successors(Some(&self[innermost]), |at| at.inlined_at.map(|id| &self[id]))
    }
}
