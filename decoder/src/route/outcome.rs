//! Names the ways out of a branch by where each one leads.
//!
//! A branch's `true` side in the IR need not be the source's: clang swaps the targets of `if (!x)`
//! even at `-O0`, and the optimiser inverts conditions freely. Where a side leads is always right.

use std::collections::{BTreeMap, HashMap};

use pathprof_profile::map::{LocationId, Terminator};

use super::{Frame, Place, Router};

/// How many jumps to follow in search of code that has a line.
const MOST_JUMPS: usize = 8;

#[derive(Clone, Debug)]
pub struct Outcome {
    pub to: Place,
    /// Such as `to line 12`. No other side of the branch has the same words.
    pub words: String,
    /// What a one-line route shows for it, if its line would not tell it from another side.
    pub mark: Option<String>,
}

/// The outcome for each target of a block.
pub(super) fn of_block(router: &Router, block: u32, at: &Place) -> BTreeMap<u32, Outcome> {
    let mut targets = router.block(block).terminator.targets();
    targets.sort_unstable();
    targets.dedup();
    let sides: Vec<_> =
        targets.iter().map(|&target| Side::new(router, block, target, at)).collect();

    // Each side takes its plainest wording that no other side has.
    let mut uses: HashMap<&str, usize> = HashMap::new();
    sides
        .iter()
        .flat_map(|side| &side.wordings)
        .for_each(|words| *uses.entry(words).or_default() += 1);
    let unique =
        |side: &Side| side.wordings.iter().find(|words| uses[words.as_str()] == 1).cloned();
    let outcome = |(&target, side): (&u32, &Side)| {
        let (words, mark) = match (unique(side), &sides[..]) {
            (Some(words), _) if Some(&words) == side.to_callee().as_ref() => {
                (words, side.callee.clone())
            }
            (Some(words), _) => (words, None),
            (None, [one, other]) if side.callee.is_none() && one.callee != other.callee => {
                let avoided = one.callee.as_ref().or(other.callee.as_ref());
                (format!("skips {}", avoided.map_or("", String::as_str)), None)
            }
            (None, _) => (side.by_block(target, at), Some(format!("b{target}"))),
        };
        (target, Outcome { to: side.to.clone(), words, mark })
    };
    targets.iter().zip(&sides).map(outcome).collect()
}

#[derive(Default)]
struct Side {
    to: Place,
    /// Plainest first.
    wordings: Vec<String>,
    /// The first function that it calls, as `name()`.
    callee: Option<String>,
}

impl Side {
    fn new(router: &Router, block: u32, target: u32, at: &Place) -> Self {
        if router.is_back_edge(block, target) {
            let mut side = Self::leading_to(router, target, at, 0);
            side.wordings.insert(0, "next turn".to_owned());
            return side;
        }
        Self::leading_to(router, target, at, sunk_into(router, target, at))
    }

    /// Ignores the target's first `sunk` locations.
    fn leading_to(router: &Router, target: u32, at: &Place, sunk: usize) -> Self {
        let stretch = || straight_from(router, target);
        let mut calls = stretch().flat_map(|block| &router.block(block).calls);
        let callee = calls.find_map(|call| router.callee(call)).map(|name| format!("{name}()"));
        let mut side = Self { callee, ..Self::default() };
        if router.is_merged(target) && router.block(target).locations.len() <= 1 {
            side.wordings.extend(side.to_callee().into_iter().chain(["to merged code".to_owned()]));
            return side;
        }
        let telling = stretch().filter(|&block| !is_join(router, block, at));
        let locations = telling.flat_map(|block| &router.block(block).locations);
        let mut places =
            locations.skip(sunk).map(|&location| router.places.get(location)).peekable();
        side.to = places.peek().cloned().unwrap_or_default();
        if let Some((words, to)) = places.find_map(|place| Some((words_for(&place, at)?, place))) {
            let is_straight = side.to == to && words.starts_with("to line");
            let straight = is_straight.then(|| format!("straight {words}"));
            side.wordings.extend([words].into_iter().chain(straight));
            side.to = to;
        }
        side.wordings.extend(side.to_callee());
        side
    }

    fn to_callee(&self) -> Option<String> {
        self.callee.as_ref().map(|callee| format!("to {callee}"))
    }

    /// The last resort, as inside a macro, where all the code has one position.
    fn by_block(&self, target: u32, at: &Place) -> String {
        let is_elsewhere =
            |frame: &Frame| frame.line > 0 && !at.frames.iter().any(|own| own.is_on_line_of(frame));
        match self.to.seen_from(at).filter(|(_, frame)| is_elsewhere(frame)) {
            Some((_, frame)) => format!("to line {} (b{target})", frame.line),
            None => format!("to block {target}"),
        }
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

/// Says where `place` is for someone at `at`, unless that would not tell them apart.
fn words_for(place: &Place, at: &Place) -> Option<String> {
    let (depth, frame) = place.seen_from(at).filter(|(_, frame)| frame.line > 0)?;
    let own = at.frames.get(depth);
    if depth + 1 < at.frames.len() && depth > 0 {
        return Some(format!("to {}:{}", frame.origin.name(), frame.line));
    }
    match own {
        _ if depth + 1 < at.frames.len() => Some(format!("out to line {}", frame.line)),
        // Code earlier in the line is a statement's clean-up, which says nothing.
        Some(own) if own.is_on_line_of(frame) => {
            (frame.column > own.column).then(|| format!("to column {}", frame.column))
        }
        _ => Some(format!("to line {}", frame.line)),
    }
}
