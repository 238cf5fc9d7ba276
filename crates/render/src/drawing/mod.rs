//! A path drawn on its source, as rows that the terminal and HTML renderers only have to print.

mod captions;
mod case;
mod line;
mod rows;
mod snippet;
pub mod terminal;
mod truth;

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::sync::Arc;

use askama::Template;
use pathprof_paths::Path;
use pathprof_profile::map::FileId;

pub(crate) use self::captions::DEFINITIONS;
pub use self::line::{ShownLine, quote};
use crate::numbers::percent;
use crate::route;
use pathprof_analysis::route::{Decision, Library, Origin, Outcome, Place, Route, Router};
use pathprof_analysis::source::{Source, Sources};
use pathprof_profile::flow::Flow;
use pathprof_profile::program::Function;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub library: Library,
    /// A longer drawing is condensed, and says so.
    pub most_rows: usize,
    /// A stretch of lines off the path is shown if it has no more lines than this.
    pub context: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self { library: Library::Folded, most_rows: 32, context: 3 }
    }
}

/// As a template, it is HTML that `page.css` styles.
#[derive(Clone, Debug, Default, Template)]
#[template(path = "drawing.html")]
pub struct Drawing {
    /// What kind of path it is, as a sentence.
    pub caption: String,
    /// The one-line route through the decisions that tell it from the function's other paths.
    pub route: String,
    /// The source text of the first `case` that it takes, at a `switch` that takes others too.
    pub case: Option<String>,
    pub steps: Vec<Step>,
    pub rows: Vec<Row>,
    /// Why it ends.
    pub ending: String,
    /// What the optimiser did to it, and what the drawing leaves out.
    pub notes: Vec<String>,
    /// Whether steps were left out to keep it short.
    pub is_condensed: bool,
}

impl Drawing {
    /// `None` for a select.
    fn step(&self, mark: &Mark) -> Option<&Step> {
        if let Mark::Step(index) = *mark { Some(&self.steps[index]) } else { None }
    }
}

/// A decision as it is shown.
#[derive(Clone, Debug)]
pub struct Step {
    /// From 1.
    pub number: usize,
    pub decision: Decision,
    /// `true` or `false` where that is certain, and otherwise where it led.
    pub outcome: String,
    /// How often the branch went this way over all paths.
    pub share: Option<f64>,
    /// Whether the branch ever went another way.
    pub varies: bool,
}

#[derive(Clone, Debug)]
pub struct Row {
    /// How many inlined snippets it is inside.
    pub depth: usize,
    pub content: Content,
}

#[derive(Clone, Debug)]
pub enum Content {
    /// Starts a snippet.
    Heading {
        text: String,
        warning: Option<&'static str>,
    },
    Line(Line),
    /// Lines that are not shown.
    Gap(String),
}

#[derive(Clone, Debug, Default)]
pub struct Line {
    /// `None` for code that has no line.
    pub number: Option<u32>,
    pub presence: Presence,
    /// It has an offset for each mark.
    pub shown: ShownLine,
    pub marks: Vec<Mark>,
    /// The functions that were inlined here and have no snippet.
    pub inlined: Vec<String>,
}

impl Line {
    /// The code before each mark that has a position, then the rest of it, and then the comment.
    fn split_at_marks(&self) -> (Vec<(&str, Mark)>, &str, &str) {
        let (code, comment) = self.shown.split_comment();
        let placed = self.shown.offsets.iter().zip(&self.marks);
        let mut pins: Vec<_> = placed.filter_map(|(&at, &mark)| Some((at?, mark))).collect();
        pins.sort_by_key(|(at, _)| *at);
        let mut start = 0;
        let before = |(at, mark)| (&code[std::mem::replace(&mut start, at)..at], mark);
        (pins.into_iter().map(before).collect(), &code[start..], comment)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Presence {
    #[default]
    OnPath,
    /// It has code, but only on other paths.
    Skipped,
    NoCode,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    /// An index into the steps.
    Step(usize),
    /// A condition that is computed without a branch.
    Select,
}

/// Makes each function's [`PathDrawer`] once.
pub(crate) struct Drawers<'a> {
    sources: &'a Sources,
    options: Options,
    made: HashMap<*const Function, PathDrawer<'a>>,
}

impl<'a> Drawers<'a> {
    pub fn new(sources: &'a Sources, options: Options) -> Self {
        Self { sources, options, made: HashMap::new() }
    }

    pub fn of(&mut self, function: &'a Function) -> &PathDrawer<'a> {
        let new = || PathDrawer::new(function, self.sources, self.options);
        self.made.entry(function).or_insert_with(new)
    }
}

/// Draws the paths of one function.
pub struct PathDrawer<'a> {
    pub router: Router<'a>,
    pub flow: Flow,
    sources: &'a Sources,
    /// Looking a file up by its name is too slow to do for each line.
    files: RefCell<BTreeMap<FileId, Arc<Source>>>,
    options: Options,
    /// The file, line and column of all its code, sorted.
    positions: OnceCell<Vec<(FileId, u32, u32)>>,
}

impl<'a> PathDrawer<'a> {
    pub fn new(function: &'a Function, sources: &'a Sources, options: Options) -> Self {
        let (router, flow) = (Router::new(function, options.library), Flow::of(function));
        Self {
            router,
            flow,
            sources,
            files: RefCell::default(),
            options,
            positions: OnceCell::new(),
        }
    }

    pub fn draw(&self, path: &Path) -> Drawing {
        let route = self.router.route(path);
        let steps = self.steps(&route);
        let (rows, omission) = rows::within_limit(self, path, &steps);
        let mut notes = captions::optimisations(&self.router, path);
        let is_condensed = omission.is_some();
        notes.extend(omission);
        Drawing {
            caption: captions::opening(&self.router, &route, path),
            route: self.one_line(&route),
            case: steps
                .iter()
                .filter(|step| step.varies)
                .filter_map(|step| self.case_text(&step.decision))
                .find(|case| case != "default"),
            ending: captions::ending(&self.router, &route, path),
            steps,
            rows,
            notes,
            is_condensed,
        }
    }

    /// A route, less the decisions that never went another way.
    pub fn one_line(&self, route: &Route) -> String {
        route::one_line_of(route, |decision| self.flow.varies(decision.block, decision.target))
    }

    /// `true` or `false` where that is certain, and otherwise where the decision led.
    pub fn outcome(&self, decision: &Decision) -> String {
        let truth = truth::of(self, decision);
        truth.map_or_else(|| route::outcome(decision), |truth| truth.to_string())
    }

    /// What a condition does in a sentence, such as `is true` or `goes to line 12`.
    pub fn predicate(&self, decision: &Decision) -> String {
        match (self.case_text(decision), truth::of(self, decision), &decision.outcome) {
            (Some(case), ..) => format!("takes {case}"),
            (_, Some(truth), _) => format!("is {truth}"),
            _ if decision.throws => route::outcome(decision),
            (.., Outcome::Skips(_)) => route::outcome(decision),
            (.., Outcome::NextTurn) => "starts another turn".to_owned(),
            _ => format!("goes {}", route::outcome(decision)),
        }
    }

    pub fn source(&self, origin: &Origin) -> Arc<Source> {
        let mut files = self.files.borrow_mut();
        Arc::clone(files.entry(origin.file_id).or_insert_with(|| self.sources.get(&origin.file)))
    }

    /// A place's line number and source, unless the file is missing or has changed.
    pub fn quote(&self, place: &Place) -> Option<(u32, String)> {
        let frame = place.innermost()?;
        Some((frame.line, quote(&self.source(&frame.origin), frame.line)?))
    }

    /// The checks inside the standard library that never fail are not worth a number.
    fn steps(&self, route: &Route) -> Vec<Step> {
        let varies = |decision: &Decision| self.flow.varies(decision.block, decision.target);
        let shown = route.decisions.iter().filter(|made| made.at.library.is_none() || varies(made));
        let step = |(decision, number): (&Decision, usize)| Step {
            number,
            outcome: self.outcome(decision),
            share: self.flow.edge_share(decision.block, decision.target),
            varies: varies(decision),
            decision: decision.clone(),
        };
        shown.zip(1..).map(step).collect()
    }

    /// Whether a position is the brace of `} else`. The jump that ends the branch before has that
    /// position, but no part of the line runs.
    fn is_brace_before_else(&self, origin: &Origin, line: u32, column: u32) -> bool {
        let source = self.source(origin);
        let rest = source.bytes(line).zip(source.byte_index(line, column));
        let after = rest.and_then(|(bytes, at)| bytes[at..].strip_prefix(b"}"));
        after.is_some_and(|after| after.trim_ascii_start().starts_with(b"else"))
    }

    fn has_code(&self, origin: &Origin, line: u32) -> bool {
        self.lines_with_code(origin, line..line.saturating_add(1)).next().is_some()
    }

    /// Those of `range` in an origin's file that have code on any path of this function.
    fn lines_with_code(&self, origin: &Origin, range: Range<u32>) -> impl Iterator<Item = u32> {
        let positions = self.positions.get_or_init(|| {
            let function = self.router.function;
            let locations = function.map().blocks.iter().flat_map(|block| &block.locations);
            let frames = locations.flat_map(|&location| function.module.inline_stack(location));
            let positions = frames.map(|at| (function.module[at.scope].file, at.line, at.column));
            Vec::from_iter(BTreeSet::from_iter(positions))
        });
        let [start, end] = [range.start, range.end]
            .map(|line| positions.partition_point(|&at| at < (origin.file_id, line, 0)));
        let is_code = |&(_, line, column): &_| !self.is_brace_before_else(origin, line, column);
        let lines = positions[start..end].chunk_by(|one, next| one.1 == next.1);
        lines.filter(move |line| line.len() > 1 || is_code(&line[0])).map(|line| line[0].1)
    }
}
