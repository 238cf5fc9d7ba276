//! `causal report` as text.

use std::io::{self, Write};

use anstyle::Style;

use super::findings::{Curve, Findings, Point, Prediction};
use pathprof_render::drawing::terminal;
use pathprof_render::numbers::{counted, percent};
use pathprof_render::table::{Column, Table};
use pathprof_render::terminal::{ACCENT, FAINT, STRONG, paragraph};

const BAR_COLUMNS: usize = 40;

pub fn write(out: &mut dyn Write, findings: &Findings, columns: usize) -> io::Result<()> {
    let experiments = counted(findings.experiments as u64, "experiment");
    writeln!(
        out,
        "{experiments} in {}. Each ± is a 95% interval.",
        counted(findings.runs as u64, "run")
    )?;
    for note in &findings.notes {
        paragraph(out, Style::new(), note, columns)?;
    }
    for point in &findings.points {
        writeln!(out)?;
        paragraph(out, STRONG, &point.title(), columns)?;
        ranking(out, point, columns)?;
        for curve in &point.paths {
            writeln!(out)?;
            paragraph(out, STRONG, &curve.name, columns)?;
            paragraph(out, Style::new(), &curve.summary, columns)?;
            plot(out, curve, point.scale(), columns)?;
            if let Some(drawing) = &curve.drawing {
                terminal::write(out, drawing, columns)?;
            }
        }
    }
    Ok(())
}

fn ranking(out: &mut dyn Write, point: &Point, columns: usize) -> io::Result<()> {
    let figures = ["samples", "gain if halved"].map(Column::figures);
    let headings =
        [Column::name("path")].into_iter().chain(figures).chain([Column::words("verdict")]);
    let mut table = Table::new(headings.collect());
    for curve in &point.paths {
        let (samples, verdict) = (percent(curve.samples), curve.verdict.words().into());
        table.row(vec![curve.name.clone(), samples, curve.headline_words(), verdict]);
    }
    table.write(out, columns)?;
    if point.left_out > 0 {
        let more = counted(point.left_out as u64, "more path");
        writeln!(out, "{FAINT}and {more}; --top shows more{FAINT:#}")?;
    }
    Ok(())
}

/// One row for each speed-up: a dot at the gain, on a line as long as its interval.
fn plot(
    out: &mut dyn Write,
    curve: &Curve,
    (least, most): (f64, f64),
    columns: usize,
) -> io::Result<()> {
    if curve.predictions.is_empty() {
        return Ok(());
    }
    let cells = columns.saturating_sub(32).clamp(12, BAR_COLUMNS);
    let cell = |gain: f64| {
        (((gain - least) / (most - least)).clamp(0.0, 1.0) * cells as f64).round() as usize
    };
    let (left, right) = (format!("{:.0}%", least * 100.0), format!("{:.0}%", most * 100.0));
    writeln!(out, "{FAINT}  speed-up  {left}{right:>0$}  gain{FAINT:#}", cells + 1 - left.len())?;
    for at @ Prediction { speedup, gain, error, .. } in &curve.predictions {
        let mut bar = vec![' '; cells + 1];
        bar[cell(0.0)] = '┊';
        let error = error.unwrap_or(0.0);
        let (low, high) = (cell(gain - error), cell(gain + error));
        bar[low..=high].fill('─');
        (bar[low], bar[high]) = ('├', '┤');
        bar[cell(*gain)] = '●';
        writeln!(
            out,
            "  {speedup:>7}%  {ACCENT}{}{ACCENT:#}  {}",
            String::from_iter(bar),
            at.words()
        )?;
    }
    Ok(())
}
