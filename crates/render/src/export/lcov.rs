//! lcov's tracefile, which `genhtml` and most coverage services read.

use std::io::{self, Write};
use std::path::Path;

use pathprof_analysis::coverage::{self, FileCoverage};
use pathprof_profile::program::Program;
use pathprof_profile::text::{escape, escape_bytes};

use super::{Export, Format};
use crate::numbers::counted;

pub const FORMAT: Format = Format {
    name: "lcov",
    help: "Line, function and branch counts for genhtml and coverage services",
    flags: &[],
    is_text: true,
    has_callers: false,
    check,
    write,
};

fn check(program: &Program) -> anyhow::Result<()> {
    let lineless = program.functions.iter().filter(|f| f.needs_debug_info()).count();
    if lineless != 0 {
        let functions = counted(lineless as u64, "function");
        let message = format!("no debug info for {functions}: compile with -g to get their lines");
        anyhow::ensure!(lineless < program.functions.len(), message);
        tracing::warn!("{message}");
    }
    if program.functions.iter().any(|function| function.map().optimized) {
        tracing::info!(
            "the optimiser moves, merges and copies lines, so these counts are approximate; \
             build with --pp-at=source for the source's own"
        );
    }
    Ok(())
}

fn write(out: &mut dyn Write, export: &Export) -> io::Result<()> {
    for (path, file) in coverage::by_file(&export.program, &export.sources) {
        write_file_name(out, &path)?;
        write_functions(out, &file)?;
        write_branches(out, &file)?;
        for (line, count) in &file.lines {
            writeln!(out, "DA:{line},{count}")?;
        }
        write_totals(out, "L", file.lines.values())?;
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

fn write_functions(out: &mut dyn Write, file: &FileCoverage) -> io::Result<()> {
    // Readers end a name at a comma.
    let name = |symbol| escape_bytes(symbol).replace(',', ";");
    for (line, symbol) in file.functions.keys() {
        writeln!(out, "FN:{line},{}", name(symbol))?;
    }
    for ((_, symbol), calls) in &file.functions {
        writeln!(out, "FNDA:{calls},{}", name(symbol))?;
    }
    write_totals(out, "FN", file.functions.values())
}

fn write_branches(out: &mut dyn Write, file: &FileCoverage) -> io::Result<()> {
    let (mut last_line, mut decision) = (0, 0);
    for (at, ways) in &file.decisions {
        decision = if at.line == last_line { decision + 1 } else { 0 };
        last_line = at.line;
        let reached = ways.iter().any(|&taken| taken != 0);
        for (way, taken) in ways.iter().enumerate() {
            let taken = if reached { taken.to_string() } else { "-".to_owned() };
            writeln!(out, "BRDA:{},{decision},{way},{taken}", at.line)?;
        }
    }
    write_totals(out, "BR", file.decisions.values().flatten())
}

/// How many were found, and how many of those were hit.
fn write_totals<'a>(
    out: &mut dyn Write,
    kind: &str,
    counts: impl Iterator<Item = &'a u64> + Clone,
) -> io::Result<()> {
    writeln!(out, "{kind}F:{}", counts.clone().count())?;
    writeln!(out, "{kind}H:{}", counts.filter(|&&count| count != 0).count())
}
