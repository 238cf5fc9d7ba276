//! Finds the compiler flags that a profiled build lacked for its sample profile to be whole.

use std::collections::{BTreeMap, BTreeSet};

use pathprof_profile::map::ModuleMap;
use pathprof_profile::program::{Function, Program};

use super::collect::has_probes;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum BuildFlag {
    DebugInfoForProfiling,
    PseudoProbes,
    UniqueNames,
    LineTables,
}

/// For each flag, the names of the modules that needed it and were compiled without it.
pub fn missing_flags(program: &Program) -> BTreeMap<BuildFlag, Vec<&[u8]>> {
    let is_keyed_by_probe = program.functions.iter().any(has_probes);
    let mut modules: BTreeMap<_, Vec<&Function>> = BTreeMap::new();
    for function in &program.functions {
        let module = &*function.module;
        modules.entry((&module.name[..], &module.directory)).or_default().push(function);
    }
    let mut missing: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for ((name, _), functions) in modules {
        for flag in missing_from_module(&functions, is_keyed_by_probe) {
            missing.entry(flag).or_default().push(name);
        }
    }
    missing
}

fn missing_from_module(functions: &[&Function], is_keyed_by_probe: bool) -> Vec<BuildFlag> {
    let module = &*functions[0].module;
    if functions.iter().all(|function| function.map().scope.is_none()) {
        return vec![BuildFlag::LineTables];
    }
    if is_keyed_by_probe && !functions.iter().any(|function| has_probes(function)) {
        return vec![BuildFlag::PseudoProbes];
    }
    let mut missing = Vec::new();
    if !is_keyed_by_probe && !module.debug_info_for_profiling {
        missing.push(BuildFlag::DebugInfoForProfiling);
    }
    if !has_unique_names(module) && has_static_function(module) {
        missing.push(BuildFlag::UniqueNames);
    }
    missing
}

fn has_unique_names(module: &ModuleMap) -> bool {
    const MARK: &[u8] = b".__uniq.";
    module.names.iter().any(|name| name.windows(MARK.len()).any(|part| part == MARK))
}

/// Whether the flag would have renamed anything.
fn has_static_function(module: &ModuleMap) -> bool {
    let is_compilers_own = |symbol: &[u8]| {
        [&b"__"[..], b"_GLOBAL_", b"."].iter().any(|prefix| symbol.starts_with(prefix))
    };
    let mut local = module.functions.iter().filter(|function| function.is_local);
    if local.any(|function| !is_compilers_own(&module[function.symbol])) {
        return true;
    }
    // A static function may survive only as inlined code from the module's own file, whose full
    // name is in no other debug info.
    if !module.debug_info_for_profiling {
        return false;
    }
    let defined: BTreeSet<_> = module.functions.iter().map(|function| function.symbol).collect();
    module.scopes.iter().any(|scope| {
        let symbol = &module[scope.symbol];
        let may_be_static = symbol.starts_with(b"_ZL") || !symbol.starts_with(b"_");
        may_be_static
            && !defined.contains(&scope.symbol)
            && module.name.ends_with(&module[scope.file].name)
    })
}
