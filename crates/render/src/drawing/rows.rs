//! Lays snippets out as rows of source, in as much detail as the limit allows.

use std::ops::Range;

use pathprof_paths::{Path, StartKind};

use super::line::{Excerpt, ShownLine};
use super::snippet::{self, LineUse, Outline, Snippet, Unplaced};
use super::{Content, Line, Mark, PathDrawer, Presence, Row, Step};
use crate::route;
use pathprof_analysis::source::SourceState;
use pathprof_profile::text::{counted, escape};

/// Generated code can have lines of any length.
const MOST_COLUMNS: usize = 240;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Detail {
    Decisions,
    EveryLine,
}

/// The rows of a path, and a sentence on what they leave out.
pub(super) fn within_limit(
    drawer: &PathDrawer,
    path: &Path,
    steps: &[Step],
) -> (Vec<Row>, Option<String>) {
    let limit = drawer.options.most_rows;
    let outline = |wanted: &dyn Fn(&Step) -> bool| {
        let mut outline = snippet::outline(drawer, path, steps, wanted);
        if let Some(first) = outline.snippets.first_mut()
            && path.start == StartKind::Entry
            && is_own_file(drawer, first)
        {
            let signature = LineUse { is_label: true, is_landing: true, ..LineUse::default() };
            first.lines.entry(first.origin.function_line).or_insert(signature);
        }
        outline
    };
    let lay_out = |outline: &Outline, detail| {
        let mut layout = Layout { drawer, steps, detail, rows: Vec::new() };
        layout.unplaced(&outline.unplaced, 0);
        layout.call(&outline.snippets, 0);
        layout.rows
    };
    // Each step takes a row, so more steps than that cannot fit.
    if steps.len() <= limit {
        let whole = outline(&|_| true);
        for detail in [Detail::EveryLine, Detail::Decisions] {
            let rows = lay_out(&whole, detail);
            if height(&rows) <= limit {
                return (rows, None);
            }
        }
    }

    let mut rows = lay_out(&outline(&|step| step.varies), Detail::Decisions);
    let fixed = steps.iter().filter(|step| !step.varies).count();
    let mut omitted = Vec::new();
    omitted.extend(
        (fixed > 0)
            .then(|| format!("{} that never went another way", counted(fixed as u64, "step"))),
    );
    if rows.len() > 2 * limit {
        let middle = limit..rows.len() - limit / 2;
        let gap = Content::Gap(counted(middle.len() as u64, "more row"));
        rows.splice(middle, [Row { depth: 0, content: gap }]);
        omitted.push("the middle of the path".to_owned());
    }
    let omission = (!omitted.is_empty()).then(|| format!("Not drawn: {}.", omitted.join(", and ")));
    (rows, omission)
}

fn is_own_file(drawer: &PathDrawer, snippet: &Snippet) -> bool {
    drawer.router.function.map().scope == Some(snippet.origin.scope)
}

fn height(rows: &[Row]) -> usize {
    let lines = |row: &Row| match &row.content {
        Content::Line(line) => line.marks.len().max(1),
        _ => 1,
    };
    rows.iter().map(lines).sum()
}

struct Layout<'a> {
    drawer: &'a PathDrawer<'a>,
    steps: &'a [Step],
    detail: Detail,
    rows: Vec<Row>,
}

impl Layout<'_> {
    fn call(&mut self, snippets: &[Snippet], depth: usize) {
        for (index, snippet) in snippets.iter().enumerate() {
            let same_file = snippet.continues && snippets[index - 1].origin == snippet.origin;
            self.heading(snippet, depth, same_file);
            let first_row = self.rows.len();
            let is_missing = self.drawer.source(&snippet.origin).state == SourceState::Missing;
            let mut previous = None;
            for (&number, used) in &snippet.lines {
                let matters = used.is_landing
                    || !used.marks.is_empty()
                    || !used.snippets.is_empty()
                    || !used.unplaced.is_empty();
                if !matters && (self.detail < Detail::EveryLine || is_missing) {
                    continue;
                }
                if let Some(previous) = previous.replace(number) {
                    self.between(snippets, snippet, previous + 1..number, depth);
                }
                let presence = if used.is_label { Presence::NoCode } else { Presence::OnPath };
                self.line(snippet, number, presence, used, depth);
                self.call(&used.snippets, depth + 1);
                self.unplaced(&used.unplaced, depth);
            }
            remove_indentation(&mut self.rows[first_row..], depth);
        }
    }

    fn unplaced(&mut self, unplaced: &[Unplaced], depth: usize) {
        let router = &self.drawer.router;
        let mut unplaced = unplaced.to_vec();
        unplaced.dedup_by(|next, last| matches!((next, last), (Unplaced::MergedBlock(next), Unplaced::MergedBlock(_)) if router.block(*next).calls.is_empty()));
        for code in unplaced {
            let (text, marks) = match code {
                Unplaced::Step(step) => {
                    (route::block(router, self.steps[step].decision.block), vec![Mark::Step(step)])
                }
                Unplaced::MergedBlock(block) => {
                    let mut calls =
                        router.block(block).calls.iter().filter(|call| call.location.is_none());
                    let callee = calls
                        .find_map(|call| router.callee(call))
                        .map(|name| format!(", which calls {name}"));
                    (format!("merged code{}", callee.unwrap_or_default()), Vec::new())
                }
            };
            let shown = ShownLine {
                text: format!("‹{}›", escape(&text)),
                offsets: vec![None; marks.len()],
            };
            let line = Line { shown, marks, ..Line::default() };
            self.rows.push(Row { depth, content: Content::Line(line) });
        }
    }

    fn heading(&mut self, snippet: &Snippet, depth: usize, same_file: bool) {
        let origin = &snippet.origin;
        let warning = match self.drawer.source(origin).state {
            _ if same_file => None,
            SourceState::Unchanged | SourceState::Unchecked => None,
            SourceState::Changed => Some("changed since the build, so these lines may be wrong"),
            SourceState::Missing => Some("source not found"),
        };
        let through = match &snippet.through[..] {
            [] => String::new(),
            [only] => format!(", by way of {}", only.name()),
            [first, rest @ ..] => format!(", by way of {} and {} more", first.name(), rest.len()),
        };
        let text = match (snippet.continues, depth) {
            (true, _) if same_file => "back up in the source".to_owned(),
            (true, _) => format!("on in {}", origin.base_name()),
            (false, 0) if warning.is_none() && is_own_file(self.drawer, snippet) => return,
            (false, 0) if !self.drawer.router.places.folds_outermost => origin.base_name(),
            (false, _) => format!("inlined {} ({}){through}", origin.name(), origin.base_name()),
        };
        self.rows.push(Row { depth, content: Content::Heading { text, warning } });
    }

    /// The lines between two that are shown: a few in full, and more as a count.
    fn between(&mut self, call: &[Snippet], snippet: &Snippet, lines: Range<u32>, depth: usize) {
        let source = self.drawer.source(&snippet.origin);
        let drawer = self.drawer;
        let presence = |line: &u32| match () {
            _ if snippet.lines.contains_key(line) => Presence::OnPath,
            _ if call.iter().any(|other| other.lines.contains_key(line)) => Presence::NoCode,
            _ if drawer.has_code(&snippet.origin, *line) => Presence::Skipped,
            _ => Presence::NoCode,
        };
        let context = if self.detail == Detail::EveryLine { drawer.options.context } else { 1 };
        let in_file = lines.clone().map_while(|line| Some((line, source.bytes(line)?)));
        let written =
            in_file.filter(|(_, bytes)| !is_blank_or_comment(bytes)).map(|(line, _)| line);
        let written: Vec<u32> = written.take(context + 1).collect();
        if written.len() <= context && source.state != SourceState::Missing {
            for line in written {
                self.line(snippet, line, presence(&line), &LineUse::default(), depth);
            }
            return;
        }
        let drawn = |snippet: &Snippet| {
            snippet.lines.range(lines.clone()).map(|(line, _)| *line).collect::<Vec<_>>()
        };
        let (ran, elsewhere) = (drawn(snippet), call.iter().flat_map(drawn).collect::<Vec<_>>());
        let with_code = drawer.lines_with_code(&snippet.origin, lines.clone());
        let skipped: Vec<u32> = with_code.filter(|line| !elsewhere.contains(line)).collect();
        if let ([only], []) | ([], [only]) = (&ran[..], &skipped[..]) {
            return self.line(snippet, *only, presence(only), &LineUse::default(), depth);
        }
        let (ran, skipped) = (ran.len(), skipped.len());
        let text = match (ran, skipped) {
            (0, 0) => return,
            (0, _) => format!("skips {}", counted(skipped as u64, "line")),
            (_, 0) => format!("runs {}", counted(ran as u64, "line")),
            _ => format!("runs {}, skips {skipped}", counted(ran as u64, "line")),
        };
        self.rows.push(Row { depth, content: Content::Gap(text) });
    }

    fn line(
        &mut self,
        snippet: &Snippet,
        number: u32,
        presence: Presence,
        used: &LineUse,
        depth: usize,
    ) {
        let columns: Vec<u32> = used.marks.iter().map(|(column, _)| *column).collect();
        let whole = ShownLine::of(&self.drawer.source(&snippet.origin), number, &columns);
        let mut marks = used.marks.iter().map(|(_, mark)| *mark);
        let mut inlined: Vec<_> =
            used.inlined.iter().map(|origin| origin.name().to_owned()).collect();
        for shown in Excerpt::covering(&whole, MOST_COLUMNS) {
            let marks = marks.by_ref().take(shown.offsets.len()).collect();
            let inlined = std::mem::take(&mut inlined);
            let line = Line { number: Some(number), presence, shown, marks, inlined };
            self.rows.push(Row { depth, content: Content::Line(line) });
        }
    }
}

fn is_blank_or_comment(line: &[u8]) -> bool {
    let line = line.trim_ascii();
    let starts = |start: &[u8]| line.starts_with(start);
    let closes_at_end =
        || memchr::memmem::find(line, b"*/").is_none_or(|end| end + 2 == line.len());
    line.is_empty()
        || line == b"**"
        || starts(b"//")
        || ((starts(b"/*") || starts(b"** ") || starts(b"*/")) && closes_at_end())
}

/// Takes away the indentation that all of a snippet's own lines share.
fn remove_indentation(rows: &mut [Row], depth: usize) {
    let own = rows.iter_mut().filter(|row| row.depth == depth);
    let lines = own.filter_map(|row| match &mut row.content {
        Content::Line(line) if line.number.is_some() && !line.shown.text.is_empty() => {
            Some(&mut line.shown)
        }
        _ => None,
    });
    let lines: Vec<&mut ShownLine> = lines.collect();
    let indentation =
        |line: &&mut ShownLine| line.text.len() - line.text.trim_start_matches(' ').len();
    let shared = lines.iter().map(indentation).min().unwrap_or(0);
    for line in lines {
        line.text.drain(..shared);
        line.offsets
            .iter_mut()
            .flatten()
            .for_each(|offset| *offset = offset.saturating_sub(shared));
    }
}
