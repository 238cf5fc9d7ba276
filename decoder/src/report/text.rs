//! Prints a report in a terminal, with ANSI styles.

use std::io::{self, Write};

use anstyle::Style;

use super::phrases::{self, compact};
use super::view::{PathView, Report, Sort};
use crate::drawing::terminal::{self, FAINT, STRONG, WARNING, paragraph};
use crate::table::{Column, Table};
use pathprof_profile::text::{escape, percent, thousands, truncate, truncate_start, width};

const PLAIN: Style = Style::new();

pub fn write(out: &mut dyn Write, report: &Report, columns: usize) -> io::Result<()> {
    write_ranking(out, report, columns)?;
    if !report.paths.is_empty() {
        paragraph(out, FAINT, phrases::ROUTE_KEY, columns)?;
        for path in &report.paths[..report.ranked] {
            write_path(out, report, path, columns)?;
        }
        write_findings(out, report, columns)?;
        write_functions(out, report, columns)?;
    }
    if !report.incomplete.is_empty() || !report.notes.is_empty() {
        title(out, "Notes", "", columns)?;
    }
    for missing in &report.incomplete {
        paragraph(out, WARNING, &format!("Incomplete: {}", missing.message), columns)?;
    }
    report.notes.iter().try_for_each(|note| paragraph(out, PLAIN, note, columns))
}

pub fn write_ranking(out: &mut dyn Write, report: &Report, columns: usize) -> io::Result<()> {
    paragraph(out, STRONG, &report.headline(), columns)?;
    if report.paths.is_empty() {
        return Ok(());
    }
    let mut layout = vec![Column::figures("")];
    layout.extend((report.sort != Sort::Time).then(|| Column::figures(report.measure())));
    if let Some(sampling) = &report.sampling {
        layout.extend([Column::figures(&sampling.event), Column::figures("a run")]);
    }
    layout.push(Column::figures(if report.sort == Sort::Count { "count" } else { "runs" }));
    layout.extend([Column::name("path"), Column::words("route")]);
    let mut table = Table::new(layout);
    for path in &report.paths[..report.ranked] {
        let mut cells = vec![path.rank.to_string()];
        cells.extend((report.sort != Sort::Time).then(|| percent(path.share)));
        cells.extend(
            path.samples.iter().flat_map(|samples| [samples.with_error(), report.per_run(samples)]),
        );
        cells.extend([
            compact(path.count),
            format!("{}#{}", path.function.name, path.id),
            path.labelled_route(),
        ]);
        table.row(cells);
    }
    writeln!(out)?;
    table.write(out, columns)?;
    let footer: Vec<_> = report
        .left_out(report.paths_left_out, "path")
        .into_iter()
        .chain(report.measure_key())
        .collect();
    if footer.is_empty() {
        return Ok(());
    }
    paragraph(out, PLAIN, &footer.join(" "), columns)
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

fn write_path(
    out: &mut dyn Write,
    report: &Report,
    path: &PathView,
    columns: usize,
) -> io::Result<()> {
    let name = &path.function.name;
    let heading = format!(
        "{}. {name}#{}, {} of the {}",
        path.rank,
        path.id,
        percent(path.share),
        report.measure()
    );
    title(out, &heading, &report.functions[path.owner].place().unwrap_or_default(), columns)?;
    paragraph(out, PLAIN, &report.figures(path).join(" "), columns)?;
    terminal::write(out, &path.drawing, columns)?;
    if let Some(other) = &path.alternative {
        paragraph(
            out,
            PLAIN,
            &format!("Main alternative: {name}#{} {}", other.id, other.predicate()),
            columns,
        )?;
    }
    Ok(())
}

fn write_findings(out: &mut dyn Write, report: &Report, columns: usize) -> io::Result<()> {
    title(out, "What only paths know", "", columns)?;
    if report.misranked.is_empty() && report.correlations.is_empty() {
        return paragraph(out, PLAIN, phrases::NO_FINDINGS, columns);
    }
    if !report.misranked.is_empty() {
        paragraph(out, STRONG, phrases::MISRANKED_TITLE, columns)?;
        let figures = ["runs", "estimate", "rank", "by edges"].map(Column::figures);
        let mut table = Table::new([Column::name("path")].into_iter().chain(figures).collect());
        for found in &report.misranked {
            table.row(vec![
                format!("{}#{}", found.function.name, found.id),
                thousands(found.count),
                phrases::estimate(found.edge_estimate),
                found.rank.to_string(),
                found.edge_place(),
            ]);
            found.phantom.iter().for_each(|phantom| table.remark(&phantom.sentence()));
        }
        table.write(out, columns)?;
        paragraph(out, FAINT, phrases::MISRANKED_KEY, columns)?;
    }
    if !report.correlations.is_empty() {
        if !report.misranked.is_empty() {
            writeln!(out)?;
        }
        paragraph(out, STRONG, phrases::CORRELATIONS_TITLE, columns)?;
    }
    for found in &report.correlations {
        paragraph(out, PLAIN, &format!("{}: {}", found.function.name, found.sentence), columns)?;
        for (line, code) in &found.quotes {
            writeln!(out, "{FAINT}{}{FAINT:#}", truncate(&format!("{line:>8}  {code}"), columns))?;
        }
    }
    Ok(())
}

fn write_functions(out: &mut dyn Write, report: &Report, columns: usize) -> io::Result<()> {
    title(out, "Functions", "", columns)?;
    let figures =
        [report.measure(), "calls", "paths for 90%", "ran", "possible"].map(Column::figures);
    let mut table = Table::new(figures.into_iter().chain([Column::name("function")]).collect());
    for function in &report.functions[..report.listed] {
        table.row(vec![
            percent(function.share),
            compact(function.calls),
            thousands(function.paths_for_90_percent),
            thousands(function.paths_ran),
            phrases::possible(function.possible),
            function.short_name.clone(),
        ]);
    }
    table.write(out, columns)?;
    let left_out = report.left_out(report.functions_left_out, "function");
    left_out.iter().try_for_each(|sentence| paragraph(out, PLAIN, sentence, columns))
}
