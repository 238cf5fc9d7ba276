//! Adds one compiled function to the counts of its source files.
//!
//! Source code can exist in several copies: in each build of its function, and at each call that it
//! was inlined into. Within one copy a line counts as its busiest block, and the copies add up.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use pathprof_profile::flow::Flow;
use pathprof_profile::map::{FileId, LocationId, ScopeId, Terminator};
use pathprof_profile::names::demangle;
use pathprof_profile::program::Function;
use pathprof_profile::short_name::short_name;

use super::files::Files;
use super::{DecisionKey, generated};

/// A copy of a source function, named by the call that it was inlined into.
type CopyId = Option<LocationId>;

/// What one compiled copy of a source function did.
struct Instance {
    scope: ScopeId,
    calls: u64,
    first_column: u32,
    last_line: u32,
}

/// A decision of the source, in one compiled function.
pub(super) struct Branch {
    pub block: u32,
    pub scope: ScopeId,
    pub key: DecisionKey,
    /// Each way's block.
    pub targets: Vec<u32>,
}

pub(super) fn add(function: &Function, files: &mut Files) {
    let Some(own) = function.map().scope.filter(|_| !generated::is_doctest(function)) else {
        return;
    };
    let line = function.module[own].function_line;
    if files
        .of(function, own)
        .is_some_and(|file| generated::is_implicit(function, &file.source, line))
    {
        return;
    }
    let (flow, written) = (Flow::of(function), generated::written_blocks(function));
    add_lines_and_functions(function, own, &flow, &written, files);
    for Branch { block, scope, key, targets } in branches(function, &written, files) {
        let Some(file) = files.of(function, scope) else { continue };
        let taken = Vec::from_iter(targets.iter().map(|&to| flow.edge(block, to)));
        // genhtml refuses a branch on a line that has no count, or that was taken on one that never ran.
        let line = file.lines.entry(key.line).or_default();
        if *line == 0 {
            *line = flow.blocks[block as usize];
        }
        let sums = file.decisions.entry(key).or_insert_with(|| vec![0; taken.len()]);
        sums.iter_mut().zip(taken).for_each(|(sum, count)| *sum = sum.saturating_add(count));
    }
}

fn add_lines_and_functions(
    function: &Function,
    own: ScopeId,
    flow: &Flow,
    written: &[bool],
    files: &mut Files,
) {
    let module = &*function.module;
    let mut lines = BTreeMap::<(CopyId, FileId, u32), (ScopeId, u64)>::new();
    let mut note_line = |copy, scope: ScopeId, line, count: u64| {
        let (_, most) = lines.entry((copy, module[scope].file, line)).or_insert((scope, 0));
        *most = count.max(*most);
    };
    // A call whose first path never finished has no entry, but may have finished later ones.
    let calls = flow.entries.max((function.runs() > 0).into());
    let mut instances =
        BTreeMap::from([(None, Instance { scope: own, calls, first_column: 0, last_line: 0 })]);
    let blocks = function
        .map()
        .blocks
        .iter()
        .zip(&flow.blocks)
        .zip(written)
        .filter(|(_, written)| **written);
    for ((block, &count), _) in blocks {
        for &id in &block.locations {
            note_line(module[id].inlined_at, module[id].scope, module[id].line, count);
            for at in module.inline_stack(id) {
                let new = Instance { scope: at.scope, calls: 0, first_column: 0, last_line: 0 };
                let instance = instances.entry(at.inlined_at).or_insert(new);
                // An inlined call has no entry of its own, so it counts as its first block that ran.
                if instance.calls == 0 {
                    instance.calls = count;
                }
                if instance.first_column == 0 {
                    instance.first_column = at.column;
                }
                if module[at.scope].file == module[instance.scope].file {
                    instance.last_line = instance.last_line.max(at.line);
                }
            }
        }
    }

    for (copy, Instance { scope, calls, first_column, last_line }) in instances {
        let line = module[scope].function_line;
        note_line(copy, scope, line, calls);
        if let Some(call) = copy.map(|id| &module[id]) {
            note_line(call.inlined_at, call.scope, call.line, calls);
        }
        let Some(file) = files.of(function, scope).filter(|_| line != 0) else { continue };
        // Line tables give an inlined function no linkage name.
        let symbol = if copy.is_some() { &module[module[scope].symbol] } else { function.symbol() };
        let name = demangle(symbol);
        let source = file.functions.entry((line, within_line(&name, first_column))).or_default();
        if source.name.is_empty() || copy.is_none() {
            source.name = short_name(&name);
        }
        (source.line, source.last_line) = (line, source.last_line.max(last_line).max(line));
        let (_, sum) = source.instances.entry(name).or_insert_with(|| (symbol.to_vec(), 0));
        *sum = sum.saturating_add(calls);
    }
    for ((.., line), (scope, count)) in lines.into_iter().filter(|((.., line), _)| *line != 0) {
        let file = files.of(function, scope);
        if let Some(file) = file.filter(|it| !generated::only_closes(&it.source, line)) {
            let sum = file.lines.entry(line).or_default();
            *sum = sum.saturating_add(count);
        }
    }
}

/// What is the same for every instance of a function, and differs for the others on its line.
fn within_line(name: &str, first_column: u32) -> String {
    let short = short_name(name);
    match short.rsplit("::").next().unwrap_or_default() {
        own if own.starts_with('{') || own == "operator()" => format!("{{closure}}{first_column}"),
        own => own.to_owned(),
    }
}

/// The function's decisions that the user wrote, in files that count.
pub(super) fn branches(function: &Function, written: &[bool], files: &Files) -> Vec<Branch> {
    let (module, mut branches) = (&*function.module, Vec::new());
    let mut ordinals = HashMap::<_, u32>::new();
    for (from, block) in (0..).zip(&function.map().blocks).filter(|(it, _)| written[*it as usize]) {
        let (Terminator::Branch { condition: Some(id), .. }
        | Terminator::Switch { condition: Some(id), .. }
        | Terminator::Indirect { location: Some(id), .. }) = block.terminator
        else {
            continue;
        };
        let (at, mut targets, mut seen) =
            (&module[id], block.terminator.targets(), BTreeSet::new());
        targets.retain(|&target| written[target as usize] && seen.insert(target));
        let is_written = || {
            files.find(function, at.scope).is_some_and(|it| {
                !generated::is_cleanup(&it.source, at)
                    && !generated::is_assertion(&it.source, at.line)
            })
        };
        if targets.len() < 2 || at.line == 0 || !is_written() {
            continue;
        }
        let ordinal =
            ordinals.entry((at.inlined_at, module[at.scope].file, at.line, at.column)).or_default();
        *ordinal += 1;
        let key = DecisionKey {
            line: at.line,
            column: at.column,
            ordinal: *ordinal,
            ways: targets.len(),
        };
        branches.push(Branch { block: from, scope: at.scope, key, targets });
    }
    branches
}
