//! lcov's tracefile, which `genhtml` and most coverage services read.

use std::io::{self, Write};
use std::path::Path;

use super::coverage::{self, FileCoverage};
use pathprof_analysis::source::Sources;
use pathprof_profile::program::Program;
use pathprof_profile::text::{escape, escape_bytes};

pub fn write(out: &mut dyn Write, program: &Program, sources: &Sources) -> io::Result<()> {
    for (path, file) in coverage::by_file(program, sources) {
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
    for (place, ways) in &file.decisions {
        decision = if place.line == last_line { decision + 1 } else { 0 };
        last_line = place.line;
        let reached = ways.iter().any(|&taken| taken != 0);
        for (way, taken) in ways.iter().enumerate() {
            let taken = if reached { taken.to_string() } else { "-".to_owned() };
            writeln!(out, "BRDA:{},{decision},{way},{taken}", place.line)?;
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
