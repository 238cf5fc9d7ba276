//! Calls that let the runtime prepare for what the program is about to do.

use pathprof_abi::link::DROPS_ACCESS;
use pathprof_abi::symbol;
use pathprof_profile::map::Mode;

use crate::llvm::{Builder, Instruction, Module, Value};

/// These go in code that is not profiled too. Returns whether the module changed.
pub fn add_hooks(module: Module, mode: Mode) -> bool {
    if !mode.counts() {
        return false;
    }
    // A static program runs its resolvers before it has a thread pointer, and they may call
    // instrumented code in other modules.
    let resolvers = module.ifunc_resolvers().filter_map(Value::as_function);
    let mut hooks: Vec<_> = (resolvers.filter(|each| each.is_defined() && !each.has("naked")))
        .filter(|each| !each.entry().instructions().any(|at| at.calls(symbol!(before_resolver))))
        .map(|each| (Builder::at_start(each).position, symbol!(before_resolver)))
        .collect();
    for function in DROPS_ACCESS.iter().filter_map(|name| module.function(name)) {
        let calls = function.users().filter_map(Value::as_call);
        let calls = calls.filter(|call| call.callee() == function.value()).map(|call| *call);
        let is_hooked =
            |call: Instruction| call.previous().is_some_and(|at| at.calls(symbol!(keep_access)));
        hooks.extend(
            calls.filter(|&call| !is_hooked(call)).map(|call| (call, symbol!(keep_access))),
        );
    }
    for &(before, symbol) in &hooks {
        Builder::before(before).call(module.runtime_symbol(symbol).value(), &[]);
    }
    !hooks.is_empty()
}
