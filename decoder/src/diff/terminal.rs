//! `diff --format text`.

use std::io::{self, Write};

use anstyle::Style;

use super::view::{FIGURES, Line, View};
use crate::drawing::terminal::{self as drawing, FAINT, STRONG, WARNING, paragraph};
use crate::text::{escape, fit, truncate, width};

/// A route with less room than this goes on a line of its own.
const LEAST_ROUTE: usize = 16;

pub fn write(out: &mut dyn Write, view: &View, columns: usize) -> io::Result<()> {
    for prose in view.profiles.iter().chain([&view.summary]) {
        paragraph(out, Style::new(), prose, columns)?;
    }
    for warning in &view.warnings {
        paragraph(out, WARNING, warning, columns)?;
    }
    let table = Table::of(view, columns);
    for section in &view.sections {
        writeln!(out)?;
        paragraph(out, STRONG, &section.title, columns)?;
        table.write_heading(out, section.headings)?;
        section.lines.iter().try_for_each(|line| table.write_line(out, line))?;
        if let Some(left_out) = &section.left_out {
            paragraph(out, FAINT, left_out, columns)?;
        }
    }
    for (heading, path) in &view.drawings {
        writeln!(out)?;
        paragraph(out, STRONG, heading, columns)?;
        drawing::write(out, path, columns)?;
    }
    Ok(())
}

/// The widths that every section shares.
struct Table {
    figures: [usize; 5],
    path: usize,
    /// `None` if routes go under their lines.
    route: Option<usize>,
    columns: usize,
}

impl Table {
    fn of(view: &View, columns: usize) -> Self {
        let lines = || view.sections.iter().flat_map(|section| &section.lines);
        let figures: [usize; 5] = std::array::from_fn(|at| {
            lines().map(|line| width(&line.figures[at])).fold(FIGURES[at].len(), usize::max)
        });
        let room = columns.saturating_sub(figures.iter().map(|width| width + 2).sum());
        let longest = lines().map(|line| width(&escape(&line.function)) + line.number.len()).max();
        let longest = longest.unwrap_or(0).max("function".len());
        let beside = longest.min((room / 2).max(24));
        match room.checked_sub(beside + 2).filter(|&route| route >= LEAST_ROUTE) {
            Some(route) => Self { figures, path: beside, route: Some(route), columns },
            None => Self { figures, path: longest.min(room.max(12)), route: None, columns },
        }
    }

    fn figures(&self, cells: [&str; 5]) -> String {
        let padded =
            cells.iter().zip(self.figures).map(|(cell, width)| format!("{cell:>width$}  "));
        padded.collect()
    }

    fn write_heading(&self, out: &mut dyn Write, [name, detail]: [&str; 2]) -> io::Result<()> {
        let rest = self.route.map_or(name.to_owned(), |_| fit(name, self.path + 2) + detail);
        writeln!(out, "{FAINT}{}{rest}{FAINT:#}", self.figures(FIGURES))
    }

    fn write_line(&self, out: &mut dyn Write, line: &Line) -> io::Result<()> {
        let figures = self.figures(line.figures.each_ref().map(String::as_str));
        // The number is never cut, since `decode --path` takes it.
        let (function, route) = (escape(&line.function), escape(&line.detail));
        let room = self.path.saturating_sub(line.number.len()).max(8);
        let path = format!("{}{}", truncate(&function, room), line.number);
        match self.route {
            Some(room) => {
                let overhang = width(&path).saturating_sub(self.path);
                let route = truncate(&route, room.saturating_sub(overhang));
                writeln!(out, "{figures}{}  {route}", fit(&path, self.path + overhang))
            }
            None => {
                let route = truncate(&route, self.columns.saturating_sub(8));
                writeln!(out, "{figures}{path}\n{FAINT}        {route}{FAINT:#}")
            }
        }
    }
}
