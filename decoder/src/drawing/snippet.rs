//! Sorts the code that a path runs into snippets that read from top to bottom.
//!
//! Optimised code hops between lines and inlined calls all the time, so only decisions shape the
//! drawing: an inlined call gets a snippet if it decides something, and so does a decision above
//! the one before it. All other code just marks its line.

use std::collections::BTreeMap;
use std::rc::Rc;

use pathprof_paths::Path;

use super::{Artist, Mark, Step};
use crate::route::{Frame, Origin, Place};

/// Deeper inlined calls share the last snippet, which bounds the recursion.
const MOST_FRAMES: usize = 200;

pub(super) struct Snippet {
    pub origin: Rc<Origin>,
    /// The inlined calls on the way here that have no snippet of their own, outermost first.
    pub through: Vec<Rc<Origin>>,
    /// Whether it carries on from an earlier snippet of the same call.
    pub continues: bool,
    pub lines: BTreeMap<u32, LineUse>,
}

#[derive(Default)]
pub(super) struct LineUse {
    /// Each with its column, or 0.
    pub marks: Vec<(u32, Mark)>,
    pub inlined: Vec<Rc<Origin>>,
    pub snippets: Vec<Snippet>,
    /// Whether a decision led here, or the path starts or ends here.
    pub is_landing: bool,
    /// Whether it has no code, but names the `case` that was taken.
    pub is_label: bool,
}

struct Visit {
    frames: Vec<Frame>,
    event: Event,
}

#[derive(Clone, Copy, PartialEq)]
enum Event {
    Code,
    Landing,
    Label,
    Select,
    /// A step, and whether its place is known.
    Step(usize, bool),
}

impl Visit {
    fn decides(&self) -> bool {
        matches!(self.event, Event::Step(..))
    }
}

/// The snippets of a path, showing the steps that are `wanted`. There are none without debug info.
pub(super) fn of_path(
    artist: &Artist,
    path: &Path,
    steps: &[Step],
    wanted: &dyn Fn(&Step) -> bool,
) -> Vec<Snippet> {
    let visits = visits(artist, path, steps, wanted);
    snippets(&visits.iter().collect::<Vec<_>>(), 0, Vec::new())
}

fn visits(
    artist: &Artist,
    path: &Path,
    steps: &[Step],
    wanted: &dyn Fn(&Step) -> bool,
) -> Vec<Visit> {
    let router = &artist.router;
    let Some(scope) = router.function.map().scope else { return Vec::new() };
    let origin = router.places.origin(scope);
    let mut last = vec![Frame { line: origin.function_line, column: 0, origin }];
    let mut visits = Vec::new();
    let mut visit = |place: Place, event| {
        let mut frames = place.frames;
        frames.truncate(MOST_FRAMES);
        if frames.is_empty() {
            frames.clone_from(&last);
        }
        // A call that has no line is drawn where the path was last seen.
        for (depth, frame) in frames.iter_mut().enumerate().filter(|(_, frame)| frame.line == 0) {
            let seen = last.get(depth).filter(|seen| seen.origin == frame.origin);
            frame.line = seen.map_or(frame.origin.function_line, |seen| seen.line);
        }
        last.clone_from(&frames);
        visits.push(Visit { frames, event });
    };

    let mut steps = steps.iter().enumerate().peekable();
    for &index in &path.blocks {
        let block = router.block(index);
        block.locations.iter().for_each(|&at| visit(router.places.get(at), Event::Code));
        let selects = block.selects.iter().map(|&at| router.places.get(at));
        selects
            .filter(|place| place.library.is_none())
            .for_each(|place| visit(place, Event::Select));
        let step = steps.next_if(|(_, step)| step.decision.block == index);
        if let Some((number, Step { decision, .. })) = step.filter(|(_, step)| wanted(step)) {
            visit(decision.at.clone(), Event::Step(number, !decision.at.frames.is_empty()));
            let Some((depth, _)) = decision.to.seen_from(&decision.at).filter(|_| !decision.loops)
            else {
                continue;
            };
            let landing = Place { frames: decision.to.frames[..=depth].to_vec(), library: None };
            if let Some(line) = artist.case_line(decision) {
                let mut label = landing.clone();
                label.frames[depth].line = line;
                visit(label, Event::Label);
            }
            visit(landing, Event::Landing);
        }
    }
    for index in [0, visits.len().saturating_sub(1)] {
        if let Some(visit) = visits.get_mut(index).filter(|visit| visit.event == Event::Code) {
            visit.event = Event::Landing;
        }
    }
    visits
}

/// The snippets of one call, whose frames are at `depth` in each visit.
fn snippets(visits: &[&Visit], depth: usize, mut through: Vec<Rc<Origin>>) -> Vec<Snippet> {
    let passes = passes(visits, depth);
    let snippet = |(index, pass): (usize, &Vec<&Visit>)| {
        let mut by_line: BTreeMap<u32, Vec<&Visit>> = BTreeMap::new();
        pass.iter()
            .for_each(|visit| by_line.entry(visit.frames[depth].line).or_default().push(visit));
        Snippet {
            origin: Rc::clone(&pass[0].frames[depth].origin),
            through: std::mem::take(&mut through),
            continues: index > 0,
            lines: by_line
                .into_iter()
                .map(|(line, visits)| (line, line_use(&visits, depth)))
                .collect(),
        }
    };
    passes.iter().enumerate().map(snippet).collect()
}

/// Splits a call's visits wherever the file changes, or a decision is above the one before it.
fn passes<'a>(visits: &[&'a Visit], depth: usize) -> Vec<Vec<&'a Visit>> {
    let mut passes: Vec<Vec<&Visit>> = Vec::new();
    // The line of the current pass's last decision, and the index after it.
    let mut decided: Option<(u32, usize)> = None;
    for &visit in visits {
        let frame = &visit.frames[depth];
        match passes.last_mut().filter(|pass| pass[0].frames[depth].origin == frame.origin) {
            Some(pass) => match decided.filter(|(line, _)| visit.decides() && frame.line < *line) {
                Some((line, after)) => {
                    let above =
                        pass[after..].iter().position(|next| next.frames[depth].line < line);
                    let mut next = pass.split_off(above.map_or(pass.len(), |index| after + index));
                    next.push(visit);
                    passes.push(next);
                }
                None => pass.push(visit),
            },
            None => {
                passes.push(vec![visit]);
                decided = None;
            }
        }
        if visit.decides() {
            decided = passes.last().map(|pass| (frame.line, pass.len()));
        }
    }
    passes
}

fn line_use(visits: &[&Visit], depth: usize) -> LineUse {
    let mut used = LineUse { is_label: true, ..LineUse::default() };
    let mut calls: Vec<Vec<&Visit>> = Vec::new();
    for &visit in visits {
        used.is_label &= visit.event == Event::Label;
        used.is_landing |= matches!(visit.event, Event::Landing | Event::Label);
        let column = visit.frames[depth].column;
        if visit.frames.len() > depth + 1 {
            match calls.iter_mut().find(|call| same_call(call[0], visit, depth)) {
                Some(call) => call.push(visit),
                None => calls.push(vec![visit]),
            }
        } else if let Event::Step(step, is_placed) = visit.event {
            used.marks.push((if is_placed { column } else { 0 }, Mark::Step(step)));
        } else if visit.event == Event::Select {
            mark_select(&mut used, column);
        }
    }
    calls.sort_by_key(|call| {
        call.iter().find_map(|visit| match visit.event {
            Event::Step(step, _) => Some(step),
            _ => None,
        })
    });
    for call in calls {
        let callee = &call[0].frames[depth + 1].origin;
        if call.iter().any(|visit| visit.decides()) {
            used.snippets.extend(deciding_call(call, depth + 1));
            continue;
        }
        if call.iter().any(|visit| visit.event == Event::Select) {
            mark_select(&mut used, call[0].frames[depth].column);
        }
        if !used.inlined.iter().any(|known| known.symbol == callee.symbol) {
            used.inlined.push(Rc::clone(callee));
        }
    }
    used
}

/// One mark is enough to say that a line has selects.
fn mark_select(used: &mut LineUse, column: u32) {
    if !used.marks.iter().any(|(_, mark)| *mark == Mark::Select) {
        used.marks.push((column, Mark::Select));
    }
}

/// Whether two visits are inside the same inlined call that is made at `depth`.
fn same_call(one: &Visit, other: &Visit, depth: usize) -> bool {
    let callees = one.frames.get(depth + 1).zip(other.frames.get(depth + 1));
    callees.is_some_and(|(first, second)| first.origin.symbol == second.origin.symbol)
        && one.frames[depth] == other.frames[depth]
}

/// The snippets of an inlined call, skipping the functions that only pass it on to another.
fn deciding_call(mut call: Vec<&Visit>, mut depth: usize) -> Vec<Snippet> {
    let mut through = Vec::new();
    while let Some(&first) = call.iter().find(|visit| visit.decides())
        && call.iter().all(|visit| !visit.decides() || same_call(first, visit, depth))
    {
        through.push(Rc::clone(&first.frames[depth].origin));
        call.retain(|visit| same_call(first, visit, depth));
        depth += 1;
    }
    snippets(&call, depth, through)
}
