//! Names the ways out of a branch by where each one leads.
//!
//! A branch's `true` side in the IR need not be the source's: clang swaps the targets of `if (!x)`
//! even at `-O0`, and the optimiser inverts conditions freely. Where a side leads is always right.

use std::collections::{BTreeMap, HashMap};

use pathprof_profile::map::{LocationId, Terminator};

use super::{Place, Router};

/// How many jumps to follow in search of code that has a line.
const MOST_JUMPS: usize = 8;

/// What tells one way out of a branch from all the others.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Outcome {
    NextTurn,
    Line(u32),
    /// The other side reaches this line too, but runs other code first.
    StraightToLine(u32),
    /// A later part of the condition's own line.
    Column(u32),
    /// Out of inlined code, to a line of the profiled function.
    OutToLine(u32),
    /// Out of inlined code, to a line of another inlined function.
    OutToInlined {
        function: String,
        line: u32,
    },
    /// The first function that this side calls.
    Calls(String),
    /// A function that only the other side calls.
    Skips(String),
    /// Code that the optimiser merged, and so has no line.
    Merged,
    /// Only the target's number does, as inside a macro, where all the code has one position.
    Block {
        line: Option<u32>,
    },
}

/// For each target of a block, the first code there and the outcome.
pub(super) type Sides = BTreeMap<u32, (Place, Outcome)>;

pub(super) fn of_block(router: &Router, block: u32, at: &Place) -> Sides {
    let mut targets = router.block(block).terminator.targets();
    targets.sort_unstable();
    targets.dedup();
    let sides: Vec<_> =
        targets.iter().map(|&target| Side::new(router, block, target, at)).collect();

    // Each side takes its plainest candidate that no other side has.
    let mut uses: HashMap<&Outcome, usize> = HashMap::new();
    for candidate in sides.iter().flat_map(|side| &side.candidates) {
        *uses.entry(candidate).or_default() += 1;
    }
    let outcome = |side: &Side| {
        let unique = side.candidates.iter().find(|candidate| uses[candidate] == 1);
        let callee = sides.iter().find_map(|other| other.callee.as_ref());
        match (unique, callee) {
            (Some(outcome), _) => outcome.clone(),
            (None, Some(callee)) if sides.len() == 2 && side.callee.is_none() => {
                Outcome::Skips(callee.clone())
            }
            (None, _) => Outcome::Block { line: side.line_other_than(at) },
        }
    };
    targets.into_iter().zip(sides.iter().map(|side| (side.to.clone(), outcome(side)))).collect()
}

#[derive(Default)]
struct Side {
    to: Place,
    /// Plainest first.
    candidates: Vec<Outcome>,
    /// The first function that it calls.
    callee: Option<String>,
}

impl Side {
    fn new(router: &Router, block: u32, target: u32, at: &Place) -> Self {
        if router.is_back_edge(block, target) {
            let mut side = Self::leading_to(router, target, at, 0);
            side.candidates.insert(0, Outcome::NextTurn);
            return side;
        }
        Self::leading_to(router, target, at, sunk_into(router, target, at))
    }

    /// Ignores the target's first `sunk` locations.
    fn leading_to(router: &Router, target: u32, at: &Place, sunk: usize) -> Self {
        let stretch = || straight_from(router, target);
        let mut calls = stretch().flat_map(|block| &router.block(block).calls);
        let callee = calls.find_map(|call| router.callee(call));
        let call = callee.clone().map(Outcome::Calls);
        let mut side = Self { callee, ..Self::default() };
        if router.is_merged(target) && router.block(target).locations.len() <= 1 {
            side.candidates.extend(call.into_iter().chain([Outcome::Merged]));
            return side;
        }
        let telling = stretch().filter(|&block| !is_join(router, block, at));
        let locations = telling.flat_map(|block| &router.block(block).locations);
        let mut places =
            locations.skip(sunk).map(|&location| router.places.get(location)).peekable();
        side.to = places.peek().cloned().unwrap_or_default();
        if let Some((outcome, to)) = places.find_map(|to| Some((reaching(&to, at)?, to))) {
            let straight = match outcome {
                Outcome::Line(line) if side.to == to => Some(Outcome::StraightToLine(line)),
                _ => None,
            };
            side.candidates.extend([outcome].into_iter().chain(straight));
            side.to = to;
        }
        side.candidates.extend(call);
        side
    }

    fn line_other_than(&self, at: &Place) -> Option<u32> {
        let (_, frame) = self.to.seen_from(at)?;
        let is_own = at.frames.iter().any(|own| own.is_on_line_of(frame));
        (frame.line > 0 && !is_own).then_some(frame.line)
    }
}

/// Whether a block only jumps on, under the line of a statement that began above the branch.
fn is_join(router: &Router, index: u32, at: &Place) -> bool {
    let block = router.block(index);
    let (Terminator::Jump(next), [location]) = (&block.terminator, &block.locations[..]) else {
        return false;
    };
    block.instructions <= 1 && !router.is_back_edge(index, *next) && is_above(router, *location, at)
}

/// How many locations open a block only because the optimiser moved them down past the branch.
fn sunk_into(router: &Router, block: u32, at: &Place) -> usize {
    let locations = &router.block(block).locations;
    let first_own = locations.iter().position(|&location| !is_above(router, location, at));
    // The last may be just the jump out of the block.
    first_own
        .filter(|first| router.function.map().optimized && first + 1 < locations.len())
        .unwrap_or(0)
}

fn is_above(router: &Router, location: LocationId, at: &Place) -> bool {
    let place = router.places.get(location);
    let seen = place.seen_from(at);
    seen.is_some_and(|(depth, frame)| at.frames.get(depth).is_some_and(|own| frame.line < own.line))
}

/// A block, and those that follow it without a decision or a new turn of a loop.
fn straight_from(router: &Router, first: u32) -> impl Iterator<Item = u32> {
    let next = move |&block: &u32| match router.block(block).terminator {
        Terminator::Jump(next) | Terminator::Invoke { normal: next, .. } => {
            (!router.is_back_edge(block, next)).then_some(next)
        }
        _ => None,
    };
    std::iter::successors(Some(first), next).take(MOST_JUMPS)
}

/// Where `place` is as seen from the branch `at`, unless that would not tell the two apart.
fn reaching(place: &Place, at: &Place) -> Option<Outcome> {
    let (depth, frame) = place.seen_from(at).filter(|(_, frame)| frame.line > 0)?;
    let own = at.frames.get(depth);
    if depth + 1 < at.frames.len() && depth > 0 {
        return Some(Outcome::OutToInlined {
            function: frame.origin.name().into(),
            line: frame.line,
        });
    }
    match own {
        _ if depth + 1 < at.frames.len() => Some(Outcome::OutToLine(frame.line)),
        // Code earlier in the line is a statement's clean-up, which says nothing.
        Some(own) if own.is_on_line_of(frame) => {
            (frame.column > own.column).then_some(Outcome::Column(frame.column))
        }
        _ => Some(Outcome::Line(frame.line)),
    }
}
