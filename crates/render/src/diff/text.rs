//! `diff --format text`.

use std::io::{self, Write};

use super::{Section, View};
use crate::drawing;
use crate::table::{Column, Table};
use crate::terminal::{FAINT, PLAIN, STRONG, WARNING, paragraph};

/// In a terminal narrower than this, each route goes under its figures.
const WIDE: usize = 90;

impl View {
    pub fn write_text(&self, out: &mut dyn Write, columns: usize) -> io::Result<()> {
        self.headlines.iter().try_for_each(|line| paragraph(out, STRONG, line, columns))?;
        self.opening.iter().try_for_each(|prose| paragraph(out, PLAIN, prose, columns))?;
        self.warnings.iter().try_for_each(|warning| paragraph(out, WARNING, warning, columns))?;
        self.causes.iter().try_for_each(|section| write_section(out, section, true, columns))?;
        writeln!(out)?;
        paragraph(out, PLAIN, &self.summary, columns)?;
        let is_wide = columns >= WIDE;
        self.sections
            .iter()
            .try_for_each(|section| write_section(out, section, is_wide, columns))?;
        for (heading, path) in &self.drawings {
            writeln!(out)?;
            paragraph(out, STRONG, heading, columns)?;
            drawing::terminal::write(out, path, columns)?;
        }
        Ok(())
    }
}

fn write_section(
    out: &mut dyn Write,
    section: &Section,
    is_wide: bool,
    columns: usize,
) -> io::Result<()> {
    writeln!(out)?;
    paragraph(out, STRONG, &section.title, columns)?;
    let [name, detail] = section.headings;
    let mut headings = Vec::from_iter(section.figures.iter().map(|it| Column::figures(it)));
    headings.push(Column::name(name));
    headings.extend(is_wide.then(|| Column::words(detail)));
    let mut table = Table::new(headings);
    for entry in &section.entries {
        let mut cells = entry.figures.clone();
        cells.push(entry.name.clone());
        cells.extend(is_wide.then(|| entry.detail.clone()));
        table.row(cells);
        if !is_wide {
            table.remark(&entry.detail);
        }
    }
    table.write(out, columns)?;
    section.left_out.iter().try_for_each(|left_out| paragraph(out, FAINT, left_out, columns))
}
