//! Joins the drawings of a subpath's paths into one: turns follow each other, and each callee is
//! drawn inside its caller, under the line that calls it.

use std::collections::{HashMap, HashSet};

use pathprof_profile::map::LocationId;

use super::Step;
use super::nesting::{Activation, Turn};
use crate::wpp::Recording;
use pathprof_analysis::route::Place;
use pathprof_analysis::source::Sources;
use pathprof_profile::short_name::short_name;
use pathprof_render::drawing::{self, Content, Drawing, Mark, PathDrawer, Presence, Row};

/// A subpath has many paths, so each gets less room than in a report.
const ROWS_PER_PATH: usize = 14;

pub struct Studio<'a> {
    recording: &'a Recording,
    sources: &'a Sources,
    artists: HashMap<usize, PathDrawer<'a>>,
    /// By terminal, with where the path starts.
    drawings: HashMap<u32, (Drawing, Place)>,
}

#[derive(Default)]
struct Collage {
    steps: Vec<Step>,
    rows: Vec<Row>,
    decisions: Vec<drawing::Step>,
    drawn: HashSet<u32>,
}

/// Where a call's rows go.
#[derive(Clone, Copy, Default)]
struct Position {
    calls_deep: usize,
    /// Inlined snippets indent too.
    indent: usize,
    call_line: Option<u32>,
}

impl<'a> Studio<'a> {
    pub fn new(recording: &'a Recording, sources: &'a Sources) -> Self {
        Self { recording, sources, artists: HashMap::new(), drawings: HashMap::new() }
    }

    pub fn draw(&mut self, outermost: &[Activation]) -> (Vec<Step>, Drawing) {
        let mut collage = Collage::default();
        for activation in outermost {
            self.add_activation(&mut collage, activation, Position::default());
        }
        let drawing = Drawing {
            caption: "Its paths in the order in which they begin, each call under its line."
                .to_owned(),
            route: String::new(),
            case: None,
            steps: collage.decisions,
            rows: collage.rows,
            ending: "the subpath ends".to_owned(),
            notes: Vec::new(),

            is_condensed: false,
        };
        (collage.steps, drawing)
    }

    fn artist(&mut self, function: usize) -> &PathDrawer<'a> {
        let options =
            drawing::Options { most_rows: ROWS_PER_PATH, context: 1, ..Default::default() };
        let (functions, sources) = (&self.recording.program.functions, self.sources);
        self.artists
            .entry(function)
            .or_insert_with(|| PathDrawer::new(&functions[function], sources, options))
    }

    fn add_activation(&mut self, collage: &mut Collage, activation: &Activation, at: Position) {
        let terminal = |turn: &Turn| turn.path.map(|(_, terminal)| terminal);
        let are_alike = |a: &Turn, b: &Turn| {
            terminal(a) == terminal(b) && a.calls.is_empty() && b.calls.is_empty()
        };
        for turns in activation.turns.chunk_by(are_alike) {
            let (rows, first_step) = match terminal(&turns[0]) {
                Some(terminal) => self.start_path(collage, terminal, turns, at),
                None => {
                    let name =
                        short_name(&self.recording.program.functions[activation.function].name);
                    collage.heading(at, format!("{name}, on a path that ends after the subpath"));
                    (Vec::new(), 0)
                }
            };
            let mut rows = &rows[..];
            for callee in &turns[0].calls {
                let site = self.place(activation.function, callee.site);
                let before = rows.iter().position(|row| is_line_of(row, &site));
                let (before, after) = rows.split_at(before.map_or(0, |index| index + 1));
                collage.add_rows(before, first_step, at);
                rows = after;
                let inner = Position {
                    calls_deep: at.calls_deep + 1,
                    indent: at.indent + 1 + before.last().map_or(0, |row| row.depth),
                    call_line: site.innermost().map(|frame| frame.line),
                };
                self.add_activation(collage, callee, inner);
            }
            collage.add_rows(rows, first_step, at);
        }
    }

    fn place(&mut self, function: usize, location: Option<LocationId>) -> Place {
        location.map(|at| self.artist(function).router.places.get(at)).unwrap_or_default()
    }

    /// Adds the heading and steps of one path that runs once for each of `turns`. Returns its
    /// rows, none if it is drawn above, and the index that its first decision was given.
    fn start_path(
        &mut self,
        collage: &mut Collage,
        terminal: u32,
        turns: &[Turn],
        at: Position,
    ) -> (Vec<Row>, usize) {
        let recording = self.recording;
        if !self.drawings.contains_key(&terminal) {
            let path = recording.path(terminal).expect("a turn is no entry");
            let artist = self.artist(recording.function_index(terminal));
            let drawn = (artist.draw(&path), artist.router.route(&path).start);
            self.drawings.insert(terminal, drawn);
        }
        let (drawing, start) = &self.drawings[&terminal];
        let start = start.frames.first();
        collage.steps.extend(turns.iter().filter_map(|turn| turn.path).map(|(path, _)| Step {
            path,
            depth: at.calls_deep,
            call_line: at.call_line,
            file: start.map(|frame| frame.origin.file_name()),
            line: start.map(|frame| frame.line),
            route: drawing.route.clone(),
        }));
        let mut title = recording.label(terminal);
        if turns.len() > 1 {
            title += &format!(", {} times", turns.len());
        }
        let first_step = collage.decisions.len();
        if !collage.drawn.insert(terminal) {
            collage
                .heading(at, format!("{title}, as above  {}", drawing.route).trim_end().to_owned());
            return (Vec::new(), first_step);
        }
        let file =
            start.map(|frame| format!(" in {}", frame.origin.base_name())).unwrap_or_default();
        collage.heading(at, format!("{title}{file}. {}", drawing.caption));
        let renumbered =
            |step: drawing::Step| drawing::Step { number: first_step + step.number, ..step };
        collage.decisions.extend(drawing.steps.iter().cloned().map(renumbered));
        (drawing.rows.clone(), first_step)
    }
}

impl Collage {
    fn heading(&mut self, at: Position, text: String) {
        self.rows.push(Row { depth: at.indent, content: Content::Heading { text, warning: None } });
    }

    fn add_rows(&mut self, rows: &[Row], first_step: usize, at: Position) {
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
