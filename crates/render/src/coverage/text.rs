//! `coverage --format text`.

use std::io::{self, Write};

use pathprof_analysis::coverage::{FileCoverage, Kind};

use super::{View, branches_on, kind_name, line_numbers, share};
use crate::drawing::{self, ShownLine};
use crate::numbers::{compact, counted};
use crate::table::{Column, Table};
use crate::terminal::{FAINT, PLAIN, STRONG, WARNING, paragraph, truncate};

const MOST_FUNCTIONS_LISTED: usize = 20;

/// With `annotate`, it also lists each file's source beside its counts.
pub fn write(out: &mut dyn Write, view: &View, annotate: bool, columns: usize) -> io::Result<()> {
    paragraph(out, STRONG, &view.headline(), columns)?;
    view.warnings()
        .iter()
        .try_for_each(|it| paragraph(out, WARNING, &format!("Warning: {it}."), columns))?;
    let files = view.files();
    let figures = Kind::ALL.map(|kind| Column::figures(kind_name(kind))).into_iter();
    let mut table = Table::new(
        figures.chain([Column::name("file"), Column::words("lines that never ran")]).collect(),
    );
    for (name, file) in &files {
        let ranges = file.missed_ranges().into_iter();
        let ranges =
            ranges.map(
                |(first, last)| {
                    if first == last { first.to_string() } else { format!("{first}-{last}") }
                },
            );
        let shares = Kind::ALL.map(|kind| share(file.ratio(kind))).into_iter();
        table.row(shares.chain([name.clone(), Vec::from_iter(ranges).join(" ")]).collect());
    }
    writeln!(out)?;
    table.write(out, columns)?;
    write_uncalled(out, &files, columns)?;
    for (name, file) in files.iter().filter(|_| annotate) {
        writeln!(out)?;
        paragraph(out, STRONG, name, columns)?;
        write_source(out, file, columns)?;
    }

    writeln!(out)?;
    paragraph(out, STRONG, &view.untested_title(), columns)?;
    paragraph(out, PLAIN, &view.untested_summary(), columns)?;
    for path in view.drawn() {
        writeln!(out)?;
        paragraph(out, STRONG, &path.heading, columns)?;
        paragraph(out, PLAIN, &path.remark, columns)?;
        drawing::terminal::write(out, &path.drawing, columns)?;
    }
    Ok(())
}

fn write_uncalled(
    out: &mut dyn Write,
    files: &[(String, &FileCoverage)],
    columns: usize,
) -> io::Result<()> {
    let functions =
        files.iter().flat_map(|(name, file)| file.functions.values().map(move |it| (name, it)));
    let uncalled = Vec::from_iter(functions.filter(|(_, function)| function.calls() == 0));
    if uncalled.is_empty() {
        return Ok(());
    }
    let mut table = Table::new(vec![Column::name("function"), Column::name("at")]);
    for (file, function) in uncalled.iter().take(MOST_FUNCTIONS_LISTED) {
        table.row(vec![function.name.clone(), format!("{file}:{}", function.line)]);
    }
    if let more @ 1.. = uncalled.len().saturating_sub(MOST_FUNCTIONS_LISTED) {
        table.remark(&format!("and {more} more; HTML and JSON list them all"));
    }
    writeln!(out)?;
    paragraph(
        out,
        STRONG,
        &format!("{} never ran", counted(uncalled.len() as u64, "function")),
        columns,
    )?;
    table.write(out, columns)
}

fn write_source(out: &mut dyn Write, file: &FileCoverage, columns: usize) -> io::Result<()> {
    writeln!(out, "{FAINT}  line   runs  branches{FAINT:#}")?;
    for line in line_numbers(file) {
        let (runs, branches) = (file.lines.get(&line), branches_on(file, line));
        let is_missed = runs == Some(&0) || branches.is_some_and(|it| it.covered < it.total);
        let (style, sign) = if is_missed { (WARNING, '!') } else { (PLAIN, '│') };
        let runs = runs.map(|&runs| compact(runs)).unwrap_or_default();
        let branches =
            branches.map(|it| format!("{}/{}", it.covered, it.total)).unwrap_or_default();
        let row = format!(
            "{line:>6}  {runs:>5}  {branches:>8} {sign} {}",
            ShownLine::of(&file.source, line, &[]).text
        );
        writeln!(out, "{style}{}{style:#}", truncate(row.trim_end(), columns))?;
    }
    Ok(())
}
