//! Replays a trace to find its calling contexts.
//!
//! A path's event follows those of the calls along it, so a call's site is known only after the
//! call is over. Each call therefore counts into a subtree of its own, which joins its caller's
//! when the caller's path ends.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use pathprof_paths::{EndKind, StartKind};
use pathprof_sequitur::Cursor;

use super::sites::{self, Site, Target};
use super::{Trace, TraceEvent};
use crate::context::{CallSite, ContextTree};
use crate::counts::FunctionId;
use crate::map::At;

/// A grammar can stand for more events than anyone could wait for.
const MOST_EVENTS_REPLAYED: u64 = 1 << 32;
/// No real stack is this deep, so the oldest calls must have been abandoned.
const DEEPEST_STACK: usize = 1 << 22;

/// An index into [`Replay::functions`].
type Callee = usize;

#[derive(Default)]
struct Subtree {
    parent: Option<usize>,
    function: Callee,
    paths: BTreeMap<u64, u64>,
    children: BTreeMap<(Option<CallSite>, Callee), usize>,
    recursive_calls: BTreeMap<(Option<CallSite>, Callee), u64>,
}

/// Calls whose site is not known yet. Recursive ones have no subtree.
struct Unplaced {
    callee: Callee,
    subtree: Option<usize>,
    calls: u64,
}

struct Activation {
    subtree: usize,
    unplaced: Vec<Unplaced>,
    /// Whether its last path ended in a call that does not return.
    has_left: bool,
}

/// A function that the trace has events of, with all of its call sites.
struct Traced<'a> {
    event: TraceEvent,
    symbol: &'a [u8],
    sites: Vec<Site<'a>>,
}

/// A path that the trace has an event of, with the call sites along it.
struct TracedPath<'a> {
    number: u64,
    start: StartKind,
    end: EndKind,
    sites: Vec<Site<'a>>,
}

struct Replay<'a> {
    trace: &'a Trace,
    functions: Vec<Traced<'a>>,
    /// The first is above every root.
    subtrees: Vec<Subtree>,
    free: Vec<usize>,
    stack: Vec<Activation>,
    /// The call that follows the last path of a function, and that function's subtree.
    tail_call: Option<(usize, Site<'a>)>,
}

impl Trace {
    /// `None` if there are more than 2^32 events.
    pub fn contexts(&self) -> Option<ContextTree<FunctionId>> {
        if self.grammar.length() > MOST_EVENTS_REPLAYED {
            return None;
        }
        let symbol = |event: &TraceEvent| {
            &self.modules[event.module as usize].1.map.functions[event.function as usize].symbol[..]
        };
        let traced: BTreeSet<_> =
            self.events.iter().map(|it| crate::names::demangle(symbol(it))).collect();
        let (mut functions, mut indices, mut events) = (Vec::new(), BTreeMap::new(), Vec::new());
        for &event in &self.events {
            let map = self.function(event);
            let index = *indices.entry((event.module, event.function)).or_insert_with(|| {
                let sites =
                    sites::of(&self.modules[event.module as usize].1.map, event.function, &traced);
                functions.push(Traced { event, symbol: symbol(&event), sites });
                functions.len() - 1
            });
            let path = event.path.and_then(|number| {
                let path = map.numbering.decode(number)?;
                let sites = sites::along(&functions[index].sites, &path.blocks);
                Some(TracedPath { number, start: path.start, end: path.end, sites })
            });
            events.push((index, path));
        }
        let (subtrees, (free, stack, tail_call)) = (vec![Subtree::default()], Default::default());
        let mut replay = Replay { trace: self, functions, subtrees, free, stack, tail_call };
        for thread in 0..self.threads.len() {
            replay.thread(Cursor::new(&self.grammar, thread).map(|it| &events[it as usize]));
        }
        Some(replay.finish())
    }
}

impl<'a> Replay<'a> {
    fn thread<'e>(&mut self, events: impl Iterator<Item = &'e (Callee, Option<TracedPath<'a>>)>)
    where
        'a: 'e,
    {
        // When a tail call's caller was inlined, the paths of the functions around it also come
        // before the call. They wait here until the stack is back at its depth.
        let mut early = Vec::<(usize, VecDeque<(Callee, &TracedPath)>)>::new();
        for (function, path) in events {
            let is_awaited =
                self.tail_call.is_some_and(|(_, site)| matches!(site.target, Target::Traced(_)));
            match path {
                None => self.enter(*function),
                Some(path)
                    if is_awaited && path.end == EndKind::Return && !self.stack.is_empty() =>
                {
                    if early.last().is_none_or(|(depth, _)| *depth != self.stack.len()) {
                        early.push((self.stack.len(), VecDeque::new()));
                    }
                    early.last_mut().expect("pushed above").1.push_back((*function, path));
                    continue;
                }
                Some(path) => self.end_path(*function, path),
            }
            while let Some((depth, paths)) = early.last_mut()
                && self.stack.len() <= *depth
                && self.tail_call.is_none_or(|(_, site)| !matches!(site.target, Target::Traced(_)))
            {
                match paths.pop_front() {
                    Some((function, path)) => self.end_path(function, path),
                    None => drop(early.pop()),
                }
            }
        }
        for (function, path) in early.into_iter().rev().flat_map(|(_, paths)| paths) {
            self.end_path(function, path);
        }
        self.unwind_to(0);
        self.tail_call = None;
    }

    fn enter(&mut self, callee: Callee) {
        if self.stack.len() == DEEPEST_STACK {
            self.unwind_to(0);
        }
        let symbol = self.functions[callee].symbol;
        let tail_call = self.tail_call.take().filter(|(_, site)| site.may_reach(symbol));
        // No event says where an exception or `longjmp` lands, but the next direct call does.
        if tail_call.is_none() && self.stack.last().is_some_and(|top| top.has_left) {
            let sites = |it: &Activation| &self.functions[self.subtrees[it.subtree].function].sites;
            let is_caller =
                |it: &Activation| !it.has_left && sites(it).iter().any(|site| site.names(symbol));
            if let Some(landing) = self.stack.iter().rposition(is_caller) {
                self.unwind_to(landing + 1);
            }
        }
        let parent =
            tail_call.map(|it| it.0).or(self.stack.last().map(|it| it.subtree)).unwrap_or(0);
        let mut chain = std::iter::successors(Some(parent), |&it| self.subtrees[it].parent);
        let ancestor = chain.find(|&it| it != 0 && self.subtrees[it].function == callee);
        let site = tail_call.map(|(_, site)| site.id);
        let subtree = match (ancestor, self.stack.last().filter(|_| tail_call.is_none())) {
            (Some(ancestor), None) => {
                *self.subtrees[parent].recursive_calls.entry((site, callee)).or_default() += 1;
                ancestor
            }
            (None, None) => self.child(parent, site, callee),
            (_, Some(_)) => self.call_from_top(callee, ancestor),
        };
        self.stack.push(Activation { subtree, unplaced: Vec::new(), has_left: false });
    }

    fn call_from_top(&mut self, callee: Callee, ancestor: Option<usize>) -> usize {
        let top = self.stack.len() - 1;
        let parent = self.stack[top].subtree;
        // More calls than sites are callbacks, of which there can be any number.
        let sites = self.functions[self.subtrees[parent].function].sites.len();
        let mut beyond = self.stack[top].unplaced.iter_mut().skip(sites);
        if let Some(earlier) = beyond.find(|it| it.callee == callee) {
            earlier.calls += 1;
            return earlier.subtree.or(ancestor).expect("the chain has not changed");
        }
        let subtree = ancestor.unwrap_or_else(|| self.allocate(parent, callee));
        let own = ancestor.is_none().then_some(subtree);
        self.stack[top].unplaced.push(Unplaced { callee, subtree: own, calls: 1 });
        subtree
    }

    fn end_path(&mut self, function: Callee, path: &TracedPath<'a>) {
        self.tail_call = None;
        match self.stack.iter().rposition(|it| self.subtrees[it.subtree].function == function) {
            // The calls above it were left by an exception or `longjmp`.
            Some(index) => self.unwind_to(index + 1),
            // A coroutine woke, which has no entry event.
            None if path.start == StartKind::Resume => self.enter(function),
            // The child of a `fork` starts in the middle of its parent's calls.
            None => {
                self.unwind_to(0);
                self.enter(function);
            }
        }
        let Activation { subtree, mut unplaced, .. } =
            self.stack.pop().expect("found or entered above");
        *self.subtrees[subtree].paths.entry(path.number).or_default() += 1;
        let callees = Vec::from_iter(unplaced.iter().map(|it| self.functions[it.callee].symbol));
        let placed = sites::align(&path.sites, &callees);
        // With `at=source` the map cannot know which calls the optimiser made into tail calls.
        let module = &self.trace.modules[self.functions[function].event.module as usize].1.map;
        let may_be_tail = module.at == At::Source && path.end == EndKind::Return;
        let last = path.sites.last().filter(|site| {
            let is_unexplained =
                site.target != Target::Untraced && !placed.contains(&Some(site.id));
            site.is_after_path_end || (may_be_tail && is_unexplained)
        });
        for (call, site) in unplaced.drain(..).zip(placed) {
            // The calls before a `longjmp` came back were on a path that has no event.
            let symbol = self.functions[call.callee].symbol;
            let earlier = (path.start == StartKind::Resume)
                .then(|| sites::only_candidate(&self.functions[function].sites, symbol));
            self.place(subtree, earlier.flatten().or(site), call);
        }
        self.tail_call = last.map(|&site| (subtree, site));
        if !matches!(path.end, EndKind::Return | EndKind::Unwind | EndKind::Suspend) {
            self.stack.push(Activation {
                subtree,
                unplaced,
                has_left: path.end == EndKind::NoReturn,
            });
        }
    }

    /// Ends calls whose path in progress will have no event.
    fn unwind_to(&mut self, depth: usize) {
        while self.stack.len() > depth {
            let Activation { subtree, unplaced, .. } =
                self.stack.pop().expect("the stack is deeper");
            for call in unplaced {
                let sites = &self.functions[self.subtrees[subtree].function].sites;
                let site = sites::only_candidate(sites, self.functions[call.callee].symbol);
                self.place(subtree, site, call);
            }
        }
    }

    fn place(&mut self, parent: usize, site: Option<CallSite>, call: Unplaced) {
        let Some(subtree) = call.subtree else {
            *self.subtrees[parent].recursive_calls.entry((site, call.callee)).or_default() +=
                call.calls;
            return;
        };
        let mut pending = vec![(parent, (site, call.callee), subtree)];
        while let Some((parent, key, from)) = pending.pop() {
            let into = *self.subtrees[parent].children.entry(key).or_insert(from);
            self.subtrees[into].parent = Some(parent);
            if into != from {
                let Subtree { paths, children, recursive_calls, .. } =
                    std::mem::take(&mut self.subtrees[from]);
                self.free.push(from);
                let sum = &mut self.subtrees[into];
                paths.into_iter().for_each(|(path, n)| *sum.paths.entry(path).or_default() += n);
                for (call, count) in recursive_calls {
                    *sum.recursive_calls.entry(call).or_default() += count;
                }
                pending.extend(children.into_iter().map(|(key, child)| (into, key, child)));
            }
        }
    }

    fn child(&mut self, parent: usize, site: Option<CallSite>, function: Callee) -> usize {
        if let Some(&known) = self.subtrees[parent].children.get(&(site, function)) {
            return known;
        }
        let new = self.allocate(parent, function);
        self.subtrees[parent].children.insert((site, function), new);
        new
    }

    fn allocate(&mut self, parent: usize, function: Callee) -> usize {
        let index = self.free.pop().unwrap_or_else(|| {
            self.subtrees.push(Subtree::default());
            self.subtrees.len() - 1
        });
        (self.subtrees[index].parent, self.subtrees[index].function) = (Some(parent), function);
        index
    }

    fn finish(self) -> ContextTree<FunctionId> {
        let id = |function: Callee| {
            let event = self.functions[function].event;
            (self.trace.modules[event.module as usize].0, event.function)
        };
        let (mut tree, mut pending) = (ContextTree::default(), vec![(None, 0)]);
        while let Some((parent, subtree)) = pending.pop() {
            for (&(site, function), &child) in &self.subtrees[subtree].children {
                let (index, context) = tree.child(parent, site, id(function));
                for (&path, &count) in &self.subtrees[child].paths {
                    context.paths.entry(path).or_default().count += count;
                }
                for (&(site, callee), &calls) in &self.subtrees[child].recursive_calls {
                    *context.recursive_calls.entry((site, id(callee))).or_default() += calls;
                }
                pending.push((Some(index), child));
            }
        }
        tree
    }
}
