//! A table that fits a terminal: figures stay whole, and names and words give way.

use std::io::{self, Write};

use pathprof_profile::text::escape;

use crate::terminal::{FAINT, truncate, truncate_start, width};

const GAP: &str = "  ";

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Figures,
    /// Loses its start, since a qualified name ends in what matters.
    Name,
    /// Loses its middle.
    Words,
}

pub struct Column {
    title: String,
    kind: Kind,
}

impl Column {
    pub fn figures(title: &str) -> Self {
        Self { title: escape(title).into_owned(), kind: Kind::Figures }
    }

    pub fn name(title: &str) -> Self {
        Self { kind: Kind::Name, ..Self::figures(title) }
    }

    pub fn words(title: &str) -> Self {
        Self { kind: Kind::Words, ..Self::figures(title) }
    }
}

pub struct Table {
    columns: Vec<Column>,
    /// Each row's cells, and the remarks under it.
    rows: Vec<(Vec<String>, Vec<String>)>,
}

impl Table {
    pub fn new(columns: Vec<Column>) -> Self {
        Self { columns, rows: Vec::new() }
    }

    /// Adds a row, with a cell for each column. The cells are escaped here.
    pub fn row(&mut self, cells: Vec<String>) {
        self.rows.push((cells.iter().map(|cell| escape(cell).into_owned()).collect(), Vec::new()));
    }

    /// Adds a faint line under the last row.
    pub fn remark(&mut self, remark: &str) {
        if let Some((_, last)) = self.rows.last_mut() {
            last.push(format!("{GAP}{}", escape(remark)));
        }
    }

    pub fn write(&self, out: &mut dyn Write, columns: usize) -> io::Result<()> {
        let widths = self.widths(columns);
        let line = |cells: Vec<&String>| {
            let placed = cells.into_iter().zip(&self.columns).zip(&widths);
            let cells: Vec<_> =
                placed.map(|((cell, column), &room)| place(cell, column.kind, room)).collect();
            truncate(cells.join(GAP).trim_end(), columns).into_owned()
        };
        writeln!(
            out,
            "{FAINT}{}{FAINT:#}",
            line(self.columns.iter().map(|column| &column.title).collect())
        )?;
        for (cells, remarks) in &self.rows {
            writeln!(out, "{}", line(cells.iter().collect()))?;
            for remark in remarks {
                writeln!(out, "{FAINT}{}{FAINT:#}", truncate(remark, columns))?;
            }
        }
        Ok(())
    }

    /// Narrows the widest column of text until the table fits.
    fn widths(&self, columns: usize) -> Vec<usize> {
        let widest = |(index, column): (usize, &Column)| {
            let cells = self.rows.iter().map(|(cells, _)| &cells[index]).chain([&column.title]);
            cells.map(|cell| width(cell)).max().unwrap_or(0).min(columns)
        };
        let mut widths: Vec<usize> = self.columns.iter().enumerate().map(widest).collect();
        while widths.iter().map(|room| room + GAP.len()).sum::<usize>() > columns + GAP.len() {
            let text = widths
                .iter_mut()
                .zip(&self.columns)
                .filter(|(_, column)| column.kind != Kind::Figures);
            match text.map(|(room, _)| room).max() {
                Some(room) if *room > 8 => *room -= 1,
                _ => break,
            }
        }
        widths
    }
}

fn place(cell: &str, kind: Kind, room: usize) -> String {
    let cell = match kind {
        Kind::Words if width(cell) > room => {
            let end = truncate_start(cell, room / 3 + 1);
            let start = truncate(cell, room - width(&end) + 1);
            format!("{}{end}", start.trim_end_matches('…'))
        }
        _ => truncate_start(cell, room).into_owned(),
    };
    let padding = " ".repeat(room.saturating_sub(width(&cell)));
    if kind == Kind::Figures { padding + &cell } else { cell + &padding }
}
