//! Line, function and branch counts, derived from the paths.
//!
//! Source code can exist in several copies: in each build of its function, and at each call that it
//! was inlined into. Within one copy a line counts as its busiest block, and the copies add up.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

use pathprof_profile::map::{Bytes, FileId, LocationId, ScopeId, Terminator};

use crate::source::Sources;
use pathprof_profile::flow::Flow;
use pathprof_profile::program::{Function, Program};

#[derive(Default)]
pub struct FileCoverage {
    /// Calls, by the line of the declaration and the symbol.
    pub functions: BTreeMap<(u32, Bytes), u64>,
    pub lines: BTreeMap<u32, u64>,
    /// How often each way out of a decision was taken: true then false, or in a switch's order.
    pub decisions: BTreeMap<DecisionKey, Vec<u64>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct DecisionKey {
    pub line: u32,
    column: u32,
    /// Tells apart the decisions that one macro puts at the same column.
    ordinal: u32,
    ways: usize,
}

/// A copy of a source function, named by the call that it was inlined into.
type CopyId = Option<LocationId>;

pub fn by_file(program: &Program, sources: &Sources) -> BTreeMap<PathBuf, FileCoverage> {
    let mut files = BTreeMap::new();
    for function in &program.functions {
        let flow = Flow::of(function);
        let mut collector =
            Collector { function, flow, sources, paths: HashMap::new(), files: &mut files };
        collector.add_lines_and_functions();
        collector.add_decisions();
    }
    files
}

struct Collector<'a> {
    function: &'a Function,
    flow: Flow,
    sources: &'a Sources,
    paths: HashMap<FileId, PathBuf>,
    files: &'a mut BTreeMap<PathBuf, FileCoverage>,
}

impl Collector<'_> {
    fn file_of(&mut self, scope: ScopeId) -> &mut FileCoverage {
        let module = &*self.function.module;
        let file = module[scope].file;
        let path = self.paths.entry(file).or_insert_with(|| self.sources.locate(&module[file]));
        self.files.entry(path.clone()).or_default()
    }

    fn add_lines_and_functions(&mut self) {
        let (module, map) = (&*self.function.module, self.function.map());
        let mut lines: BTreeMap<(CopyId, FileId, u32), (ScopeId, u64)> = BTreeMap::new();
        let mut note_line = |copy, scope: ScopeId, line, count: u64| {
            let (_, most) = lines.entry((copy, module[scope].file, line)).or_insert((scope, 0));
            *most = count.max(*most);
        };
        // An inlined call has no entry of its own, so it counts as its first block that ran.
        let mut calls: BTreeMap<CopyId, (ScopeId, u64)> = BTreeMap::new();
        calls.extend(map.scope.map(|scope| (None, (scope, self.flow.entries))));
        for (block, &count) in map.blocks.iter().zip(&self.flow.blocks) {
            for &id in &block.locations {
                note_line(module[id].inlined_at, module[id].scope, module[id].line, count);
                for at in module.inline_stack(id).filter(|at| at.inlined_at.is_some()) {
                    let (_, first) = calls.entry(at.inlined_at).or_insert((at.scope, 0));
                    if *first == 0 {
                        *first = count;
                    }
                }
            }
        }

        for (copy, (scope, count)) in calls {
            let declared = &module[scope];
            note_line(copy, scope, declared.function_line, count);
            if let Some(call) = copy.map(|id| &module[id]) {
                note_line(call.inlined_at, call.scope, call.line, count);
            }
            if declared.function_line != 0 {
                let name = (declared.function_line, module[declared.symbol].to_vec());
                add(self.file_of(scope).functions.entry(name).or_default(), count);
            }
        }
        for ((_, _, line), (scope, count)) in lines.into_iter().filter(|((.., line), _)| *line != 0)
        {
            add(self.file_of(scope).lines.entry(line).or_default(), count);
        }
    }

    fn add_decisions(&mut self) {
        let function = self.function;
        let mut ordinals: HashMap<_, u32> = HashMap::new();
        for (from, block) in (0..).zip(&function.map().blocks) {
            let (Terminator::Branch { condition: Some(id), .. }
            | Terminator::Switch { condition: Some(id), .. }
            | Terminator::Indirect { location: Some(id), .. }) = block.terminator
            else {
                continue;
            };
            let at = &function.module[id];
            let (mut targets, mut seen) = (block.terminator.targets(), BTreeSet::new());
            targets.retain(|&target| seen.insert(target));
            if targets.len() < 2 || at.line == 0 {
                continue;
            }
            let taken: Vec<u64> = targets.iter().map(|&to| self.flow.edge(from, to)).collect();
            let file = function.module[at.scope].file;
            let ordinal = ordinals.entry((at.inlined_at, file, at.line, at.column)).or_default();
            *ordinal += 1;
            let (line, column, ways) = (at.line, at.column, taken.len());
            let key = DecisionKey { line, column, ordinal: *ordinal, ways };
            let file = self.file_of(at.scope);
            // genhtml refuses a branch on a line that has no count.
            file.lines.entry(line).or_insert(taken.iter().fold(0, |a, &b| b.saturating_add(a)));
            let sums = file.decisions.entry(key).or_insert_with(|| vec![0; ways]);
            sums.iter_mut().zip(taken).for_each(|(sum, count)| add(sum, count));
        }
    }
}

fn add(sum: &mut u64, count: u64) {
    *sum = sum.saturating_add(count);
}
