//! Chooses the functions to instrument, and says why the others cannot be.

use std::collections::HashSet;
use std::ffi::CStr;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use pathprof_options::Filter;

use super::tables::{full_path, path_of};
use crate::llvm::{DebugLocation, Function, Instruction, Module, Opcode};

/// On every function that the pass has considered, so that a later run leaves it alone.
const SEEN: &CStr = c"pathprof-seen";

#[derive(Default)]
pub struct Selection {
    pub chosen: Vec<Function>,
    pub skipped: Vec<(Function, &'static str)>,
    pub filtered_out: Vec<Function>,
}

impl Selection {
    pub fn new(module: Module, filter: &Filter) -> Self {
        let too_early = run_before_start_up(module);
        let main_file = full_path(&directory_of(module), module.source_name());
        let mut selection = Self::default();
        for function in module.functions() {
            if !function.is_defined() || function.tag(SEEN).is_some() {
                continue;
            }
            let file = function.subprogram().map_or_else(|| main_file.clone(), path_of);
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

/// Where the module was compiled.
pub fn directory_of(module: Module) -> Vec<u8> {
    match module.compile_unit().directory.get() {
        [] => std::env::current_dir().unwrap_or_default().into_os_string().into_vec(),
        given => given.to_vec(),
    }
}

/// Each file that some of the function's code is from. Without debug information there are none.
fn files_in(function: Function) -> impl Iterator<Item = PathBuf> {
    let locations = function.instructions().filter_map(Instruction::location);
    let scopes = locations.flat_map(DebugLocation::inline_stack).map(DebugLocation::scope);
    let mut seen = HashSet::new();
    function.subprogram().into_iter().chain(scopes).filter(move |&at| seen.insert(at)).map(path_of)
}

fn obstacle(function: Function, too_early: &HashSet<Function>) -> Option<&'static str> {
    let is_funclet = |at: Instruction| at.is(Opcode::CATCHSWITCH) || at.is(Opcode::CLEANUPPAD);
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
fn run_before_start_up(module: Module) -> HashSet<Function> {
    let mut found = HashSet::new();
    let mut pending: Vec<_> = module.ifunc_resolvers().collect();
    while let Some(callee) = pending.pop() {
        if let Some(function) = callee.as_function().filter(|&each| found.insert(each)) {
            pending.extend(function.instructions().filter_map(|at| Some(at.as_call()?.callee())));
        }
    }
    found
}
