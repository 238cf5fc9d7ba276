//! lcov's tracefile, which `genhtml` and most coverage services read.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, Write};
use std::path::Path;

use pathprof_analysis::coverage::{Coverage, FileCoverage, Kind, Ratio, SourceFunction};
use pathprof_profile::text::{escape, escape_bytes};

use super::{Export, Format};
use crate::coverage::{check_build, doubts};

pub const FORMAT: Format = Format {
    name: "lcov",
    help: "Line, function and branch counts for genhtml and coverage services",
    flags: &[],
    is_text: true,
    has_callers: false,
    check: |program| {
        check_build(program)?.iter().for_each(|it| tracing::warn!("{it}"));
        Ok(())
    },
    write: |out, export| write(out, export, false),
};

/// lcov 2.2 and later warn unless every function has its last line, which lcov 1 cannot read.
pub const FORMAT_2: Format = Format {
    name: "lcov2",
    help: "The same with each function's last line, for lcov 2 alone",
    write: |out, export| write(out, export, true),
    ..FORMAT
};

fn write(out: &mut dyn Write, export: &Export, is_for_2: bool) -> io::Result<()> {
    let coverage = Coverage::of(&export.program, &export.sources, &|_| true);
    doubts(&coverage).iter().for_each(|warning| tracing::warn!("{warning}"));
    for file in coverage.files() {
        write_file_name(out, &file.path)?;
        write_functions(out, file, is_for_2)?;
        write_branches(out, file)?;
        for (line, count) in &file.lines {
            writeln!(out, "DA:{line},{count}")?;
        }
        write_totals(out, "L", file.ratio(Kind::Lines))?;
        writeln!(out, "end_of_record")?;
    }
    Ok(())
}

/// Bytes that are not UTF-8 are kept, so that the reader can open the file.
fn write_file_name(out: &mut dyn Write, path: &Path) -> io::Result<()> {
    write!(out, "SF:")?;
    for chunk in path.as_os_str().as_encoded_bytes().utf8_chunks() {
        write!(out, "{}", escape(chunk.valid()))?;
        out.write_all(chunk.invalid())?;
    }
    writeln!(out)
}

fn write_functions(out: &mut dyn Write, file: &FileCoverage, is_for_2: bool) -> io::Result<()> {
    let (mut names, mut listed) = (HashSet::new(), Vec::new());
    for function in file.functions.values() {
        let end =
            (is_for_2 || needs_end(file, function)).then(|| format!("{},", function.last_line));
        for (symbol, calls) in function.instances.values() {
            // Readers end a name at a comma, and know a function by its name alone.
            let mut name = escape_bytes(symbol).replace(',', ";");
            while !names.insert(name.clone()) {
                name += &format!(":{}", function.line);
            }
            writeln!(out, "FN:{},{}{name}", function.line, end.as_deref().unwrap_or_default())?;
            listed.push((*calls, name, end.is_some()));
        }
    }
    for (calls, name, _) in listed.iter().filter(|(.., has_end)| is_for_2 || !has_end) {
        writeln!(out, "FNDA:{calls},{name}")?;
    }
    write_totals(out, "FN", Ratio::of(listed.iter().map(|it| it.0)))
}

/// lcov 2 takes a function to reach to the next one, and refuses one that never ran but holds a line
/// that did. So an unused lambda needs its last line. lcov 1 takes that number for the name, so no
/// other function has one, and this one has no `FNDA`, which lcov 1 would count as a second function.
fn needs_end(file: &FileCoverage, function: &SourceFunction) -> bool {
    let Some(after) = function.last_line.checked_add(1).filter(|_| function.calls() == 0) else {
        return false;
    };
    let next =
        file.functions.range((after, String::new())..).next().map_or(u32::MAX, |(key, _)| key.0);
    file.lines.range(after..next).any(|(_, &count)| count > 0)
}

/// lcov 2 refuses a line that ran if it has branches and took none, as when one line holds both
/// arms of a `?:`. Those branches go on the last line before it that took one.
fn write_branches(out: &mut dyn Write, file: &FileCoverage) -> io::Result<()> {
    let is_reached = |ways: &Vec<u64>| ways.iter().any(|&taken| taken != 0);
    let (mut by_line, mut last_deciding) = (BTreeMap::<u32, Vec<_>>::new(), None);
    for (at, ways) in &file.decisions {
        let decides = file.decisions_on(at.line).any(|(_, ways)| is_reached(ways));
        last_deciding = decides.then_some(at.line).or(last_deciding);
        let line = if file.lines[&at.line] == 0 { Some(at.line) } else { last_deciding };
        line.into_iter().for_each(|line| by_line.entry(line).or_default().push(ways));
    }
    for (line, decisions) in &by_line {
        for (decision, ways) in decisions.iter().enumerate() {
            for (way, taken) in ways.iter().enumerate() {
                let taken = if is_reached(ways) { taken.to_string() } else { "-".to_owned() };
                writeln!(out, "BRDA:{line},{decision},{way},{taken}")?;
            }
        }
    }
    write_totals(out, "BR", Ratio::of(by_line.into_values().flatten().flatten().copied()))
}

/// How many were found, and how many of those were hit.
fn write_totals(out: &mut dyn Write, kind: &str, ratio: Ratio) -> io::Result<()> {
    writeln!(out, "{kind}F:{}\n{kind}H:{}", ratio.total, ratio.covered)
}
