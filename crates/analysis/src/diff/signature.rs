//! Names a path by its decisions in the source, in terms that two builds share.

use std::collections::{BTreeMap, HashMap, HashSet};

use pathprof_paths::{EndKind, Input, Path, StartKind};
use pathprof_profile::map::{ScopeId, Terminator};
use pathprof_profile::names::demangle;

use super::align::{Alignment, Outline, OutlineLine};
use super::{Both, Copies};
use crate::route::{Decision, InlineFrame, Library, Place, Router};
use pathprof_profile::flow;
use pathprof_profile::program::Function;

/// A place in the source. Equal places of the two builds have equal ids.
type PlaceId = usize;

/// A way out of a decision, named so that adding code to it does not rename it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Way {
    /// By where it leads, in the order of the source.
    Nth(usize),
    /// By the lowest of its values.
    Case(i64),
    Default,
}

/// A decision, and the way out of it that was taken.
type Choice = (PlaceId, Way);
type Start = (StartKind, Option<PlaceId>);
type End = (EndKind, Option<PlaceId>);

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Signature {
    start: Start,
    choices: Vec<Choice>,
    end: End,
}

/// One compiled function's acyclic graph, labelled with choices.
#[derive(Default)]
pub(super) struct Graph {
    /// By source and target block. An edge that decides nothing has none.
    choices: HashMap<(u32, u32), Choice>,
    starts: HashMap<(StartKind, u32), Start>,
    ends: HashMap<(EndKind, u32, Option<u32>), End>,
    first_nodes: HashMap<Start, Vec<u32>>,
    next_nodes: HashMap<(u32, Option<Choice>), Vec<u32>>,
    /// Each node where a path can end, with the choice that ends it.
    last_nodes: HashSet<(u32, Option<Choice>, End)>,
}

impl Graph {
    pub fn signature(&self, path: &Path) -> Signature {
        let (first, last) = (path.blocks[0], path.blocks[path.blocks.len() - 1]);
        Signature {
            start: self.starts[&(path.start, first)],
            choices: flow::edges(path)
                .filter_map(|edge| self.choices.get(&edge).copied())
                .collect(),
            end: self.ends[&(path.end, last, path.next_block)],
        }
    }

    /// Whether any possible path has this signature.
    pub fn has(&self, signature: &Signature) -> bool {
        let first = self.first_nodes.get(&signature.start).into_iter().flatten();
        let mut pending: Vec<(u32, usize)> = first.map(|&node| (node, 0)).collect();
        let mut seen = HashSet::new();
        while let Some((node, taken)) = pending.pop() {
            let rest = &signature.choices[taken..];
            let choice = rest.first().copied();
            if rest.len() <= 1 && self.last_nodes.contains(&(node, choice, signature.end)) {
                return true;
            }
            for (by, taken) in
                [(None, taken)].into_iter().chain(choice.map(|_| (choice, taken + 1)))
            {
                let next = self.next_nodes.get(&(node, by)).into_iter().flatten();
                pending.extend(next.map(|&next| (next, taken)).filter(|&state| seen.insert(state)));
            }
        }
        false
    }
}

/// The graph of each copy, in the same order.
pub(super) fn graphs(copies: &Copies) -> Both<Vec<Graph>> {
    let mut builds =
        copies.each_ref().map(|side| Vec::from_iter(side.iter().map(|f| CompiledCopy::of(f))));
    let outlines = builds.each_mut().map(|copies| {
        let mut outlines = HashMap::new();
        copies.iter_mut().for_each(|copy| copy.add_to(&mut outlines));
        outlines
    });
    let alignments = (outlines[0].iter())
        .filter_map(|(name, old)| Some((name.clone(), Alignment::of(old, outlines[1].get(name)?))))
        .collect();
    let mut ids = PlaceIds { outlines, alignments, known: HashMap::new() };
    [0, 1].map(|side| builds[side].iter().map(|copy| copy.graph(side, &mut ids)).collect())
}

/// One compiled copy of the function.
struct CompiledCopy<'a> {
    router: Router<'a>,
    /// The ways out of each block that decides.
    decisions: Vec<Vec<Decision>>,
    /// What each inlined function is called in both builds. The function itself has no name here.
    names: HashMap<ScopeId, String>,
}

impl<'a> CompiledCopy<'a> {
    fn of(function: &'a Function) -> Self {
        let router = Router::new(function, Library::Shown);
        let ways_out = |block: u32| {
            let mut targets = router.block(block).terminator.targets();
            let mut seen = HashSet::new();
            targets.retain(|&target| seen.insert(target));
            Vec::from_iter(targets.into_iter().filter_map(|to| router.decision(block, to)))
        };
        let blocks = 0..function.map().blocks.len() as u32;
        let decisions = blocks.map(ways_out).filter(|ways| !ways.is_empty()).collect();
        let names = function.map().scope.map(|own| (own, String::new())).into_iter().collect();
        Self { router, decisions, names }
    }

    fn add_to(&mut self, outlines: &mut HashMap<String, Outline>) {
        let function = self.router.function;
        let module = &*function.module;
        let mut note = |scope: ScopeId, line: u32, note: &dyn Fn(&mut OutlineLine)| {
            let name =
                self.names.entry(scope).or_insert_with(|| demangle(&module[module[scope].symbol]));
            if !outlines.contains_key(name) {
                let checksum = module[module[scope].file].checksum.clone();
                let declared_at = module[scope].function_line;
                outlines.insert(
                    name.clone(),
                    Outline { checksum, declared_at, lines: BTreeMap::new() },
                );
            }
            note(outlines.get_mut(name).expect("added above").lines.entry(line).or_default());
        };
        for block in &function.map().blocks {
            for at in block.locations.iter().flat_map(|&id| module.inline_stack(id)) {
                note(at.scope, at.line, &|line| line.columns.extend([at.column]));
            }
            for (callee, id) in block.calls.iter().filter_map(|call| call.callee.zip(call.location))
            {
                let callee = || [demangle(&module[callee])];
                note(module[id].scope, module[id].line, &|line| line.callees.extend(callee()));
            }
        }
        for frame in self.decisions.iter().flat_map(|ways| &ways[0].at.frames) {
            note(frame.origin.scope, frame.line, &|line| {
                line.deciding_columns.extend([frame.column])
            });
        }
    }

    fn graph(&self, side: usize, ids: &mut PlaceIds) -> Graph {
        let mut id = |place: &Place, exact| ids.id(side, self, place, exact);
        let mut graph = Graph::default();
        for ways in &self.decisions {
            let at = id(&ways[0].at, true);
            for (decision, way) in self.name_ways(ways) {
                graph.choices.insert((decision.block, decision.target), (at, way));
            }
        }

        // The route of a path of one block gives the places where paths start and end there.
        let alone = |block, start, end, next_block| {
            self.router.route(&Path { start, blocks: vec![block], end, next_block })
        };
        let numbering = &self.router.function.map().numbering;
        let block_of = |node: u32| numbering.nodes()[node as usize].block;
        for (node, stored) in (0..).zip(numbering.nodes()) {
            for input in &stored.inputs {
                match *input {
                    Input::Start(kind) => {
                        let place = alone(stored.block, kind, EndKind::Return, None).start;
                        let start = (kind, (kind != StartKind::Entry).then(|| id(&place, false)));
                        graph.starts.insert((kind, stored.block), start);
                        graph.first_nodes.entry(start).or_default().push(node);
                    }
                    Input::Node(from) => {
                        let choice = graph.choices.get(&(block_of(from), stored.block)).copied();
                        graph.next_nodes.entry((from, choice)).or_default().push(node);
                    }
                }
            }
        }
        for stored in numbering.ends() {
            let (kind, block, next) = (stored.kind, block_of(stored.node), stored.next_block);
            let place = alone(block, StartKind::Entry, kind, next).end;
            let end = (kind, (kind != EndKind::Return).then(|| id(&place, false)));
            let choice = next.and_then(|next| graph.choices.get(&(block, next)).copied());
            graph.ends.insert((kind, block, next), end);
            graph.last_nodes.insert((stored.node, choice, end));
        }
        graph
    }

    fn name_ways<'d>(&self, ways: &'d [Decision]) -> Vec<(&'d Decision, Way)> {
        if let Terminator::Switch { default, cases, .. } =
            &self.router.block(ways[0].block).terminator
        {
            let mut names = HashMap::new();
            for &(value, target) in cases {
                let name = names.entry(target).or_insert(Way::Case(value));
                *name = Way::Case(value).min(*name);
            }
            names.insert(*default, Way::Default);
            return ways.iter().map(|way| (way, names[&way.target])).collect();
        }
        // The IR's own order is no guide, since the optimiser inverts conditions.
        let mut ways: Vec<_> = ways.iter().collect();
        ways.sort_by_cached_key(|way| {
            Vec::from_iter(way.to.frames.iter().map(|frame| (frame.line, frame.column)))
        });
        ways.into_iter().enumerate().map(|(nth, way)| (way, Way::Nth(nth))).collect()
    }
}

/// A function, its line in the new build or else its old line negated, and a place in that line.
type AlignedPosition = (String, i64, u32);

struct PlaceIds {
    outlines: Both<HashMap<String, Outline>>,
    alignments: HashMap<String, Alignment>,
    known: HashMap<Vec<AlignedPosition>, PlaceId>,
}

impl PlaceIds {
    /// Unless it is to be `exact`, every place on one line has the same id.
    fn id(&mut self, side: usize, copy: &CompiledCopy, place: &Place, exact: bool) -> PlaceId {
        let shared = |frame: &InlineFrame| {
            let name = copy.names.get(&frame.origin.scope).cloned().unwrap_or_default();
            let (line, column) = self.position(side, &name, frame);
            (name, line, if exact { column } else { 0 })
        };
        let (frames, next) = (place.frames.iter().map(shared).collect(), self.known.len());
        *self.known.entry(frames).or_insert(next)
    }

    fn position(&self, side: usize, name: &str, frame: &InlineFrame) -> (i64, u32) {
        let Some(Alignment::Moved(moved)) = self.alignments.get(name) else {
            return (frame.line.into(), frame.column);
        };
        let line = match (side, moved.get(&frame.line)) {
            (0, Some(&new)) => new.into(),
            (0, None) => -i64::from(frame.line),
            _ => frame.line.into(),
        };
        // An edit shifts columns, but seldom reorders the conditions on a line.
        let known = self.outlines[side][name].lines.get(&frame.line);
        let earlier = known.map_or(0, |line| line.deciding_columns.range(..frame.column).count());
        (line, earlier as u32)
    }
}
