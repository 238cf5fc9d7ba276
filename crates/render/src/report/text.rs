//! Prints a report in a terminal, with ANSI styles.

use std::io::{self, Write};

use pathprof_profile::text::escape;

use super::breakdown::BreakdownTable;
use super::phrases::{self, name};
use super::{PathView, View, time};
use crate::drawing;
use crate::numbers::{compact, percent};
use crate::table::{Column, Table};
use crate::terminal::{FAINT, PLAIN, STRONG, WARNING, paragraph, truncate, truncate_start, width};

pub fn write(out: &mut dyn Write, view: &View, columns: usize) -> io::Result<()> {
    match view.breakdown() {
        Some(table) => {
            write_headline(out, view, columns)?;
            let footer = write_table(out, table, columns)?;
            write_footer(out, view, footer, columns)?;
        }
        None => write_ranking(out, view, columns)?,
    }
    if !view.report.paths.is_empty() && view.report.breakdown.is_none() {
        paragraph(out, FAINT, phrases::ROUTE_KEY, columns)?;
        if let Some(table) = view.outside_calls() {
            let footer = write_table(out, table, columns)?;
            footer.iter().try_for_each(|text| paragraph(out, PLAIN, text, columns))?;
        }
        view.top_paths().try_for_each(|path| write_path(out, view, path, columns))?;
        write_findings(out, view, columns)?;
        write_functions(out, view, columns)?;
    }
    let (incomplete, notes) = (&view.report.program.incomplete, view.notes());
    if !incomplete.is_empty() || !notes.is_empty() {
        title(out, "Notes", "", columns)?;
    }
    for missing in incomplete {
        paragraph(out, WARNING, &format!("Incomplete: {}", missing.message), columns)?;
    }
    notes.iter().try_for_each(|note| paragraph(out, PLAIN, note, columns))
}

pub fn write_ranking(out: &mut dyn Write, view: &View, columns: usize) -> io::Result<()> {
    write_headline(out, view, columns)?;
    if view.report.paths.is_empty() {
        return Ok(());
    }
    let has_sites = view.top_paths().any(|path| path.hot.site.is_some());
    // The user's own function comes first in a long name, and must not be the part that is cut.
    let has_prefixes = view.top_paths().any(|path| path.owner.user_code.is_some());
    let mut layout =
        Vec::from_iter([""].into_iter().chain(view.path_titles()).map(Column::figures));
    layout.push(if has_prefixes { Column::words("path") } else { Column::name("path") });
    layout.extend(
        has_sites.then(|| Column::name("where")).into_iter().chain([Column::words("route")]),
    );
    let mut table = Table::new(layout);
    for path in view.top_paths() {
        let mut cells = view.path_cells(path);
        cells.extend([compact(path.hot.count), format!("{}#{}", name(path.owner), path.hot.id)]);
        cells.extend(has_sites.then(|| phrases::site(&path.hot.site)));
        cells.push(path.labelled_route());
        table.row(cells);
    }
    writeln!(out)?;
    table.write(out, columns)?;
    write_footer(out, view, view.left_out(&view.report.paths_left_out, "path"), columns)
}

/// Returns its footer.
fn write_table(
    out: &mut dyn Write,
    breakdown: BreakdownTable,
    columns: usize,
) -> io::Result<Option<String>> {
    title(out, &breakdown.title, "", columns)?;
    let figures = breakdown.figure_titles.iter().map(|title| Column::figures(title));
    let words = breakdown.word_titles.iter().zip([Column::words, Column::name, Column::words]);
    let mut table = Table::new(figures.chain(words.map(|(title, column)| column(title))).collect());
    breakdown.rows.into_iter().for_each(|(figures, words)| table.row([figures, words].concat()));
    table.write(out, columns)?;
    Ok(Some(breakdown.footer).filter(|text| !text.is_empty()))
}

fn write_headline(out: &mut dyn Write, view: &View, columns: usize) -> io::Result<()> {
    paragraph(out, STRONG, &view.headline(), columns)?;
    view.filter().iter().try_for_each(|filter| paragraph(out, PLAIN, filter, columns))
}

fn write_footer(
    out: &mut dyn Write,
    view: &View,
    first: Option<String>,
    columns: usize,
) -> io::Result<()> {
    let footer = first.into_iter().chain(view.measure_key()).reduce(|one, next| one + " " + &next);
    footer
        .into_iter()
        .chain(view.unseen_calls())
        .chain(view.time_split())
        .try_for_each(|text| paragraph(out, PLAIN, &text, columns))
}

/// A rule across the page, with a title at its left and a place at its right.
fn title(out: &mut dyn Write, left: &str, right: &str, columns: usize) -> io::Result<()> {
    let (left, right) = (escape(left), escape(right));
    let left = truncate(&left, columns - 6);
    let room = columns - 4 - width(&left);
    let right = if right.is_empty() || room < 16 {
        String::new()
    } else {
        format!(" {}", truncate_start(&right, room - 3))
    };
    let rule = "━".repeat(room - width(&right));
    writeln!(out, "\n{FAINT}━━{FAINT:#} {STRONG}{left}{STRONG:#} {FAINT}{rule}{FAINT:#}{right}")
}

fn write_path(out: &mut dyn Write, view: &View, path: &PathView, columns: usize) -> io::Result<()> {
    let (name, hot) = (name(path.owner), path.hot);
    let (share, measure) = (percent(hot.share), view.measure());
    let heading = format!("{}. {name}#{}, {share} of the {measure}", hot.rank, hot.id);
    title(out, &heading, &phrases::place(path.owner), columns)?;
    paragraph(out, PLAIN, &view.figures(hot), columns)?;
    for sentence in time::of_path(hot).into_iter().chain(phrases::callers(hot)) {
        paragraph(out, PLAIN, &sentence, columns)?;
    }
    drawing::terminal::write(out, &path.drawing, columns)?;
    if let Some((id, predicate)) = path.alternative() {
        paragraph(
            out,
            PLAIN,
            &format!("Main alternative: {}#{id} {predicate}", path.owner.short_name),
            columns,
        )?;
    }
    Ok(())
}

fn write_findings(out: &mut dyn Write, view: &View, columns: usize) -> io::Result<()> {
    title(out, "What only paths know", "", columns)?;
    let (misranked, correlations) = (view.misranked(), view.correlations());
    let specializations = view.specializations();
    if misranked.is_empty() && correlations.is_empty() && specializations.is_empty() {
        return paragraph(out, PLAIN, phrases::NO_FINDINGS, columns);
    }
    if !misranked.is_empty() {
        paragraph(out, STRONG, phrases::MISRANKED_TITLE, columns)?;
        let figures = phrases::MISRANKED_COLUMNS.map(Column::figures);
        let mut table = Table::new([Column::name("path")].into_iter().chain(figures).collect());
        for path in &misranked {
            let name = format!("{}#{}", name(path.owner), path.found.id);
            table.row([name].into_iter().chain(path.cells()).collect());
            table.remark(path.advice());
            path.remark().iter().for_each(|remark| table.remark(remark));
        }
        table.write(out, columns)?;
        paragraph(out, FAINT, phrases::MISRANKED_KEY, columns)?;
    }
    if !correlations.is_empty() {
        if !misranked.is_empty() {
            writeln!(out)?;
        }
        paragraph(out, STRONG, phrases::CORRELATIONS_TITLE, columns)?;
    }
    for pair in &correlations {
        let sentence = format!("{}: {}", name(pair.owner), pair.sentence);
        write_finding(out, &sentence, &pair.quotes, pair.advice(), columns)?;
    }
    if !specializations.is_empty() {
        if !misranked.is_empty() || !correlations.is_empty() {
            writeln!(out)?;
        }
        paragraph(out, STRONG, phrases::SPECIALIZATIONS_TITLE, columns)?;
    }
    specializations.into_iter().try_for_each(|it| {
        let sentence = format!("{}: {}", name(it.owner), it.sentence);
        write_finding(out, &sentence, it.quote.as_slice(), phrases::SPECIALIZATION_ADVICE, columns)
    })
}

fn write_finding(
    out: &mut dyn Write,
    sentence: &str,
    quotes: &[(u32, String)],
    advice: &str,
    columns: usize,
) -> io::Result<()> {
    paragraph(out, PLAIN, sentence, columns)?;
    for (line, code) in quotes {
        writeln!(out, "{FAINT}{}{FAINT:#}", truncate(&format!("{line:>8}  {code}"), columns))?;
    }
    paragraph(out, FAINT, advice, columns)
}

fn write_functions(out: &mut dyn Write, view: &View, columns: usize) -> io::Result<()> {
    title(out, "Functions", "", columns)?;
    let figures =
        [view.measure(), "calls", "paths for 90%", "ran", "possible"].map(Column::figures);
    let mut table = Table::new(
        figures.into_iter().chain([Column::name("function"), Column::name("where")]).collect(),
    );
    for function in view.top_functions() {
        let mut cells = vec![percent(function.hot.share), compact(function.hot.calls)];
        cells.extend(
            function
                .path_counts()
                .into_iter()
                .chain([name(function.hot), phrases::place(function.hot)]),
        );
        table.row(cells);
    }
    table.write(out, columns)?;
    let left_out = view.left_out(&view.report.functions_left_out, "function");
    left_out.iter().try_for_each(|sentence| paragraph(out, PLAIN, sentence, columns))
}
