//! `causal report --format text`.

use std::io::{self, Write};

use pathprof_analysis::causal::{Curve, Findings, ProgressPoint};
use pathprof_analysis::source::Sources;

use super::{drawing, extent, gain, gain_axis, heading, headline, name, notes, summary, verdict};
use crate::numbers::{counted, percent};
use crate::table::{Column, Table};
use crate::terminal::{ACCENT, FAINT, PLAIN, STRONG, paragraph};

const BAR_COLUMNS: usize = 40;

pub fn write(
    out: &mut dyn Write,
    findings: &Findings,
    sources: &Sources,
    columns: usize,
) -> io::Result<()> {
    writeln!(out, "{}. Each ± is a 95% interval.", extent(findings))?;
    notes(findings).iter().try_for_each(|note| paragraph(out, PLAIN, note, columns))?;
    for point in &findings.points {
        writeln!(out)?;
        paragraph(out, STRONG, &heading(point), columns)?;
        ranking(out, point, columns)?;
        for curve in &point.curves {
            writeln!(out)?;
            paragraph(out, STRONG, &name(curve), columns)?;
            paragraph(out, PLAIN, &summary(curve), columns)?;
            if !curve.predictions.is_empty() {
                plot(out, curve, gain_axis(point), columns)?;
            }
            if let Some(drawing) = drawing(curve, sources) {
                crate::drawing::terminal::write(out, &drawing, columns)?;
            }
        }
    }
    Ok(())
}

fn ranking(out: &mut dyn Write, point: &ProgressPoint, columns: usize) -> io::Result<()> {
    let [samples, gain] = ["samples", "gain if halved"].map(Column::figures);
    let mut table = Table::new(vec![Column::name("path"), samples, gain, Column::words("verdict")]);
    for curve in &point.curves {
        table.row(vec![
            name(curve),
            percent(curve.samples),
            headline(curve),
            verdict(curve).into(),
        ]);
    }
    table.write(out, columns)?;
    if point.left_out > 0 {
        let more = counted(point.left_out as u64, "more path");
        writeln!(out, "{FAINT}and {more}; --top shows more{FAINT:#}")?;
    }
    Ok(())
}

/// One row for each speed-up: a dot at the gain, on a line as long as its interval.
fn plot(out: &mut dyn Write, curve: &Curve, axis: (f64, f64), columns: usize) -> io::Result<()> {
    let ((least, most), cells) = (axis, columns.saturating_sub(32).clamp(12, BAR_COLUMNS));
    let cell = |gain: f64| {
        (((gain - least) / (most - least)).clamp(0.0, 1.0) * cells as f64).round() as usize
    };
    let (left, right) = (format!("{:.0}%", least * 100.0), format!("{:.0}%", most * 100.0));
    writeln!(out, "{FAINT}  speed-up  {left}{right:>0$}  gain{FAINT:#}", cells + 1 - left.len())?;
    for at in &curve.predictions {
        let mut bar = vec![' '; cells + 1];
        bar[cell(0.0)] = '┊';
        let error = at.error.unwrap_or(0.0);
        let (low, high) = (cell(at.gain - error), cell(at.gain + error));
        bar[low..=high].fill('─');
        (bar[low], bar[high]) = ('├', '┤');
        bar[cell(at.gain)] = '●';
        let bar = String::from_iter(bar);
        writeln!(out, "  {:>7}%  {ACCENT}{bar}{ACCENT:#}  {}", at.speedup, gain(at))?;
    }
    Ok(())
}
