//! Tells whether the code plainly rules a path out.
//!
//! A map does not say which value a branch tests, so this reads the source, and errs towards
//! ruling out. Two decisions that depend on a common variable may go a certain way together only
//! if a tested path did so, or if both compare that variable with constants that leave it a value.
//! A decision that depends only on constants assigned along the path must have been seen after
//! those same assignments.

mod text;
mod values;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use pathprof_paths::StartKind;
use pathprof_profile::flow;
use pathprof_profile::map::{Location, Terminator};
use pathprof_profile::names::is_rust;
use pathprof_profile::program::Function;

use self::text::{Assignment, Comparison, Cursor, Variable};
use self::values::Values;
use super::files::Files;
use super::generated;

/// How many of a function's tested paths are read for what they show to be possible.
const MOST_WITNESSES: usize = 256;

type Edge = (u32, u32);

/// What a value was computed from.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Origin {
    /// A variable as it was when the path began.
    Input(Variable),
    /// The constant that a block assigned or added.
    Constant(u32),
}

#[derive(Default)]
struct BlockText {
    assignments: Vec<Assignment>,
    /// The variables in its condition, or `None` if it decides nothing that the user wrote.
    reads: Option<Vec<Variable>>,
    /// If its condition compares one variable with constants, what each target says of that.
    outcomes: BTreeMap<u32, Comparison>,
}

struct Decided {
    edge: Edge,
    origins: BTreeSet<Origin>,
    /// The variable that it compared with constants, and how often that had been assigned.
    compared: Option<(Variable, usize)>,
}

/// What is known part of the way along a path.
#[derive(Clone)]
pub(super) struct Knowledge {
    start: StartKind,
    /// Each variable that the path has assigned, and how often.
    assigned: BTreeMap<Variable, (Rc<BTreeSet<Origin>>, usize)>,
    values: BTreeMap<Variable, Values>,
    decided: Vec<Rc<Decided>>,
}

/// What a decision needs a tested path to have shown.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Witness {
    Together(Edge, Edge),
    After(StartKind, BTreeSet<Origin>, Edge),
}

pub(super) struct Conditions {
    blocks: Vec<BlockText>,
    seen: BTreeSet<Witness>,
}

impl Knowledge {
    pub fn at(start: StartKind) -> Self {
        Self { start, assigned: BTreeMap::new(), values: BTreeMap::new(), decided: Vec::new() }
    }

    fn origins(&self, variables: &[Variable]) -> BTreeSet<Origin> {
        let mut origins = BTreeSet::new();
        for variable in variables {
            let assigned = self.assigned.iter().filter(|(it, _)| it.overlaps(variable));
            origins.extend(assigned.flat_map(|(_, (from, _))| from.iter().cloned()));
            if !self.assigned.keys().any(|it| it.contains(variable)) {
                origins.insert(Origin::Input(variable.clone()));
            }
        }
        origins
    }
}

impl Conditions {
    /// `None` if the function's source cannot be read.
    pub fn of(function: &Function, files: &Files) -> Option<Self> {
        let (module, map) = (&*function.module, function.map());
        files.find(function, map.scope?).filter(|file| file.source.state.is_reliable())?;
        let text_at = |at: &Location| {
            let source = &files.find(function, at.scope)?.source;
            let column = source
                .byte_index(at.line, at.column)
                .filter(|_| !generated::is_cleanup(source, at))?;
            Cursor::new(source.bytes(at.line)?, column)
        };
        // The optimiser and rustc both swap the sides of branches.
        let has_true_sides = !map.optimized && !is_rust(function.symbol());
        let blocks = map.blocks.iter().map(|block| {
            let cursors = block.locations.iter().filter_map(|&id| text_at(&module[id]));
            let mut assignments = Vec::from_iter(cursors.filter_map(|it| it.assignment()));
            assignments.dedup();
            let (Terminator::Branch { condition: Some(id), .. }
            | Terminator::Switch { condition: Some(id), .. }) = block.terminator
            else {
                return BlockText { assignments, ..BlockText::default() };
            };
            let at = text_at(&module[id]);
            let outcomes = at
                .as_ref()
                .filter(|_| has_true_sides)
                .and_then(|it| it.outcomes(&block.terminator));
            BlockText {
                assignments,
                reads: at.map(|it| it.reads()),
                outcomes: outcomes.unwrap_or_default(),
            }
        });
        let mut conditions = Self { blocks: blocks.collect(), seen: BTreeSet::new() };
        for (_, path, _) in function.decoded_paths().take(MOST_WITNESSES) {
            let mut knowledge = Knowledge::at(path.start);
            for edge in flow::edges(&path) {
                conditions.enter(&mut knowledge, edge.0);
                let (_, witnesses) = conditions.decide(&mut knowledge, edge);
                conditions.seen.extend(witnesses);
            }
        }
        Some(conditions)
    }

    /// Notes a block's assignments.
    pub fn enter(&self, knowledge: &mut Knowledge, block: u32) {
        for Assignment { to, from, is_update } in &self.blocks[block as usize].assignments {
            let mut origins = knowledge.origins(from);
            if *is_update {
                origins.extend(knowledge.origins(std::slice::from_ref(to)));
            }
            origins.extend(from.is_empty().then_some(Origin::Constant(block)));
            let times = knowledge.assigned.get(to).map_or(0, |it| it.1) + 1;
            knowledge.assigned.insert(to.clone(), (Rc::new(origins), times));
            knowledge.values.retain(|it, _| !it.overlaps(to));
        }
    }

    /// Notes an edge, and returns whether the path may take it.
    pub fn take(&self, knowledge: &mut Knowledge, from: u32, to: u32) -> bool {
        let (is_possible, witnesses) = self.decide(knowledge, (from, to));
        is_possible && witnesses.iter().all(|witness| self.seen.contains(witness))
    }

    fn decide(&self, knowledge: &mut Knowledge, edge: Edge) -> (bool, Vec<Witness>) {
        let block = &self.blocks[edge.0 as usize];
        let Some(reads) = &block.reads else { return (true, Vec::new()) };
        let (origins, comparison) = (knowledge.origins(reads), block.outcomes.get(&edge.1));
        let is_possible = comparison.is_none_or(|it| {
            knowledge.values.entry(it.variable.clone()).or_default().narrow(&it.values)
        });
        let compared = comparison.map(|it| {
            (it.variable.clone(), knowledge.assigned.get(&it.variable).map_or(0, |it| it.1))
        });

        let is_related = |earlier: &Decided| {
            (compared.is_none() || earlier.compared != compared)
                && origins
                    .iter()
                    .any(|origin| earlier.origins.iter().any(|other| origin.overlaps(other)))
        };
        let related = knowledge.decided.iter().filter(|earlier| is_related(earlier));
        let mut witnesses =
            Vec::from_iter(related.map(|earlier| Witness::Together(earlier.edge, edge)));
        if origins.iter().all(|origin| matches!(origin, Origin::Constant(_))) {
            witnesses.push(Witness::After(knowledge.start, origins.clone(), edge));
        }
        knowledge.decided.push(Rc::new(Decided { edge, origins, compared }));
        (is_possible, witnesses)
    }
}

impl Origin {
    fn overlaps(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Input(one), Self::Input(other)) => one.overlaps(other),
            _ => self == other,
        }
    }
}
