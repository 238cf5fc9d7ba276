//! Names the ways out of a branch by where each one leads.
//!
//! A branch's `true` side in the IR need not be the source's: clang swaps the targets of `if (!x)`
//! even at `-O0`, and the optimiser inverts conditions freely. Where a side leads is always right.

use std::collections::{BTreeMap, HashMap};

use pathprof_format::map::{Block, Terminator};

use super::{Place, Router};

/// How many jumps to follow in search of code that has a line.
const MOST_JUMPS: usize = 8;

#[derive(Clone, Debug)]
pub struct Outcome {
    pub to: Place,
    /// Such as `to line 12`. No other side of the branch has the same words.
    pub words: String,
    /// Whether the words had to name a block.
    pub is_obscure: bool,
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
    let outcome = |(&target, side): (&u32, &Side)| {
        let words = side.wordings.iter().find(|words| uses[words.as_str()] == 1).cloned();
        let is_obscure = words.is_none();
        let words = words.unwrap_or_else(|| match side.to.seen_from(at) {
            Some((_, frame))
                if frame.line > 0 && !at.frames.iter().any(|own| own.is_on_line_of(frame)) =>
            {
                format!("to line {} (b{target})", frame.line)
            }
            _ => format!("to block {target}"),
        });
        (target, Outcome { to: side.to.clone(), words, is_obscure })
    };
    targets.iter().zip(&sides).map(outcome).collect()
}

struct Side {
    to: Place,
    /// Plainest first.
    wordings: Vec<String>,
}

impl Side {
    fn new(router: &Router, block: u32, target: u32, at: &Place) -> Self {
        let mut wordings = Vec::new();
        if router.is_back_edge(block, target) {
            wordings.push("next turn".to_owned());
        }
        let stretch = || straight_from(router, target);
        let places = || {
            let locations = stretch().flat_map(|block| &block.locations);
            locations.map(|&location| router.places.get(location))
        };
        let callee = stretch().flat_map(|block| &block.calls).find_map(|call| router.callee(call));
        let callee = callee.map(|name| format!("to {name}()"));
        if router.is_merged(target) && router.block(target).locations.len() <= 1 {
            wordings.extend(callee.into_iter().chain(["to merged code".to_owned()]));
            return Self { to: Place::default(), wordings };
        }
        let first = places().next().unwrap_or_default();
        let Some((words, to)) = places().find_map(|place| Some((words_for(&place, at)?, place)))
        else {
            wordings.extend(callee);
            return Self { to: first, wordings };
        };
        let is_straight = first == to && words.starts_with("to line");
        let straight = is_straight.then(|| format!("straight {words}"));
        wordings.extend([words].into_iter().chain(straight).chain(callee));
        Self { to, wordings }
    }
}

/// A block, and those that follow it without a decision or a new turn of a loop.
fn straight_from<'a>(router: &'a Router, first: u32) -> impl Iterator<Item = &'a Block> {
    let next = move |&block: &u32| match router.block(block).terminator {
        Terminator::Jump(next) | Terminator::Invoke { normal: next, .. } => {
            (!router.is_back_edge(block, next)).then_some(next)
        }
        _ => None,
    };
    std::iter::successors(Some(first), next).take(MOST_JUMPS).map(|block| router.block(block))
}

/// Says where `place` is for someone at `at`, unless that would not tell them apart.
fn words_for(place: &Place, at: &Place) -> Option<String> {
    let (depth, frame) = place.seen_from(at).filter(|(_, frame)| frame.line > 0)?;
    let own = at.frames.get(depth);
    if depth + 1 < at.frames.len() && (depth > 0 || own.is_some_and(|own| own.line == frame.line)) {
        return Some(format!("to {}:{}", frame.origin.name(), frame.line));
    }
    match own {
        // Code earlier in the line is a statement's clean-up, which says nothing.
        Some(own) if own.is_on_line_of(frame) => {
            (frame.column > own.column).then(|| format!("to column {}", frame.column))
        }
        _ if depth + 1 < at.frames.len() => Some(format!("out to line {}", frame.line)),
        _ => Some(format!("to line {}", frame.line)),
    }
}
