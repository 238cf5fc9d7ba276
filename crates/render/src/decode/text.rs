//! `decode --format text`. Lines are never wrapped or cut, so that `grep` and `diff` work on them.

use std::cmp::Reverse;
use std::io::{self, Write};

use anstyle::Style;
use pathprof_paths::Path;
use pathprof_profile::counts::Tally;
use pathprof_profile::map::{FileId, LocationId};
use pathprof_profile::program::{Function, Program};
use pathprof_profile::short_name::short_name;
use pathprof_profile::text::{counted, escape, escape_bytes};
use pathprof_profile::words;

use super::contexts::Contexts;

const BOLD: Style = Style::new().bold();

pub fn write(
    out: &mut dyn Write,
    program: &Program,
    contexts: Option<&Contexts>,
) -> io::Result<()> {
    for (index, function) in program.functions.iter().enumerate() {
        if index > 0 {
            writeln!(out)?;
        }
        write_function(out, function, contexts)?;
    }
    let mut notes = Vec::new();
    let lineless = program.functions.iter().filter(|f| f.needs_debug_info()).count() as u64;
    if lineless > 0 {
        let functions = counted(lineless, "function");
        notes.push(format!(
            "no debug info for {functions}: compile with -g or -gline-tables-only to see lines"
        ));
    }
    notes.extend(program.skipped.iter().map(|f| format!("skipped {}: {}", f.symbol, f.reason)));
    notes.extend(program.incomplete.iter().map(|i| format!("incomplete: {}", i.message)));
    if !notes.is_empty() && !program.functions.is_empty() {
        writeln!(out)?;
    }
    notes.iter().try_for_each(|note| writeln!(out, "{}", escape(note)))
}

fn write_function(
    out: &mut dyn Write,
    function: &Function,
    contexts: Option<&Contexts>,
) -> io::Result<()> {
    let place = match function.declared_at() {
        Some((file, line)) => format!("{}:{line}", escape_bytes(file)),
        None => escape_bytes(&function.module.name),
    };
    writeln!(out, "{BOLD}{}{BOLD:#}  {place}  key {}", escape(&function.name), function.key())?;
    let possible = function.map().numbering.possible_paths();
    writeln!(out, "  possible paths {possible}, at={}", words::at(function.module.at))?;
    if function.paths.is_empty() {
        return writeln!(out, "  no path ran");
    }

    let names = BlockNames::of(function);
    let mut hottest_first: Vec<_> = function.paths.iter().collect();
    hottest_first.sort_by_key(|(_, tally)| Reverse(tally.count));
    for (&number, tally) in hottest_first {
        write_path(out, &names, number, &function.decode(number), tally)?;
        for (callers, count) in contexts.iter().flat_map(|all| all.of_path(function, number)) {
            let names: Vec<_> = callers.iter().map(|caller| short_name(&caller.name)).collect();
            let stack = if names.is_empty() { "no known caller".into() } else { names.join(" > ") };
            writeln!(out, "    count {count} under {}", escape(&stack))?;
        }
    }
    Ok(())
}

fn write_path(
    out: &mut dyn Write,
    names: &BlockNames,
    number: u64,
    path: &Path,
    tally: &Tally,
) -> io::Result<()> {
    let (start, end) = (words::start(path.start), words::end(path.end));
    write!(out, "  {BOLD}path {number}{BOLD:#}  count {}  from {start} to {end}", tally.count)?;
    if let Some(next) = path.next_block {
        write!(out, " (next block {})", names.labels[next as usize])?;
    }
    for (event, samples) in &tally.samples {
        write!(out, "  {} samples {samples}", escape(event))?;
    }
    let blocks: Vec<_> = path.blocks.iter().map(|&block| &*names.labels[block as usize]).collect();
    writeln!(out, "\n    blocks  {}", blocks.join(" -> "))?;
    let lines = names.lines_of(path);
    if !lines.is_empty() {
        writeln!(out, "    lines  {lines}")?;
    }
    Ok(())
}

/// How each block of a function is written, worked out once for all its paths.
struct BlockNames<'a> {
    function: &'a Function,
    /// The index, with the name if the compiler kept it.
    labels: Vec<String>,
    lines: Vec<Vec<(FileId, u32)>>,
}

impl<'a> BlockNames<'a> {
    fn of(function: &'a Function) -> Self {
        let (module, blocks) = (&*function.module, &function.map().blocks);
        let labels = blocks.iter().enumerate().map(|(index, block)| match &module[block.name] {
            [] => index.to_string(),
            name => format!("{index}:{}", escape_bytes(name)),
        });
        let line = |&id: &LocationId| (module[module[id].scope].file, module[id].line);
        let lines = blocks.iter().map(|block| block.locations.iter().map(line).collect());
        Self { function, labels: labels.collect(), lines: lines.collect() }
    }

    /// The lines in the order that they run, with a file's name wherever the file changes.
    fn lines_of(&self, path: &Path) -> String {
        let mut lines: Vec<_> = path.blocks.iter().flat_map(|&b| &self.lines[b as usize]).collect();
        lines.dedup();
        let mut text = String::new();
        let mut last_file = None;
        for &(file, line) in lines {
            text.push(' ');
            let name = &self.function.module[file].name;
            if last_file.replace(name) != Some(name) {
                text += &escape_bytes(name);
                text.push(':');
            }
            text += &line.to_string();
        }
        text
    }
}
