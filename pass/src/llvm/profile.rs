//! The metadata and passes of profile-guided optimisation.

use super::bind::Span;
use super::handles::{Block, Call, Function, Module};

/// A count at or above `hot` is hot, and one at or below `cold` is cold.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Thresholds {
    pub hot: u64,
    pub cold: u64,
}

#[repr(C)]
pub struct CallTarget<'a> {
    symbol: Span<'a, u8>,
    file: Span<'a, u8>,
    count: u64,
}

impl<'a> CallTarget<'a> {
    /// `file` is the source file of a local function.
    pub fn new(symbol: &'a [u8], file: Option<&'a [u8]>, count: u64) -> Self {
        Self { symbol: Span::new(symbol), file: Span::new(file.unwrap_or_default()), count }
    }
}

/// Those that run passes may erase any function, and so end the life of every other handle.
impl Module {
    shim! {
        pub fn inline_small_functions(self, threshold: i32, for_hinted: i32)
            = pathprof_inline_small_functions;
        pub fn promote_indirect_calls(self) = pathprof_promote_indirect_calls;
        fn summarize(self, functions: Span<Span<u64>>) -> Thresholds = pathprof_set_summary;
    }

    /// Takes the counts of the whole program, each function's with its entry count first.
    pub fn set_profile_summary(self, functions: &[Vec<u64>]) -> Thresholds {
        assert!(functions.iter().all(|counts| !counts.is_empty()));
        self.summarize(Span::new(&Vec::from_iter(functions.iter().map(|it| Span::new(it)))))
    }
}

impl Function {
    shim! {
        pub fn set_entry_count(self, count: u64) = pathprof_set_entry_count;
        pub fn keep_profile_name(self) = pathprof_keep_profile_name;
        /// Whether a call may go to a copy of it instead, and that could be inlined.
        pub fn can_be_cloned(self) -> bool = pathprof_can_be_cloned;
        pub fn local_clone(self) -> Function = pathprof_clone_function;
    }
}

impl Block {
    shim! {
        /// How often it runs, for a block by which an irreducible loop is entered.
        pub fn set_header_weight(self, count: u64) = pathprof_set_header_weight;
        fn set_weights(self, weights: Span<u32>) = pathprof_set_branch_weights;
    }

    /// Takes a weight for each successor.
    pub fn set_branch_weights(self, weights: &[u32]) {
        assert_eq!(weights.len(), self.successors().count());
        self.set_weights(Span::new(weights));
    }
}

impl Call {
    shim! {
        fn set_values(self, total: u64, targets: Span<CallTarget>) = pathprof_set_call_targets;
        fn redirect(self, function: Function) = pathprof_set_callee;
    }

    pub fn set_callee(self, function: Function) {
        assert!(self.has_type_of(function));
        self.redirect(function);
    }

    /// The most frequent target comes first.
    pub fn set_targets(self, total: u64, targets: &[CallTarget]) {
        self.set_values(total, Span::new(targets));
    }
}
