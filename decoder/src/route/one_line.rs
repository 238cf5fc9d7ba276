//! A route in one line: `↻ 4→5→7 get(95→97) 9→4 ↻`.
//!
//! Each decision is its line, an arrow and the line that it led to. Inlined code is in brackets
//! after its function's name, and `↻` is the head of a loop.

use std::fmt::Write;

use pathprof_paths::{EndKind, StartKind};

use super::{Decision, Frame, Route};

#[derive(PartialEq)]
struct Stop {
    /// The inlined function that it is in.
    inside: Option<String>,
    label: String,
}

impl Stop {
    fn at(depth: usize, frame: &Frame) -> Self {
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
                let label = if decision.is_computed {
                    "goto".to_owned()
                } else {
                    format!("b{}", decision.block)
                };
                Self { inside: None, label }
            });
        let landing = decision.to.seen_from(&decision.at).filter(|(_, frame)| frame.line > 0);
        let to = match (&decision.mark, landing) {
            (None, Some((depth, frame))) => Self::at(depth, frame),
            (mark, _) => {
                let label = mark.as_deref().map(|mark| unqualified(mark).to_owned());
                let label = label.unwrap_or_else(|| format!("b{}", decision.target));
                Self { inside: from.inside.clone(), label }
            }
        };
        (from, (!decision.loops).then_some(to))
    }
}

fn unqualified(name: &str) -> &str {
    name.rsplit("::").next().unwrap_or(name)
}

impl Route {
    pub fn one_line(&self) -> String {
        self.one_line_of(|_| true)
    }

    /// The route through the decisions that are `telling`, or through all if none is.
    pub fn one_line_of(&self, telling: impl Fn(&Decision) -> bool) -> String {
        let any_tells = self.decisions.iter().any(&telling);
        // Each stop, whether an arrow leads to it, and how many decisions it stands for.
        let mut stops: Vec<(Stop, bool, usize)> = Vec::new();
        for decision in self.decisions.iter().filter(|made| !any_tells || telling(made)) {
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
        if self.start_kind == StartKind::Loop {
            let head = self.start.innermost().map(|frame| frame.line.to_string());
            let is_first_stop =
                |head: &String| stops.first().is_some_and(|(stop, ..)| stop.label == *head);
            start = format!("↻{} ", head.filter(|head| !is_first_stop(head)).unwrap_or_default());
        }
        let end = if self.end_kind == EndKind::BackEdge { " ↻" } else { "" };
        format!("{start}{}{end}", if line.is_empty() { "no branch" } else { &line })
    }
}
