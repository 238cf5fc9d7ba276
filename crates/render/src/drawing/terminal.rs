//! Prints a drawing in a terminal. The rail's shape says all that the colours do.

use std::io::{self, Write};

use anstyle::Style;
use pathprof_profile::text::escape;

use super::line::Excerpt;
use super::{Content, Drawing, Line, Mark, Presence};
use crate::numbers::percent;
use crate::terminal::{ACCENT, FAINT, PLAIN, STRONG, WARNING, fit, paragraph, truncate, width};

/// Deeper snippets are drawn at this depth, so that there is room for their source.
const MOST_BARS: usize = 5;
const SHARE_COLUMNS: usize = "all paths".len();

/// Writes the caption, the source and the notes, with ANSI styles.
pub fn write(out: &mut dyn Write, drawing: &Drawing, columns: usize) -> io::Result<()> {
    paragraph(out, PLAIN, &drawing.caption, columns)?;
    let mut printer = Printer::new(out, drawing, columns.max(40));
    printer.top()?;
    for row in &drawing.rows {
        match &row.content {
            Content::Heading { text, warning } => printer.heading(row.depth, text, *warning)?,
            Content::Line(line) => printer.line(row.depth, line)?,
            Content::Gap(text) => {
                let room = printer.margin(None, (FAINT, '┊'), row.depth)?;
                writeln!(printer.out, "{FAINT}{}{FAINT:#}", truncate(&format!("⋯ {text}"), room))?;
            }
        }
    }
    let ending = escape(&drawing.ending);
    let ending = truncate(&ending, printer.body - 1);
    writeln!(printer.out, "{:1$} {ACCENT}╰─{ACCENT:#} {ending}", "", printer.digits)?;
    drawing.notes.iter().try_for_each(|note| paragraph(out, FAINT, note, columns))
}

struct Printer<'a> {
    out: &'a mut dyn Write,
    drawing: &'a Drawing,
    digits: usize,
    /// The columns to the right of the rail.
    body: usize,
    /// How many of them come before the steps' labels.
    source: usize,
    label: usize,
}

impl<'a> Printer<'a> {
    fn new(out: &'a mut dyn Write, drawing: &'a Drawing, columns: usize) -> Self {
        let lines = || {
            drawing.rows.iter().filter_map(|row| match &row.content {
                Content::Line(line) => Some((row.depth.min(MOST_BARS), line)),
                _ => None,
            })
        };
        let last = lines().filter_map(|(_, line)| line.number).max().unwrap_or(0);
        let digits = last.to_string().len() + 1;
        let body = columns - digits - " ┃ ".chars().count();
        let labels =
            lines().flat_map(|(_, line)| &line.marks).map(|&mark| width(&label(drawing, mark).0));
        let label = labels.max().unwrap_or(0).clamp("this path ".len(), (body / 3).max(12));
        let marked = lines().filter(|(_, line)| !line.marks.is_empty());
        let widest =
            marked.map(|(depth, line)| 2 * depth + width(line.shown.split_comment().0)).max();
        let source = (widest.unwrap_or(0).max(30) + 2).min(body - label - 1 - SHARE_COLUMNS);
        Self { out, drawing, digits, body, source, label }
    }

    fn top(&mut self) -> io::Result<()> {
        write!(self.out, "{:1$} {ACCENT}╭─{ACCENT:#}", "", self.digits)?;
        if !self.drawing.steps.is_empty() {
            let titles = format!("{} all paths", fit("this path", self.label));
            write!(self.out, "{:1$}{FAINT}{titles}{FAINT:#}", "", self.source)?;
        }
        writeln!(self.out)
    }

    /// Writes the line number, the rail and a bar for each inlined snippet. Returns the room left.
    fn margin(
        &mut self,
        number: Option<u32>,
        rail: (Style, char),
        depth: usize,
    ) -> io::Result<usize> {
        let number = number.map(|number| number.to_string()).unwrap_or_default();
        let (style, rail) = rail;
        write!(self.out, "{FAINT}{number:>0$}{FAINT:#} {style}{rail}{style:#} ", self.digits)?;
        let bars = depth.min(MOST_BARS);
        if bars > 0 {
            write!(self.out, "{FAINT}{}{FAINT:#}", "│ ".repeat(bars))?;
        }
        Ok(self.body - 2 * bars)
    }

    fn heading(&mut self, depth: usize, text: &str, warning: Option<&str>) -> io::Result<()> {
        let outer = depth.min(MOST_BARS).saturating_sub(1);
        let room = self.margin(None, (ACCENT, '┃'), outer)?;
        let corner = if depth > 0 { "┌" } else { "──" };
        let text = format!("{corner} {}", escape(text));
        writeln!(self.out, "{ACCENT}{}{ACCENT:#}", truncate(&text, room))?;
        if let Some(warning) = warning {
            let room = self.margin(None, (ACCENT, '┃'), depth)?;
            writeln!(self.out, "{WARNING}{}{WARNING:#}", truncate(&format!("! {warning}"), room))?;
        }
        Ok(())
    }

    fn line(&mut self, depth: usize, line: &Line) -> io::Result<()> {
        let (rail, style) = match line.presence {
            Presence::OnPath => ((ACCENT, '┃'), PLAIN),
            Presence::Skipped => ((FAINT, '┊'), FAINT),
            Presence::NoCode => ((FAINT, '│'), FAINT),
        };
        let bars = 2 * depth.min(MOST_BARS);
        let before_label = self.source.saturating_sub(bars);
        let mut marks = line.marks.iter();
        for piece in Excerpt::covering(&line.shown, self.body - bars) {
            let room = self.margin(line.number, rail, depth)?;
            // Carets tell marks apart, which they cannot do for one mark or for those of one macro.
            let is_fragment = piece.text.starts_with('…');
            let needs_carets =
                is_fragment || line.shown.offsets.windows(2).any(|pair| pair[0] != pair[1]);
            let (code, comment) = piece.split_comment();
            let is_labelled = line.marks.first().is_some_and(|&mark| self.library(mark).is_none())
                && !needs_carets
                && width(code) < before_label;
            let comment =
                if is_labelled && width(&piece.text) >= before_label { "" } else { comment };
            write!(self.out, "{style}{code}{style:#}{FAINT}{comment}{FAINT:#}")?;
            let used = width(code) + width(comment);
            let mut offsets = piece.offsets.iter();
            if is_labelled && let Some(&mark) = marks.next() {
                self.label(mark, before_label - used)?;
                offsets.next();
            } else {
                if !line.inlined.is_empty() && room > used + 20 {
                    let names = format!("  ‹inlined {}", escape(&line.inlined.join(", ")));
                    write!(self.out, "{FAINT}{}›{FAINT:#}", truncate(&names, room - used - 1))?;
                }
                writeln!(self.out)?;
            }
            for (offset, &mark) in offsets.zip(&mut marks) {
                self.margin(None, rail, depth)?;
                let mut used = 0;
                if let Some(offset) = offset.filter(|_| needs_carets) {
                    used = width(&piece.text[..offset]) + 1;
                    write!(self.out, "{ACCENT}{:>used$}{ACCENT:#}", '^')?;
                }
                if let Some(name) = self.library(mark).filter(|_| used + 12 < before_label) {
                    let name =
                        format!(" ‹in {}›", truncate(&escape(name), before_label - used - 7));
                    write!(self.out, "{FAINT}{name}{FAINT:#}")?;
                    used += width(&name);
                }
                if used >= before_label {
                    writeln!(self.out)?;
                    self.margin(None, rail, depth)?;
                    used = 0;
                }
                self.label(mark, before_label - used)?;
            }
        }
        Ok(())
    }

    /// The folded library function that a step is inside.
    fn library(&self, mark: Mark) -> Option<&'a str> {
        Some(self.drawing.step(&mark)?.decision.at.library.as_deref()?.name())
    }

    fn label(&mut self, mark: Mark, padding: usize) -> io::Result<()> {
        let (label, share) = label(self.drawing, mark);
        let style = match mark {
            Mark::Step(index) if self.drawing.steps[index].varies => STRONG,
            Mark::Step(_) => PLAIN,
            Mark::Select => FAINT,
        };
        write!(self.out, "{:padding$}", "")?;
        match share {
            Some(share) => {
                let (label, share) = (fit(&label, self.label), percent(share));
                writeln!(self.out, "{style}{label}{style:#} {share:>SHARE_COLUMNS$}")
            }
            None => writeln!(
                self.out,
                "{style}{}{style:#}",
                truncate(&label, self.label + SHARE_COLUMNS)
            ),
        }
    }
}

fn label(drawing: &Drawing, mark: Mark) -> (String, Option<f64>) {
    let Some(step) = drawing.step(&mark) else { return ("- select".to_owned(), None) };
    let label = format!("{} {}", step.number, step.outcome);
    (escape(&label).into_owned(), step.share)
}
