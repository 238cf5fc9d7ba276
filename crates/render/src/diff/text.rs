//! `diff --format text`.

use std::io::{self, Write};

use super::{FIGURES, Section, View};
use crate::drawing;
use crate::table::{Column, Table};
use crate::terminal::{FAINT, PLAIN, STRONG, WARNING, paragraph};

/// In a terminal narrower than this, each route goes under its figures.
const WIDE: usize = 90;

impl View {
    pub fn write_text(&self, out: &mut dyn Write, columns: usize) -> io::Result<()> {
        self.opening.iter().try_for_each(|prose| paragraph(out, PLAIN, prose, columns))?;
        self.warnings.iter().try_for_each(|warning| paragraph(out, WARNING, warning, columns))?;
        for section in &self.sections {
            writeln!(out)?;
            paragraph(out, STRONG, &section.title, columns)?;
            table(section, columns).write(out, columns)?;
            if let Some(left_out) = &section.left_out {
                paragraph(out, FAINT, left_out, columns)?;
            }
        }
        for (heading, path) in &self.drawings {
            writeln!(out)?;
            paragraph(out, STRONG, heading, columns)?;
            drawing::terminal::write(out, path, columns)?;
        }
        Ok(())
    }
}

fn table(section: &Section, columns: usize) -> Table {
    let is_wide = columns >= WIDE;
    let [name, detail] = section.headings;
    let mut headings = Vec::from(FIGURES.map(Column::figures));
    headings.push(Column::name(name));
    headings.extend(is_wide.then(|| Column::words(detail)));
    let mut table = Table::new(headings);
    for entry in &section.entries {
        let mut cells = entry.figures.to_vec();
        cells.push(entry.name.clone());
        cells.extend(is_wide.then(|| entry.detail.clone()));
        table.row(cells);
        if !is_wide {
            table.remark(&entry.detail);
        }
    }
    table
}
