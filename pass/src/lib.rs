//! The LLVM pass plugin.
//!
//! It works in two stages. [`instrument`] numbers each function's paths and puts a [`marker`]
//! wherever one ends. [`lower`] runs after the optimiser, and turns markers into counting code.
//! Between the two, with `at=source`, markers are inlined and folded like any other call.
#![deny(unsafe_code)]

mod apply;
mod arch;
mod choice;
mod defer;
mod describe;
mod descriptor;
mod effects;
mod graph;
mod induction;
mod instrument;
mod later_paths;
mod layout;
#[allow(unsafe_code)]
mod llvm;
mod lower;
mod marker;
mod path_ends;
mod peel;
mod promote;
mod refine;
mod select;
mod tables;
mod tail_calls;
mod tally;

use std::ffi::OsStr;

use pathprof_options::{At, Options};

use crate::llvm::{Hook, Module, Value};
use crate::promote::Stage;

/// Returns whether the module may have changed.
fn run_on_module(module: Module, hook: Hook, is_o0: bool, named: &OsStr) -> Result<bool, String> {
    let mut options = Options::default();
    options.apply(defer::recorded(module)).map_err(|error| error.to_string())?;
    let variable = std::env::var_os(pathprof_options::VARIABLE).unwrap_or_default();
    options.apply(&variable).map_err(|error| format!("{}: {error}", pathprof_options::VARIABLE))?;
    options.apply(named).map_err(|error| error.to_string())?;

    if let Some(for_link) = std::env::var_os(pathprof_options::DEFER_VARIABLE) {
        defer::record(module, &options.filter, &for_link);
        return Ok(true);
    }

    let is_early = hook == Hook::BeforeOptimizer;
    let is_due = !is_early || options.at == At::Source;
    // Markers that still wait to be lowered mean that this module has had its turn.
    let has_instrumented = is_due
        && descriptor::pending(module).is_none()
        && instrument::run(module, &options, !is_o0 && options.at == At::Optimized)?;
    let has_lowered = !is_early && lower::run(module, options.link, is_o0);
    Ok(has_instrumented || has_lowered)
}

/// Moves markers out of the optimiser's way. Returns whether the function may have changed.
fn run_on_function(function: Value, stage: Stage) -> bool {
    let has_markers = descriptor::pending(function.module()).is_some() && marker::any_in(function);
    if has_markers {
        if stage == Stage::BeforeVectorizer {
            tail_calls::count_first(function, true);
        }
        refine::run(function);
        let mut analyses = llvm::Analyses::new(function);
        analyses.simplify_loops();
        promote::run(&analyses, stage);
    }
    has_markers
}
