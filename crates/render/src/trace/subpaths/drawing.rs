//! Joins the drawings of a subpath's paths into one: turns follow each other, and each callee is
//! drawn inside its caller, under the line that calls it.

use std::collections::{HashMap, HashSet};

use pathprof_analysis::route::Place;
use pathprof_analysis::source::Sources;
use pathprof_analysis::trace::Recording;
use pathprof_analysis::trace::activations::{Activation, Turn};
use pathprof_analysis::trace::subpaths::Subpath;
use pathprof_profile::short_name::short_name;

use crate::drawing::{Content, Drawers, Drawing, Mark, Options, Presence, Row, Step};
use crate::trace::label;

/// A subpath has many paths, so each gets less room than in a report.
const ROWS_PER_PATH: usize = 14;

pub struct SubpathDrawer<'a> {
    recording: &'a Recording,
    drawers: Drawers<'a>,
    /// By terminal, with where the path starts.
    drawings: HashMap<u32, (Drawing, Place)>,
}

/// Where one path lies among a subpath's calls. It is part of the JSON schema.
#[derive(serde::Serialize)]
pub struct NestedPath {
    /// An index into the subpath's paths.
    path: usize,
    /// How many calls deep it is.
    depth: usize,
    /// Where its function was called, if the calling path is in the subpath.
    call_line: Option<u32>,
    file: Option<String>,
    line: Option<u32>,
    route: String,
}

/// One subpath's drawing so far.
#[derive(Default)]
struct Joined {
    paths: Vec<NestedPath>,
    rows: Vec<Row>,
    steps: Vec<Step>,
    drawn: HashSet<u32>,
}

/// Where a call's rows go.
#[derive(Clone, Copy, Default)]
struct Nesting {
    calls_deep: usize,
    /// Inlined snippets indent too.
    indent: usize,
    call_line: Option<u32>,
}

impl<'a> SubpathDrawer<'a> {
    pub fn new(recording: &'a Recording, sources: &'a Sources) -> Self {
        let options = Options { most_rows: ROWS_PER_PATH, context: 1, ..Options::default() };
        Self { recording, drawers: Drawers::new(sources, options), drawings: HashMap::new() }
    }

    pub fn draw(&mut self, subpath: &Subpath) -> (Vec<NestedPath>, Drawing) {
        let mut joined = Joined::default();
        for activation in &subpath.activations {
            self.add_activation(&mut joined, activation, Nesting::default());
        }
        let drawing = Drawing {
            caption: "Its paths in the order in which they begin, each call under its line.".into(),
            steps: joined.steps,
            rows: joined.rows,
            ending: "the subpath ends".into(),
            ..Drawing::default()
        };
        (joined.paths, drawing)
    }

    fn add_activation(&mut self, joined: &mut Joined, activation: &Activation, at: Nesting) {
        let function = &self.recording.program.functions[activation.function];
        let terminal = |turn: &Turn| turn.path.map(|(_, terminal)| terminal);
        let are_alike = |a: &Turn, b: &Turn| {
            terminal(a) == terminal(b) && a.calls.is_empty() && b.calls.is_empty()
        };
        for turns in activation.turns.chunk_by(are_alike) {
            let first_step = joined.steps.len();
            let rows = match terminal(&turns[0]) {
                Some(terminal) => self.start_path(joined, terminal, turns, at),
                None => {
                    let name = short_name(&function.name);
                    joined.heading(at, format!("{name}, on a path that ends after the subpath"));
                    Vec::new()
                }
            };
            let mut rows = &rows[..];
            for callee in &turns[0].calls {
                let site = callee.site.map(|at| self.drawers.of(function).router.places.get(at));
                let site = site.unwrap_or_default();
                let before = rows.iter().position(|row| is_line_of(row, &site));
                let (before, after) = rows.split_at(before.map_or(0, |index| index + 1));
                joined.add_rows(before, first_step, at);
                rows = after;
                let inner = Nesting {
                    calls_deep: at.calls_deep + 1,
                    indent: at.indent + 1 + before.last().map_or(0, |row| row.depth),
                    call_line: site.innermost().map(|frame| frame.line),
                };
                self.add_activation(joined, callee, inner);
            }
            joined.add_rows(rows, first_step, at);
        }
    }

    /// Adds the heading and steps of one path that runs once for each of `turns`. Returns its
    /// rows, or none if it is drawn above.
    fn start_path(
        &mut self,
        joined: &mut Joined,
        terminal: u32,
        turns: &[Turn],
        at: Nesting,
    ) -> Vec<Row> {
        let (drawing, start) = &*self.drawings.entry(terminal).or_insert_with(|| {
            let path = self.recording.path(terminal).expect("a turn is no entry");
            let drawer = self.drawers.of(self.recording.function(terminal));
            (drawer.draw(&path), drawer.router.route(&path).start)
        });
        let start = start.frames.first();
        joined.paths.extend(turns.iter().filter_map(|turn| turn.path).map(|(path, _)| {
            NestedPath {
                path,
                depth: at.calls_deep,
                call_line: at.call_line,
                file: start.map(|frame| frame.origin.file_name()),
                line: start.map(|frame| frame.line),
                route: drawing.route.clone(),
            }
        }));
        let mut title = label(self.recording, terminal);
        if turns.len() > 1 {
            title += &format!(", {} times", turns.len());
        }
        if !joined.drawn.insert(terminal) {
            joined.heading(at, format!("{title}, as above  {}", drawing.route).trim_end().into());
            return Vec::new();
        }
        let file = start.map(|frame| format!(" in {}", frame.origin.base_name()));
        joined.heading(at, format!("{title}{}. {}", file.unwrap_or_default(), drawing.caption));
        let first_step = joined.steps.len();
        let renumbered = |step: Step| Step { number: first_step + step.number, ..step };
        joined.steps.extend(drawing.steps.iter().cloned().map(renumbered));
        drawing.rows.clone()
    }
}

impl Joined {
    fn heading(&mut self, at: Nesting, text: String) {
        self.rows.push(Row { depth: at.indent, content: Content::Heading { text, warning: None } });
    }

    fn add_rows(&mut self, rows: &[Row], first_step: usize, at: Nesting) {
        for mut row in rows.iter().cloned() {
            row.depth += at.indent;
            if let Content::Line(line) = &mut row.content {
                for mark in &mut line.marks {
                    if let Mark::Step(index) = mark {
                        *index += first_step;
                    }
                }
            }
            self.rows.push(row);
        }
    }
}

/// Whether the row shows the call, or the line that the code holding the call was folded into.
fn is_line_of(row: &Row, site: &Place) -> bool {
    let Content::Line(line) = &row.content else { return false };
    let is_innermost = row.depth + 1 == site.frames.len();
    line.presence == Presence::OnPath
        && (is_innermost || !line.inlined.is_empty())
        && site.frames.get(row.depth).is_some_and(|frame| line.number == Some(frame.line))
}
