//! A path as the source sees it: where it starts, the decisions that it takes, and where it ends.

mod loops;
mod outcome;
mod place;

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};

use pathprof_paths::{EndKind, Path, StartKind};
use pathprof_profile::map::{Block, Call, Terminator};

pub use loops::Loops;
pub use outcome::Outcome;
use pathprof_profile::flow;
use pathprof_profile::names::demangle;
use pathprof_profile::program::Function;
use pathprof_profile::short_name::short_name;
pub use place::{InlineFrame, Library, Origin, Place, Places, is_standard_library};

#[derive(Clone, Debug)]
pub struct Route {
    pub start_kind: StartKind,
    /// For a path that starts a turn of a loop, the loop.
    pub start: Place,
    pub decisions: Vec<Decision>,
    pub end_kind: EndKind,
    /// For a path that ends at a back edge, the loop that it returns to.
    pub end: Place,
}

/// A block with several successors, and the one that was taken.
#[derive(Clone, Debug)]
pub struct Decision {
    pub block: u32,
    pub target: u32,
    /// The condition.
    pub at: Place,
    /// The first code after it.
    pub to: Place,
    pub outcome: Outcome,
    /// Whether it is a call that threw.
    pub throws: bool,
    /// Whether it took the back edge that ends the path.
    pub loops: bool,
    pub is_computed_goto: bool,
}

/// Finds the routes of one function's paths.
pub struct Router<'a> {
    pub function: &'a Function,
    pub places: Places<'a>,
    pub loops: Loops<'a>,
    loop_places: RefCell<HashMap<u32, Place>>,
    outcomes: RefCell<HashMap<u32, outcome::Sides>>,
}

impl<'a> Router<'a> {
    pub fn new(function: &'a Function, library: Library) -> Self {
        let (places, loops) = (Places::of(function, library), Loops::of(function.map()));
        Self {
            function,
            places,
            loops,
            loop_places: RefCell::default(),
            outcomes: RefCell::default(),
        }
    }

    pub fn route(&self, path: &Path) -> Route {
        let locations = || path.blocks.iter().flat_map(|&block| &self.block(block).locations);
        let place =
            |location: Option<&_>| location.map(|&at| self.places.get(at)).unwrap_or_default();
        Route {
            start_kind: path.start,
            start: match (path.start, path.blocks.first()) {
                (StartKind::Loop, Some(&head)) => self.loop_at(head),
                _ => place(locations().next()),
            },
            decisions: flow::edges(path).filter_map(|(from, to)| self.decision(from, to)).collect(),
            end_kind: path.end,
            end: match (path.end, path.next_block) {
                (EndKind::BackEdge, Some(head)) => self.loop_at(head),
                _ => place(locations().next_back()),
            },
        }
    }

    /// The decision that an edge stands for. A call that returns as usual is none.
    pub fn decision(&self, block: u32, target: u32) -> Option<Decision> {
        match self.block(block).terminator {
            Terminator::Exit | Terminator::Jump(_) => return None,
            Terminator::Invoke { normal, .. } if normal == target => return None,
            _ => {}
        }
        let at = self.condition(block);
        let mut outcomes = self.outcomes.borrow_mut();
        let sides = outcomes.entry(block).or_insert_with(|| outcome::of_block(self, block, &at));
        let (to, outcome) = sides.get(&target).filter(|_| sides.len() > 1)?.clone();
        let throws = matches!(self.block(block).terminator, Terminator::Invoke { .. });
        let (loops, is_computed_goto) =
            (self.is_back_edge(block, target), self.is_computed_goto(block));
        Some(Decision { block, target, at, to, outcome, throws, loops, is_computed_goto })
    }

    pub fn block(&self, block: u32) -> &'a Block {
        &self.function.map().blocks[block as usize]
    }

    /// The short name of what a call calls, unless it goes through a pointer.
    pub fn callee(&self, call: &Call) -> Option<String> {
        Some(short_name(&demangle(&self.function.module[call.callee?])))
    }

    /// Clang sends all of a function's computed gotos through one block, which has no line.
    pub fn is_computed_goto(&self, block: u32) -> bool {
        matches!(self.block(block).terminator, Terminator::Indirect { location: None, .. })
    }

    /// Whether the optimiser made a block from like code on several lines, which leaves it no line.
    /// Its closing jump borrows the line of what follows, so that says nothing about the block.
    pub fn is_merged(&self, block: u32) -> bool {
        let (map, block) = (self.function.map(), self.block(block));
        let has_only_its_jump = || match block.terminator {
            Terminator::Jump(next) if block.instructions > 2 => {
                let following = self.block(next).locations.first();
                block.locations.iter().all(|location| Some(location) == following)
            }
            _ => false,
        };
        let has_lineless_call = block.calls.iter().any(|call| call.location.is_none());
        map.optimized && map.scope.is_some() && (has_lineless_call || has_only_its_jump())
    }

    pub fn is_back_edge(&self, from: u32, to: u32) -> bool {
        self.loops.is_back_edge(from, to)
    }

    /// Where a block decides. If the optimiser dropped that, the block's last line, with no column.
    pub fn condition(&self, block: u32) -> Place {
        let block = self.block(block);
        let exact = match block.terminator {
            Terminator::Branch { condition, .. } | Terminator::Switch { condition, .. } => {
                condition
            }
            Terminator::Indirect { location, .. } => location,
            Terminator::Invoke { .. } => block.calls.last().and_then(|call| call.location),
            Terminator::Exit | Terminator::Jump(_) => None,
        };
        let location = exact.or(block.locations.last().copied());
        let mut place = location.map(|location| self.places.get(location)).unwrap_or_default();
        if let (None, Some(frame)) = (exact, place.frames.last_mut()) {
            frame.column = 0;
        }
        place
    }

    /// Whether the line of a condition holds another one too.
    pub fn shares_line(&self, frame: &InlineFrame) -> bool {
        self.function.map().blocks.iter().any(|block| {
            let Terminator::Branch { condition: Some(other), .. } = block.terminator else {
                return false;
            };
            let other = &self.function.module[other];
            (other.scope, other.line) == (frame.origin.scope, frame.line)
                && other.column != frame.column
        })
    }

    /// Where a path is in the user's code: its loop, or else its first line in the source function
    /// that has most of it.
    pub fn site(&self, path: &Path) -> Option<InlineFrame> {
        let is_turn = path.start == StartKind::Loop && path.end == EndKind::BackEdge;
        let at_loop = is_turn.then(|| self.loop_at(path.blocks[0]).frames.pop()).flatten();
        at_loop.filter(|frame| frame.line > 0).or_else(|| {
            let locations = path.blocks.iter().flat_map(|&block| &self.block(block).locations);
            let frames = locations.filter_map(|&at| self.places.get(at).frames.pop());
            let mut functions = BTreeMap::new();
            for frame in frames.filter(|frame| frame.line > 0) {
                functions.entry(frame.origin.scope).or_insert((0, frame)).0 += 1;
            }
            functions.into_values().rev().max_by_key(|(lines, _)| *lines).map(|(_, frame)| frame)
        })
    }

    /// A loop's own line.
    pub fn loop_at(&self, head: u32) -> Place {
        self.loop_places.borrow_mut().entry(head).or_insert_with(|| self.find_loop(head)).clone()
    }

    /// The loop belongs to the innermost inlined call that holds all the branches that repeat or
    /// leave it. The optimiser moves the test to the bottom, so that the head is the body's first
    /// line, but the branch back still has the line of the `for` or `while`.
    fn find_loop(&self, head: u32) -> Place {
        if self.is_computed_goto(head) {
            return Place::default();
        }
        let body = self.loops.body(head);
        let steers = |block: &&u32| {
            let targets = self.block(**block).terminator.targets();
            targets.iter().any(|target| *target == head || !body.contains(target))
        };
        let branches = body.iter().filter(steers).flat_map(|&block| {
            let last = self.block(block).locations.last().map(|&at| self.places.get(at));
            last.into_iter().chain([self.condition(block)])
        });
        let mut places: Vec<_> = branches.filter(|place| !place.frames.is_empty()).collect();
        let first = self.block(head).locations.first().map(|&at| self.places.get(at));
        let Some(any) = places.first().cloned() else { return first.unwrap_or_default() };
        let shared = |place: &Place| place.seen_from(&any).map(|(depth, _)| depth);
        let depth = places.iter().filter_map(shared).min().unwrap_or(0);
        // The branch back of a `do` is at its end.
        places.extend(first.filter(|first| shared(first) >= Some(depth)));
        for place in places.iter_mut().filter(|place| place.frames.len() > depth + 1) {
            place.frames.truncate(depth + 1);
            place.library = None;
        }
        let line = |place: &Place| place.frames[depth].line;
        places.into_iter().min_by_key(|place| (line(place) == 0, line(place))).unwrap_or_default()
    }
}
