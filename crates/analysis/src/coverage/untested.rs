//! The paths that the tests never took.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use pathprof_profile::flow::{self, Flow};
use pathprof_profile::map::{LocationId, ScopeId};
use pathprof_profile::program::{Function, Program};
use pathprof_profile::weight::Weight;

use super::{Coverage, UntestedPath, counts, generated, suggest};
use crate::diff::{Diff, Status};
use crate::select::FunctionFilter;

/// The paths that another profile took, and this one never did.
pub struct Against<'a> {
    /// The most run first.
    pub paths: Vec<UntestedPath<'a>>,
    /// How many of the other profile's paths are not in this one's build, and their runs.
    pub unmatched: (u64, u128),
}

impl<'a> Coverage<'a> {
    pub fn against(&self, other: &'a Program, filter: &FunctionFilter) -> Against<'a> {
        static BY_COUNT: Weight = Weight::Count;
        let own: HashMap<u64, &Function> =
            HashMap::from_iter(self.program.functions.iter().map(|it| (it.key_number(), it)));
        let mut copies = HashMap::<_, usize>::new();
        for function in self.program.functions.iter().filter(|it| it.runs() > 0) {
            *copies.entry(&function.name).or_default() += 1;
        }
        let mut against = Against { paths: Vec::new(), unmatched: (0, 0) };
        let mut covered_edges = HashMap::<_, (Vec<bool>, BTreeSet<_>)>::new();
        for row in Diff::of([self.program, other], filter, &BY_COUNT, 0.0).paths {
            let (theirs, number) = row.example();
            let count = row.sides[1].count;
            if row.sides[0].count > 0 || count == 0 || !self.is_wanted(theirs) {
                continue;
            }
            if row.status == Status::Unmatched {
                against.unmatched = (against.unmatched.0 + 1, against.unmatched.1 + count);
                continue;
            }
            let is_same = |it: &&Function| it.possible_paths() == theirs.possible_paths();
            let function = own.get(&theirs.key_number()).copied().filter(is_same).unwrap_or(theirs);
            let path = function.decode(number);
            let (blocks, edges) =
                &*covered_edges.entry(std::ptr::from_ref(function)).or_insert_with(|| {
                    self.covered_parts(
                        function,
                        !std::ptr::eq(function, theirs) && copies.get(&function.name) == Some(&1),
                    )
                });
            let all_edges_covered = path.blocks.iter().all(|&block| blocks[block as usize])
                && flow::edges(&path).all(|edge| edges.contains(&edge));
            against.paths.push(UntestedPath {
                function,
                number,
                path,
                count_against: Some(count),
                all_edges_covered,
            });
        }
        against.paths.sort_by_key(|it| Reverse(it.count_against));
        against
    }

    /// Paths that are worth a test, in the matching functions that ran, other than Rust's unit tests.
    /// Each function's best comes before any function's second best.
    pub fn suggestions(&self, filter: &FunctionFilter) -> Vec<UntestedPath<'a>> {
        let functions = self.program.functions.iter();
        let functions = functions.filter(|it| {
            it.runs() > 0
                && !it.name.contains("::tests::")
                && filter.matches(it)
                && self.is_wanted(it)
        });
        let mut ranked = Vec::from_iter(
            functions.flat_map(|it| suggest::paths(it, &self.files).into_iter().enumerate()),
        );
        ranked.sort_by_key(|(place, (worth, _))| (*place, Reverse(*worth)));
        ranked.into_iter().map(|(_, (_, path))| path).collect()
    }

    fn is_wanted(&self, function: &Function) -> bool {
        let module = &*function.module;
        let is_wanted = |scope: ScopeId| {
            self.files.is_wanted(&module[module[scope].file], &function.build.directory)
        };
        !generated::is_doctest(function) && function.map().scope.is_none_or(is_wanted)
    }

    /// The blocks and edges of a function that the tests cover. If it is the only copy that they
    /// ran, its counts say. Otherwise the counts of its lines and branches do.
    fn covered_parts(
        &self,
        function: &Function,
        is_only_copy: bool,
    ) -> (Vec<bool>, BTreeSet<(u32, u32)>) {
        let (module, blocks) = (&*function.module, &function.map().blocks);
        if is_only_copy && function.runs() > 0 {
            let flow = Flow::of(function);
            return (
                flow.blocks.iter().map(|&runs| runs > 0).collect(),
                flow.edges.into_keys().collect(),
            );
        }
        let written = generated::written_blocks(function);
        let is_known =
            function.map().scope.is_some_and(|scope| self.files.find(function, scope).is_some());
        let has_run = |&at: &LocationId| {
            self.files
                .find(function, module[at].scope)
                .is_none_or(|file| file.lines.get(&module[at].line) != Some(&0))
        };
        let covered = blocks
            .iter()
            .zip(&written)
            .map(|(it, &written)| is_known && written && it.locations.iter().all(has_run));
        let edges = (0..)
            .zip(blocks)
            .flat_map(|(from, it)| it.terminator.targets().into_iter().map(move |to| (from, to)));
        let mut edges = BTreeSet::from_iter(edges);
        for branch in counts::branches(function, &written, &self.files) {
            let taken = self
                .files
                .find(function, branch.scope)
                .and_then(|file| file.decisions.get(&branch.key));
            for (way, &target) in branch.targets.iter().enumerate() {
                if taken.is_none_or(|taken| taken[way] == 0) {
                    edges.remove(&(branch.block, target));
                }
            }
        }
        (covered.collect(), edges)
    }
}
