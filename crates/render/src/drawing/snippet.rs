//! Sorts the code that a path runs into snippets that read from top to bottom.
//!
//! Optimised code hops between lines and inlined calls all the time, so only decisions shape the
//! drawing: an inlined call gets a snippet if it decides something, and so does a decision above
//! the one before it. All other code just marks its line.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use pathprof_paths::{EndKind, Path};
use pathprof_profile::map::Terminator;

use super::{Mark, PathDrawer, Step};
use pathprof_analysis::route::{Decision, InlineFrame, Origin, Place};

/// Deeper inlined calls share the last snippet, which bounds the recursion.
const MOST_FRAMES: usize = 200;

pub(super) struct Snippet {
    pub origin: Arc<Origin>,
    /// The inlined calls on the way here that have no snippet of their own, outermost first.
    pub through: Vec<Arc<Origin>>,
    /// Whether it carries on from an earlier snippet of the same call.
    pub continues: bool,
    pub lines: BTreeMap<u32, LineUse>,
}

#[derive(Default)]
pub(super) struct LineUse {
    /// Each with its column, or 0.
    pub marks: Vec<(u32, Mark)>,
    pub inlined: Vec<Arc<Origin>>,
    pub snippets: Vec<Snippet>,
    /// What comes next on the path, but has no line.
    pub unplaced: Vec<Unplaced>,
    /// Whether a decision led here, or the path starts or ends here.
    pub is_landing: bool,
    /// Whether it has no code, but names the `case` that was taken.
    pub is_label: bool,
}

/// Code whose line the optimiser dropped.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Unplaced {
    /// An index into the steps.
    Step(usize),
    MergedBlock(u32),
}

/// A path's snippets, and what it runs before it reaches any line.
pub(super) struct Outline {
    pub unplaced: Vec<Unplaced>,
    pub snippets: Vec<Snippet>,
}

/// One source position that the path passes, in order.
struct Visit {
    frames: Vec<InlineFrame>,
    role: Role,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Code,
    /// The first or last code of the path.
    End,
    /// Where a decision led.
    Landing,
    Label,
    Select,
    Step(usize),
    Unplaced(Unplaced),
}

impl Visit {
    fn step(&self) -> Option<usize> {
        match self.role {
            Role::Step(step) | Role::Unplaced(Unplaced::Step(step)) => Some(step),
            _ => None,
        }
    }

    fn decides(&self) -> bool {
        self.step().is_some()
    }
}

/// Shows only the steps that are `wanted`.
pub(super) fn outline(
    drawer: &PathDrawer,
    path: &Path,
    steps: &[Step],
    wanted: &dyn Fn(&Step) -> bool,
) -> Outline {
    let mut walk = Walk::default();
    let router = &drawer.router;
    let mut steps = steps.iter().enumerate().peekable();
    for &index in &path.blocks {
        let block = router.block(index);
        if router.is_merged(index) {
            walk.visit_unplaced(Unplaced::MergedBlock(index));
        }
        let mut places: Vec<_> = block.locations.iter().map(|&at| router.places.get(at)).collect();
        places.pop_if(|last| {
            let frame =
                last.innermost().filter(|_| matches!(block.terminator, Terminator::Jump(_)));
            frame.is_some_and(|at| drawer.is_brace_before_else(&at.origin, at.line, at.column))
        });
        places.into_iter().for_each(|place| walk.visit(place, Role::Code));
        let selects = block.selects.iter().map(|&at| router.places.get(at));
        selects
            .filter(|place| place.library.is_none())
            .for_each(|place| walk.visit(place, Role::Select));
        let step = steps.next_if(|(_, step)| step.decision.block == index);
        if let Some((index, step)) = step.filter(|(_, step)| wanted(step)) {
            walk.decide(drawer, index, &step.decision);
        }
    }
    let Walk { unplaced, mut visits } = walk;
    // The jump back has the loop's own line, which belongs at the top and is no landing.
    let head =
        path.next_block.filter(|_| path.end == EndKind::BackEdge).map(|it| router.loop_at(it));
    let jumps_back = visits
        .last()
        .and_then(|last| last.frames.last())
        .zip(head.as_ref().and_then(Place::innermost))
        .is_some_and(|(last, head)| last.is_on_line_of(head));
    for index in [0, if jumps_back { 0 } else { visits.len().saturating_sub(1) }] {
        if let Some(visit) = visits.get_mut(index).filter(|visit| visit.role == Role::Code) {
            visit.role = Role::End;
        }
    }
    Outline { unplaced, snippets: snippets(&visits.iter().collect::<Vec<_>>(), 0, Vec::new()) }
}

#[derive(Default)]
struct Walk {
    unplaced: Vec<Unplaced>,
    visits: Vec<Visit>,
}

impl Walk {
    fn visit(&mut self, place: Place, role: Role) {
        let mut frames = place.frames;
        frames.truncate(MOST_FRAMES);
        // A call that has no line is drawn where the path was last seen.
        for (depth, frame) in frames.iter_mut().enumerate().filter(|(_, frame)| frame.line == 0) {
            let seen = self.visits.last().and_then(|last| last.frames.get(depth));
            let seen = seen.filter(|seen| seen.origin == frame.origin);
            frame.line = seen.map_or(frame.origin.function_line, |seen| seen.line);
        }
        self.visits.extend((!frames.is_empty()).then_some(Visit { frames, role }));
    }

    fn visit_unplaced(&mut self, unplaced: Unplaced) {
        match self.visits.last().map(|last| last.frames.clone()) {
            Some(frames) => self.visits.push(Visit { frames, role: Role::Unplaced(unplaced) }),
            None => self.unplaced.push(unplaced),
        }
    }

    fn decide(&mut self, drawer: &PathDrawer, step: usize, decision: &Decision) {
        if decision.at.frames.is_empty() {
            self.visit_unplaced(Unplaced::Step(step));
        } else {
            self.visit(decision.at.clone(), Role::Step(step));
        }
        let Some((depth, _)) = decision.to.seen_from(&decision.at).filter(|_| !decision.loops)
        else {
            return;
        };
        let landing = Place { frames: decision.to.frames[..=depth].to_vec(), library: None };
        if let Some(line) = drawer.case_line(decision) {
            let mut label = landing.clone();
            label.frames[depth].line = line;
            self.visit(label, Role::Label);
        }
        self.visit(landing, Role::Landing);
    }
}

/// The snippets of one call, whose frames are at `depth` in each visit.
fn snippets(visits: &[&Visit], depth: usize, mut through: Vec<Arc<Origin>>) -> Vec<Snippet> {
    let passes = passes(&without_stray_files(visits, depth), depth);
    let snippet = |(index, pass): (usize, &Vec<&Visit>)| {
        let mut by_line: BTreeMap<u32, Vec<&Visit>> = BTreeMap::new();
        pass.iter()
            .for_each(|visit| by_line.entry(visit.frames[depth].line).or_default().push(visit));
        Snippet {
            origin: Arc::clone(&pass[0].frames[depth].origin),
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

/// Drops the code from files included inside a function, unless it decides something.
fn without_stray_files<'a>(visits: &[&'a Visit], depth: usize) -> Vec<&'a Visit> {
    let scope = |visit: &&Visit| visit.frames[depth].origin.scope;
    let deciding: BTreeSet<_> = visits.iter().filter(|visit| visit.decides()).map(scope).collect();
    let is_kept = |visit: &&Visit| deciding.is_empty() || deciding.contains(&scope(visit));
    visits.iter().copied().filter(is_kept).collect()
}

/// Splits a call's visits wherever the file changes, or the path jumps back above its last decision.
fn passes<'a>(visits: &[&'a Visit], depth: usize) -> Vec<Vec<&'a Visit>> {
    let mut passes: Vec<Vec<&Visit>> = Vec::new();
    // The line of the current pass's last decision, and the index after it.
    let mut decided: Option<(u32, usize)> = None;
    for &visit in visits {
        let frame = &visit.frames[depth];
        let Some(pass) =
            passes.last_mut().filter(|pass| pass[0].frames[depth].origin == frame.origin)
        else {
            passes.push(vec![visit]);
            decided = visit.decides().then_some((frame.line, 1));
            continue;
        };
        // The step of a `for` is above its body, but is no jump if the `for` is already drawn.
        let lands_afresh = || {
            matches!(visit.role, Role::End | Role::Landing | Role::Label)
                && pass.iter().all(|seen| seen.frames[depth].line != frame.line)
        };
        match decided.filter(|(line, _)| frame.line < *line && (visit.decides() || lands_afresh()))
        {
            Some((line, after)) => {
                let above = pass[after..].iter().position(|next| next.frames[depth].line < line);
                let mut next = pass.split_off(above.map_or(pass.len(), |index| after + index));
                next.push(visit);
                passes.push(next);
                decided = None;
            }
            None => pass.push(visit),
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
        used.is_label &= visit.role == Role::Label;
        used.is_landing |= matches!(visit.role, Role::End | Role::Landing | Role::Label);
        let column = visit.frames[depth].column;
        if visit.frames.len() > depth + 1 {
            match calls.iter_mut().find(|call| same_call(call[0], visit, depth)) {
                Some(call) => call.push(visit),
                None => calls.push(vec![visit]),
            }
        } else if let Role::Step(step) = visit.role {
            used.marks.push((column, Mark::Step(step)));
        } else if let Role::Unplaced(unplaced) = visit.role {
            used.unplaced.push(unplaced);
        } else if visit.role == Role::Select {
            mark_select(&mut used, column);
        }
    }
    calls.sort_by_key(|call| call.iter().find_map(|visit| visit.step()));
    for call in calls {
        let callee = &call[0].frames[depth + 1].origin;
        if call.iter().any(|visit| visit.decides()) {
            used.snippets.extend(deciding_call(call, depth + 1));
            continue;
        }
        if call.iter().any(|visit| visit.role == Role::Select) {
            mark_select(&mut used, call[0].frames[depth].column);
        }
        used.unplaced.extend(call.iter().filter_map(|visit| match visit.role {
            Role::Unplaced(unplaced) => Some(unplaced),
            _ => None,
        }));
        if !used.inlined.iter().any(|known| known.symbol == callee.symbol) {
            used.inlined.push(Arc::clone(callee));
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
        through.push(Arc::clone(&first.frames[depth].origin));
        call.retain(|visit| same_call(first, visit, depth));
        depth += 1;
    }
    snippets(&call, depth, through)
}
