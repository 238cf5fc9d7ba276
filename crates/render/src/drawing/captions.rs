//! The sentences around a drawing: where the path starts, why it ends, what the optimiser did.

use pathprof_paths::{EndKind, Path, StartKind};

use pathprof_analysis::route::{Place, Route, Router};

const SELECT: &str =
    "A select is a condition computed without a branch, so the path covers both of its outcomes.";
const MERGED: &str =
    "Merged code is what the optimiser made of like code on several lines, so it has no line.";

/// The notes that explain a word, which a reader of several drawings needs only once.
pub(crate) const DEFINITIONS: [&str; 2] = [SELECT, MERGED];

fn at(place: &Place) -> String {
    // The loop of an iterator is the user's own.
    let steps_iterator = |name: &str| name.ends_with("next") || name.contains("operator");
    let library = place.library.as_ref().filter(|library| !steps_iterator(library.name()));
    let inside = library.map(|library| format!(" in {}", library.name()));
    let line = crate::route::place(place).map(|line| format!(" at {line}"));
    inside.unwrap_or_default() + &line.unwrap_or_default()
}

/// Where a loop is.
fn loop_at(router: &Router, place: &Place, head: Option<u32>) -> String {
    if head.is_some_and(|head| router.is_computed_goto(head)) {
        " of computed gotos".to_owned()
    } else {
        at(place)
    }
}

fn ends_at(router: &Router, route: &Route, path: &Path) -> String {
    loop_at(router, &route.end, path.next_block.filter(|_| path.end == EndKind::BackEdge))
}

pub(super) fn opening(router: &Router, route: &Route, path: &Path) -> String {
    let head = path.blocks.first().copied().filter(|_| path.start == StartKind::Loop);
    let (start, end) = (loop_at(router, &route.start, head), ends_at(router, route, path));
    let from = match route.start_kind {
        StartKind::Entry => "From the function's entry".to_owned(),
        StartKind::Loop => format!("From the head of the loop{start}"),
        StartKind::Cut => format!("From a cut{start}"),
        StartKind::Resume => format!("From where the function resumes{start}"),
    };
    match (route.start_kind, route.end_kind) {
        (StartKind::Entry, EndKind::Return) => "One whole call, from entry to return.".to_owned(),
        (StartKind::Entry, EndKind::BackEdge) => {
            format!("{from} through the first turn of the loop{end}.")
        }
        (StartKind::Loop, EndKind::BackEdge) if head == path.next_block => {
            format!("One turn of the loop{start}.")
        }
        (StartKind::Loop, EndKind::Return) => {
            format!("The way out of the loop{start}, to the return.")
        }
        (_, EndKind::BackEdge) => format!("{from} to the next turn of the loop{end}."),
        (_, EndKind::Return) => format!("{from} to the return."),
        (_, EndKind::Cut) => format!("{from} to a cut{end}."),
        (_, EndKind::NoReturn) => format!("{from} to a call that does not return."),
        (_, EndKind::Unwind) => format!("{from} until an exception or panic leaves the function."),
        (_, EndKind::Suspend) => format!("{from} until it suspends{end}."),
    }
}

pub(super) fn ending(router: &Router, route: &Route, path: &Path) -> String {
    let last_call = path.blocks.last().and_then(|&block| router.block(block).calls.last());
    let callee = last_call.filter(|call| call.after_path_end);
    let callee = callee.map(|call| router.callee(call).unwrap_or("a function pointer".to_owned()));
    let end = ends_at(router, route, path);
    match (path.end, callee) {
        (EndKind::Return, Some(callee)) => format!("ends in a tail call to {callee}"),
        (EndKind::Return, None) => "returns".to_owned(),
        (EndKind::BackEdge, _) => format!("back to the loop{end}"),
        (EndKind::Cut, _) => {
            "cut here, to keep path numbers countable; another path goes on".to_owned()
        }
        (EndKind::NoReturn, Some(callee)) => format!("calls {callee}, which does not return"),
        (EndKind::NoReturn, None) => "does not return".to_owned(),
        (EndKind::Unwind, _) => "unwinds into the caller".to_owned(),
        (EndKind::Suspend, _) => "suspends; waking starts another path".to_owned(),
    }
}

/// The ways in which the path's decisions are not the source's own.
pub(super) fn optimisations(router: &Router, path: &Path) -> Vec<String> {
    let blocks = || path.blocks.iter().map(|&block| router.block(block));
    let mut notes = Vec::new();
    if blocks().any(|block| block.vectorized) {
        notes.push(
            "This loop was vectorised: one turn here does several turns of the source's loop.",
        );
    } else if blocks().any(|block| block.unrolled) {
        notes.push("This loop was unrolled: its turns here need not be the source's, and some tests are gone.");
    }
    let mut selects = blocks().flat_map(|block| &block.selects);
    if selects.any(|&select| router.places.get(select).library.is_none()) {
        notes.push(SELECT);
    }
    if path.blocks.iter().any(|&block| router.is_merged(block)) {
        notes.push(MERGED);
    }
    notes.into_iter().map(str::to_owned).collect()
}
