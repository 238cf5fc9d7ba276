//! Writes a profile in other tools' formats. `docs/guides/export.md` says what each one holds.

mod coverage;
pub mod dot;
pub mod folded;
pub mod lcov;
pub mod llvm_sample;
pub mod pprof;
pub mod stacks;
