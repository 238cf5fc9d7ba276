//! Names the flags that the profiled build lacked, and what the export loses by that.

use std::collections::{BTreeMap, BTreeSet};

use pathprof_profile::map::ModuleMap;

use super::collect::has_probes;
use super::text::is_writable;
use pathprof_profile::program::{Function, Program};
use pathprof_profile::text::escape_bytes;

pub const FLAGS: &str =
    "-gline-tables-only -fdebug-info-for-profiling -funique-internal-linkage-names";

pub fn warnings(program: &Program) -> Vec<String> {
    let is_keyed_by_probe = program.functions.iter().any(has_probes);
    let mut modules: BTreeMap<_, Vec<&Function>> = BTreeMap::new();
    for function in &program.functions {
        let module = &*function.module;
        modules.entry((&module.name[..], &module.directory)).or_default().push(function);
    }
    let mut lacking: BTreeMap<_, Vec<&[u8]>> = BTreeMap::new();
    for ((name, _), functions) in modules {
        for lack in lacks(&functions, is_keyed_by_probe) {
            lacking.entry(lack).or_default().push(name);
        }
    }
    let mut warnings: Vec<_> = lacking
        .into_iter()
        .map(|((flag, loss), modules)| {
            format!("{} compiled without {flag}, so {loss}", subject(&modules))
        })
        .collect();
    let symbols = program.functions.iter().map(Function::symbol);
    let unwritable: Vec<_> = symbols.filter(|symbol| !is_writable(symbol)).collect();
    if !unwritable.is_empty() {
        let symbols = subject(&unwritable);
        warnings.push(format!("{symbols} left out: a sample profile cannot hold such a name"));
    }
    warnings
}

/// Each flag that one module lacked, with the consequence.
fn lacks(functions: &[&Function], is_keyed_by_probe: bool) -> Vec<(&'static str, &'static str)> {
    let module = &*functions[0].module;
    if functions.iter().all(|function| function.map().scope.is_none()) {
        return vec![("-gline-tables-only", "that code is left out")];
    }
    if is_keyed_by_probe && !functions.iter().any(|function| has_probes(function)) {
        return vec![("-fpseudo-probe-for-profiling", "that code is left out")];
    }
    let mut lacks = Vec::new();
    if !is_keyed_by_probe && !module.debug_info_for_profiling {
        lacks.push(("-fdebug-info-for-profiling", "the branches of one line share one count"));
    }
    if !has_unique_names(module) && has_static_function(module) {
        lacks.push((
            "-funique-internal-linkage-names",
            "static functions of one name share their counts, and a build that has the flag \
             finds none",
        ));
    }
    lacks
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

/// `a.c was`, or `a.c and 2 more were`.
fn subject(names: &[&[u8]]) -> String {
    match names.len() - 1 {
        0 => format!("{} was", escape_bytes(names[0])),
        more => format!("{} and {more} more were", escape_bytes(names[0])),
    }
}
