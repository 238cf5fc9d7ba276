//! What runs at each of LLVM's hooks, and in what order.
//!
//! ```text
//!                       at=source            at=optimized
//! before the optimiser  instrument
//! within it             simplify_markers
//! after it              finish               instrument, finish
//! ```
//!
//! Each of LLVM's pipelines that has the first hook has the last, even the compile step of LTO. So
//! no marker outlives its pipeline, and the state between the stages can stay in memory.

use std::ffi::OsStr;

use pathprof_options::{At, DEFER_VARIABLE, Link, Options, SIGNATURE, VARIABLE};

use crate::instrument::{self, defer};
use crate::ir::{ModuleState, Preheaders, marker};
use crate::llvm::{Function, Hook, Module, Passes};
use crate::lower::Lowering;
use crate::optimize::{self, Stage};

/// Moves markers out of the optimiser's way.
fn simplify_markers(function: Function, state: &ModuleState, stage: Stage) {
    if stage == Stage::BeforeVectorizer {
        optimize::hoist_markers_above_tail_calls(function, state, stage);
    }
    optimize::fold_selects(function);
    optimize::sink_counts(&function.analyze().with_simplified_loops(), state, stage);
}

/// Makes the markers as cheap as they can be, and then turns them into code.
fn finish(module: Module, mut state: ModuleState, link: Link, is_o0: bool) {
    let functions: Vec<_> = module.functions().filter(|&each| marker::any_in(each)).collect();
    for &function in &functions {
        optimize::hoist_markers_above_tail_calls(function, &state, Stage::Finished);
    }
    let optimizes_counts = !is_o0 && state.map.mode.counts();
    if optimizes_counts {
        functions.iter().copied().for_each(optimize::isolate_short_cycles);
        if !state.map.mode.samples() {
            optimize::merge_counts(&functions, &mut state);
        }
    }
    // The map is final from here on.
    let lowering = Lowering::new(module, &state, link, &functions);
    for function in functions {
        let mut preheaders = Preheaders::default();
        if optimizes_counts && !function.has("optnone") {
            let analyses = function.analyze().with_simplified_loops();
            let mut latches = optimize::sink_counts(&analyses, &state, Stage::Finished);
            latches.extend(optimize::count_at_headers(&analyses, &latches));
            preheaders = Preheaders::of_call_free_loops(&analyses);
            // Left in place, an empty latch would cost a jump on every iteration.
            latches.into_iter().for_each(|latch| latch.remove_if_empty());
        }
        lowering.lower(function, &preheaders);
    }
    marker::remove_declarations(module);
}

#[derive(Default)]
pub struct Pipeline {
    /// Present for as long as the module has markers.
    pending: Option<ModuleState>,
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
        if let Some(for_link) = std::env::var_os(DEFER_VARIABLE) {
            defer::record(module, &options.filter, &for_link);
            return Ok(true);
        }
        let (is_early, at_source) = (hook == Hook::BeforeOptimizer, options.at == At::Source);
        if self.pending.is_none() && (at_source || !is_early) {
            self.pending = instrument::run(module, &options, !is_o0 && !at_source)?;
        }
        let has_markers = self.pending.is_some();
        if let Some(state) = self.pending.take_if(|_| !is_early) {
            finish(module, state, options.link, is_o0);
        }
        // Their maps stay. Their code may call what the program is not linked with.
        let drops_unused = options.keeps_unused() && !is_early;
        if drops_unused {
            module.remove_unused_globals();
        }
        Ok(has_markers || was_deferred || drops_unused)
    }

    fn run_on_function(&mut self, function: Function, is_before_vectorizer: bool) -> bool {
        let stage = if is_before_vectorizer { Stage::BeforeVectorizer } else { Stage::Simplifying };
        let state = self.pending.as_ref().filter(|_| marker::any_in(function));
        state.inspect(|state| simplify_markers(function, state, stage)).is_some()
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
