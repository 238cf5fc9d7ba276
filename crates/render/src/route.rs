//! The words for places, decisions and routes.

use std::fmt::Write;

use pathprof_analysis::route::{Decision, InlineFrame, Outcome, Place, Route, Router};
use pathprof_paths::{EndKind, StartKind};
use pathprof_profile::program::Function;
use pathprof_profile::short_name::short_name;

/// Such as `score#7`.
pub fn path_name(function: &Function, number: u64) -> String {
    format!("{}#{number}", short_name(&function.name))
}

/// `line 12` in the profiled function, and `callee:40` in code inlined into it.
pub fn place(place: &Place) -> Option<String> {
    let (depth, frame) = place.frames.iter().enumerate().rfind(|(_, frame)| frame.line > 0)?;
    Some(match depth {
        0 => format!("line {}", frame.line),
        _ => format!("{}:{}", frame.origin.name(), frame.line),
    })
}

/// Names a branch that has no line.
pub(crate) fn block(router: &Router, block: u32) -> String {
    if router.is_computed_goto(block) {
        "the computed goto".into()
    } else {
        format!("block {block}")
    }
}

/// Such as `to line 12`. No other side of the branch has the same words.
pub fn outcome(decision: &Decision) -> String {
    match &decision.outcome {
        _ if decision.throws => "throws".to_owned(),
        Outcome::NextTurn => "next turn".to_owned(),
        Outcome::Line(line) => format!("to line {line}"),
        Outcome::StraightToLine(line) => format!("straight to line {line}"),
        Outcome::Column(column) => format!("to column {column}"),
        Outcome::OutToLine(line) => format!("out to line {line}"),
        Outcome::OutToInlined { function, line } => format!("to {function}:{line}"),
        Outcome::Calls(callee) => format!("to {callee}()"),
        Outcome::Skips(callee) => format!("skips {callee}()"),
        Outcome::Merged => "to merged code".to_owned(),
        Outcome::Block { line: Some(line) } => format!("to line {line} (b{})", decision.target),
        Outcome::Block { line: None } => format!("to block {}", decision.target),
    }
}

/// One label of a one-line route.
#[derive(PartialEq)]
struct Stop {
    /// The inlined function that it is in.
    inside: Option<String>,
    label: String,
}

impl Stop {
    fn at(depth: usize, frame: &InlineFrame) -> Self {
        let inside = (depth > 0).then(|| {
            let name = frame.origin.name();
            unqualified(name).trim_matches(['{', '}']).to_owned()
        });
        Self { inside, label: frame.line.to_string() }
    }

    fn pair(decision: &Decision) -> (Self, Option<Self>) {
        let frames = &decision.at.frames;
        let from =
            frames.last().map(|frame| Self::at(frames.len() - 1, frame)).unwrap_or_else(|| {
                let label = if decision.is_computed_goto {
                    "goto".to_owned()
                } else {
                    format!("b{}", decision.block)
                };
                Self { inside: None, label }
            });
        let landing = decision.to.seen_from(&decision.at).filter(|(_, frame)| frame.line > 0);
        let beside = |label| Self { inside: from.inside.clone(), label };
        let to = match (&decision.outcome, landing) {
            (Outcome::Calls(callee), _) => beside(format!("{}()", unqualified(callee))),
            (Outcome::Block { .. }, _) | (_, None) => beside(format!("b{}", decision.target)),
            (_, Some((depth, frame))) => Self::at(depth, frame),
        };
        (from, (!decision.loops).then_some(to))
    }
}

fn unqualified(name: &str) -> &str {
    name.rsplit("::").next().unwrap_or(name)
}

/// Such as `↻ 4→5→7 get(95→97) 9→4 ↻`. Each decision is its line, an arrow and the line that it led
/// to. Inlined code is in brackets after its function's name, and `↻` is the head of a loop.
pub fn one_line(route: &Route) -> String {
    one_line_of(route, |_| true)
}

/// The route through the decisions that are `telling`, or through all if none is.
pub(crate) fn one_line_of(route: &Route, telling: impl Fn(&Decision) -> bool) -> String {
    let any_tells = route.decisions.iter().any(&telling);
    // Each stop, whether an arrow leads to it, and how many decisions it stands for.
    let mut stops: Vec<(Stop, bool, usize)> = Vec::new();
    for decision in route.decisions.iter().filter(|made| !any_tells || telling(made)) {
        let (from, to) = Stop::pair(decision);
        let to = to.filter(|to| *to != from);
        match stops.last_mut() {
            Some((last, _, decisions)) if *last == from => *decisions += 1,
            _ => stops.push((from, false, 1)),
        }
        stops.extend(to.map(|to| (to, true, 0)));
    }

    let mut line = String::new();
    let mut inside = &None;
    for (stop, by_arrow, decisions) in &stops {
        let moved = stop.inside != *inside;
        line.extend((moved && inside.is_some()).then_some(')'));
        line.extend((!line.is_empty()).then_some(if *by_arrow { '→' } else { ' ' }));
        line.extend(stop.inside.iter().filter(|_| moved).map(|name| format!("{name}(")));
        line.push_str(&stop.label);
        if *decisions > 1 {
            write!(line, "×{decisions}").expect("a String takes any write");
        }
        inside = &stop.inside;
    }
    line.extend(inside.is_some().then_some(')'));
    let mut start = String::new();
    if route.start_kind == StartKind::Loop {
        let head = route.start.innermost().map(|frame| frame.line.to_string());
        let is_first_stop =
            |head: &String| stops.first().is_some_and(|(stop, ..)| stop.label == *head);
        start = format!("↻{} ", head.filter(|head| !is_first_stop(head)).unwrap_or_default());
    }
    let end = if route.end_kind == EndKind::BackEdge { " ↻" } else { "" };
    format!("{start}{}{end}", if line.is_empty() { "no branch" } else { &line })
}
