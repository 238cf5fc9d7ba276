//! Finds the function that a direct call reaches, as the linker did.

use std::collections::HashMap;

use pathprof_profile::names::{are_aliases, demangle, is_rust};
use pathprof_profile::program::{Function, Program};

pub(super) struct Symbols<'a> {
    functions: &'a [Function],
    by_name: HashMap<&'a str, Vec<usize>>,
}

impl<'a> Symbols<'a> {
    pub fn of(program: &'a Program) -> Self {
        let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
        for (index, function) in program.functions.iter().enumerate() {
            by_name.entry(function.name.as_str()).or_default().push(index);
        }
        Self { functions: &program.functions, by_name }
    }

    /// `None` if the callee is not instrumented.
    pub fn resolve(&self, caller: &Function, symbol: &[u8]) -> Option<usize> {
        let candidates = self.by_name.get(demangle(symbol).as_str())?.iter().map(|&index| {
            let function = &self.functions[index];
            let is_near = (&function.build.name, &function.build.directory)
                == (&caller.build.name, &caller.build.directory);
            (index, function, is_near)
        });
        // Another file's static function is out of reach. rustc's copies of an inline function are
        // local too, but are summed under one file.
        let reachable = candidates.filter(|(_, function, is_near)| {
            are_aliases(function.symbol(), symbol)
                && (*is_near || !function.is_local() || is_rust(symbol))
        });
        let best = reachable.max_by_key(|&(_, function, is_near)| {
            let is_own_static = is_near && function.is_local();
            (is_own_static, !function.paths.is_empty(), function.symbol() == symbol, is_near)
        });
        best.map(|(index, ..)| index)
    }
}
