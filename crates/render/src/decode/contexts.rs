//! Each path's counts by calling context, for `decode --contexts`.

use std::collections::HashMap;

use pathprof_profile::context::ContextId;
use pathprof_profile::program::{Function, Program};

/// It keeps the whole program, since the callers need not be among the functions that are listed.
pub struct Contexts {
    program: Program,
    /// By function key.
    by_function: HashMap<u64, Vec<ContextId>>,
}

impl Contexts {
    pub fn of(program: Program) -> Self {
        let mut by_function = HashMap::<_, Vec<_>>::new();
        for id in program.contexts.preorder() {
            let function = &program.functions[program.contexts[id].function];
            by_function.entry(function.key_number()).or_default().push(id);
        }
        Self { program, by_function }
    }

    /// The callers, outermost first, and the count under them, the largest first. What was counted
    /// without contexts has no callers, so the counts sum to the path's.
    pub(super) fn of_path(&self, function: &Function, path: u64) -> Vec<(Vec<&Function>, u64)> {
        let Program { contexts, functions, .. } = &self.program;
        let ids = self.by_function.get(&function.key_number()).into_iter().flatten();
        let counted = ids.filter_map(|&id| {
            let count = contexts[id].paths.get(&path).filter(|tally| tally.count > 0)?.count;
            let mut callers: Vec<_> =
                contexts.chain(id).skip(1).map(|it| &functions[it.function]).collect();
            callers.reverse();
            Some((callers, count))
        });
        let mut counted: Vec<_> = counted.collect();
        let whole = function.paths[&path].count;
        let rest = counted.iter().fold(whole, |rest, (_, count)| rest.saturating_sub(*count));
        counted.extend((rest > 0).then(|| (Vec::new(), rest)));
        counted.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        counted
    }
}
