//! Chooses the functions to instrument, and says why the others cannot be.

use std::collections::HashSet;
use std::ffi::CStr;
use std::path::PathBuf;

use pathprof_options::Filter;

use crate::llvm::{Module, Opcode, Value};
use crate::tables::full_path;

/// On every function that the pass has considered, so that a later run leaves it alone.
const SEEN: &CStr = c"pathprof-seen";

#[derive(Default)]
pub struct Selection {
    pub chosen: Vec<Value>,
    pub skipped: Vec<(Value, &'static str)>,
    pub filtered_out: Vec<Value>,
}

impl Selection {
    pub fn new(module: Module, filter: &Filter, directory: &[u8]) -> Self {
        let too_early = run_before_start_up(module);
        let mut selection = Self::default();
        for function in module.functions() {
            if !function.is_defined() || function.has_tag(SEEN) {
                continue;
            }
            let file = match function.subprogram().map(|scope| scope.facts()) {
                Some(facts) => full_path(facts.directory, facts.file),
                None => full_path(directory, module.source_name()),
            };
            if !filter.selects(function.name(), &file)
                || filter.is_wholly_foreign(files_in(function))
            {
                selection.filtered_out.push(function);
            } else if let Some(reason) = obstacle(function, &too_early) {
                selection.skipped.push((function, reason));
            } else {
                selection.chosen.push(function);
            }
        }
        selection
    }

    pub fn mark_as_seen(&self) {
        let skipped = self.skipped.iter().map(|each| &each.0);
        for function in self.chosen.iter().chain(skipped).chain(&self.filtered_out) {
            function.add_tag(SEEN, c"");
        }
    }
}

/// Each file that some of the function's code is from. Without debug information there are none.
fn files_in(function: Value) -> impl Iterator<Item = PathBuf> {
    let frames = (function.instructions().filter_map(Value::location))
        .flat_map(|innermost| std::iter::successors(Some(innermost), |at| at.inlined_at()));
    let mut seen = HashSet::new();
    (function.subprogram().into_iter().chain(frames.map(|at| at.scope())))
        .map(|scope| scope.facts())
        .filter(move |facts| seen.insert((facts.directory, facts.file)))
        .map(|facts| full_path(facts.directory, facts.file))
}

fn obstacle(function: Value, too_early: &HashSet<Value>) -> Option<&'static str> {
    let is_funclet = |at: Value| at.is(Opcode::LLVMCatchSwitch) || at.is(Opcode::LLVMCleanupPad);
    if function.has("naked") {
        Some("naked function")
    } else if function.has("noprofile") || function.has("skipprofile") {
        Some("marked no_profile_instrument_function")
    } else if too_early.contains(&function) {
        Some("ifunc resolver, or called by one: it can run before threads are set up")
    } else if function.instructions().any(is_funclet) {
        Some("Windows-style exception handling")
    } else {
        None
    }
}

/// The resolvers of ifuncs, and all that they call in this module.
fn run_before_start_up(module: Module) -> HashSet<Value> {
    let mut found = HashSet::new();
    let mut pending: Vec<_> = module.ifunc_resolvers().collect();
    while let Some(function) = pending.pop() {
        if function.is_function() && found.insert(function) {
            pending.extend(function.instructions().filter_map(Value::callee));
        }
    }
    found
}
