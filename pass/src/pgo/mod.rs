//! Profile-guided optimisation: `for=pgo` makes a profile, and `use` gives it to the optimiser.
//!
//! ```text
//! for=pgo   prepare -> instrument and lower -> the rest of the optimiser
//! use       prepare -> match, specialise, weigh, promote -> the rest of the optimiser
//! ```
//!
//! Both builds see each function at the same early point, so its blocks are matched by their
//! order and edges, and no line number matters. A profile only ever sets metadata or chooses among
//! transformations that are right for any counts. So a wrong one makes a slower program at worst.

mod annotate;
mod counts;
mod matching;
mod specialize;

use std::ffi::CStr;
use std::path::Path;

use pathprof_format::Reader;
use pathprof_profile::flow::Flow;
use pathprof_profile::program::Program;
use pathprof_profile::text::escape_path;

use self::matching::Matches;
use crate::llvm::Module;

/// On each function that has been prepared. Under LTO the same hook runs again in the link.
const PREPARED: &CStr = c"pathprof-prepared";

/// The limits of clang's own pre-inliner, which has the same purpose.
const INLINE_THRESHOLD: i32 = 75;
const INLINE_THRESHOLD_FOR_HINTED: i32 = 325;

/// Inlines the smallest functions, which gives each copy counts of its own and makes the training
/// run faster. Returns false if the module has been here before.
pub fn prepare(module: Module, is_o0: bool) -> bool {
    let defined = || module.functions().filter(|function| function.is_defined());
    if defined().next().is_none() || defined().any(|function| function.tag(PREPARED).is_some()) {
        return false;
    }
    if !is_o0 {
        module.inline_small_functions(INLINE_THRESHOLD, INLINE_THRESHOLD_FOR_HINTED);
    }
    defined().for_each(|function| function.add_tag(PREPARED, c""));
    true
}

/// Keeps the optimiser from merging functions whose counting code has already been laid out.
pub fn keep_functions_apart(module: Module) {
    for function in module.functions().filter(|it| it.is_defined() && !it.has("alwaysinline")) {
        function.add_attributes(&["noinline"]);
    }
}

pub fn apply(module: Module, file: &Path, directory: &[u8]) -> Result<(), String> {
    let profile = Reader::default().read(file);
    let profile = profile.map_err(|error| format!("use: {}: {error}", escape_path(file)))?;
    let program = Program::of(profile, false);
    let matches = Matches::new(module, directory, &program);
    if let Some(shortfall) = matches.shortfall(module, &program, &escape_path(file)) {
        eprintln!("pathprof: {shortfall}");
    }
    if matches.functions.is_empty() {
        return Ok(());
    }
    let thresholds = module.set_profile_summary(&summary(&program));
    let mut instances = matches.functions;
    specialize::clone_for_contexts(&mut instances, &program, thresholds);
    instances.iter().for_each(|instance| annotate::annotate(instance, &program, thresholds));
    module.promote_indirect_calls();
    Ok(())
}

/// LLVM calls a count hot if the counts above it are less than 99% of all.
fn summary(program: &Program) -> Vec<Vec<u64>> {
    // LLVM sums the counts, and gives the largest two values a meaning of their own.
    const LARGEST: u64 = 1 << 48;
    let functions = program.functions.iter().filter(|function| function.build.is_for_pgo);
    let counts = functions.map(|function| {
        let paths = function.paths.values().map(|tally| tally.count);
        [Flow::of(function).entries]
            .into_iter()
            .chain(paths)
            .map(|count| count.min(LARGEST))
            .collect()
    });
    counts.collect()
}
