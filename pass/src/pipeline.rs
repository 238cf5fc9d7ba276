//! What runs at each of LLVM's hooks, and in what order.
//!
//! ```text
//!                       at=source            at=optimized
//! before the optimiser  instrument
//! within it             simplify_markers
//! after it              finish               instrument, finish
//! ```
//!
//! `for=pgo` and `use` do all their work early, after the first clean-up: see [`pgo`].
//!
//! Each of LLVM's pipelines that has the first hook has the last, even the compile step of LTO. So
//! no marker outlives its pipeline, and the state between the stages can stay in memory.

use std::ffi::OsStr;

use pathprof_options::{At, DEFER_VARIABLE, Link, Options, SIGNATURE, VARIABLE};

use crate::instrument::{self, defer};
use crate::ir::{Unit, marker};
use crate::llvm::{Function, Hook, Module, Passes};
use crate::lower::{self, Lowering};
use crate::optimize::{self, Stage};
use crate::pgo;

/// Moves markers out of the optimiser's way.
fn simplify_markers(function: Function, unit: &Unit, stage: Stage) {
    if stage == Stage::BeforeVectorizer {
        optimize::hoist_markers_above_tail_calls(function, unit, stage);
    }
    optimize::fold_selects(function);
    optimize::sink_counts(&function.analyze().with_simplified_loops(), unit, stage);
}

/// Makes the markers as cheap as they can be.
fn optimize_markers(functions: &[Function], unit: &mut Unit, is_o0: bool) {
    for &function in functions {
        optimize::hoist_markers_above_tail_calls(function, unit, Stage::Finished);
    }
    if is_o0 || !unit.map.mode.counts() {
        return;
    }
    functions.iter().copied().for_each(optimize::isolate_short_cycles);
    // A node has room for its own function's words alone.
    if !unit.map.mode.samples() && !unit.map.mode.has_contexts() {
        optimize::merge_counts(functions, unit);
    }
    for function in functions.iter().filter(|function| !function.has("optnone")) {
        let analyses = function.analyze().with_simplified_loops();
        let mut latches = optimize::sink_counts(&analyses, unit, Stage::Finished);
        latches.extend(optimize::count_at_headers(&analyses, &latches));
        // Left in place, an empty latch would cost a jump on every iteration.
        latches.into_iter().for_each(|latch| latch.remove_if_empty());
    }
}

fn finish(module: Module, units: Vec<Unit>, link: Link, is_o0: bool) -> Result<(), String> {
    let mut lowering = Lowering::new(module, &units, link, is_o0);
    for mut unit in units {
        let functions = unit.functions_with_markers(module);
        optimize_markers(&functions, &mut unit, is_o0);
        lowering.lower(&unit, &functions)?;
    }
    lowering.finish();
    Ok(())
}

/// Either build of profile-guided optimisation.
fn guide(module: Module, hook: Hook, is_o0: bool, options: Options) -> Result<bool, String> {
    if !matches!(hook, Hook::AfterCleanUp | Hook::Named) || !pgo::prepare(module, is_o0) {
        return Ok(false);
    }
    if options.at == At::Source {
        return Err(
            "at=source cannot be used with for=pgo or use, which choose their own point".into()
        );
    }
    if let Some(profile) = &options.use_profile {
        pgo::apply(module, profile, &instrument::directory_of(module))?;
        return Ok(true);
    }
    let units = instrument::run(module, &options, is_o0)?;
    if !units.is_empty() {
        finish(module, units, options.link, is_o0)?;
    }
    lower::add_hooks(module, options.mode);
    pgo::keep_functions_apart(module);
    Ok(true)
}

#[derive(Default)]
pub struct Pipeline {
    /// The units whose markers have yet to be lowered.
    pending: Vec<Unit>,
}

impl Passes for Pipeline {
    fn run_on_module(
        &mut self,
        module: Module,
        hook: Hook,
        is_o0: bool,
        named: &OsStr,
    ) -> Result<bool, String> {
        module.sign(SIGNATURE);
        let was_deferred = module.remove_codegen_warnings();
        let options = read_options(module, named)?;
        if options.is_pgo() {
            return guide(module, hook, is_o0, options);
        }
        if let Some(for_link) = std::env::var_os(DEFER_VARIABLE) {
            defer::record(module, &options.filter, &for_link);
            return Ok(true);
        }
        let is_early = matches!(hook, Hook::BeforeOptimizer | Hook::AfterCleanUp);
        if self.pending.is_empty() && (options.at == At::Source || !is_early) {
            self.pending = instrument::run(module, &options, is_o0)?;
        }
        let has_markers = !self.pending.is_empty();
        if has_markers && !is_early {
            finish(module, std::mem::take(&mut self.pending), options.link, is_o0)?;
        }
        // Their maps stay. Their code may call what the program is not linked with.
        let drops_unused = options.keeps_unused() && !is_early;
        if drops_unused {
            module.remove_unused_globals();
        }
        let has_hooks = !is_early && lower::add_hooks(module, options.mode);
        Ok(has_markers || has_hooks || was_deferred || drops_unused)
    }

    fn run_on_function(&mut self, function: Function, is_before_vectorizer: bool) -> bool {
        let stage = if is_before_vectorizer { Stage::BeforeVectorizer } else { Stage::Simplifying };
        let unit = self.pending.first().filter(|_| marker::any_in(function));
        unit.inspect(|unit| simplify_markers(function, unit, stage)).is_some()
    }
}

/// A later source overrides an earlier one.
fn read_options(module: Module, named: &OsStr) -> Result<Options, String> {
    let mut options = Options::default();
    options.apply(&defer::recorded(module)).map_err(|error| error.to_string())?;
    let variable = std::env::var_os(VARIABLE).unwrap_or_default();
    options.apply(&variable).map_err(|error| format!("{VARIABLE}: {error}"))?;
    options.apply(named).map_err(|error| error.to_string())?;
    Ok(options)
}
