//! `diff --format text`.

use std::io::{self, Write};

use anstyle::Style;

use super::view::{FIGURES, Section, View};
use pathprof_render::drawing::terminal as drawing;
use pathprof_render::table::{Column, Table};
use pathprof_render::terminal::{FAINT, STRONG, WARNING, paragraph};

/// In a terminal narrower than this, each route goes under its figures.
const WIDE: usize = 90;

pub fn write(out: &mut dyn Write, view: &View, columns: usize) -> io::Result<()> {
    for prose in view.profiles.iter().chain([&view.summary]) {
        paragraph(out, Style::new(), prose, columns)?;
    }
    for warning in &view.warnings {
        paragraph(out, WARNING, warning, columns)?;
    }
    for section in &view.sections {
        writeln!(out)?;
        paragraph(out, STRONG, &section.title, columns)?;
        table(section, columns).write(out, columns)?;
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

fn table(section: &Section, columns: usize) -> Table {
    let is_wide = columns >= WIDE;
    let [name, detail] = section.headings;
    let mut headings = Vec::from(FIGURES.map(Column::figures));
    headings.push(Column::name(name));
    headings.extend(is_wide.then(|| Column::words(detail)));
    let mut table = Table::new(headings);
    for line in &section.lines {
        let mut cells = line.figures.to_vec();
        cells.push(format!("{}{}", line.function, line.number));
        cells.extend(is_wide.then(|| line.detail.clone()));
        table.row(cells);
        if !is_wide {
            table.remark(&line.detail);
        }
    }
    table
}
