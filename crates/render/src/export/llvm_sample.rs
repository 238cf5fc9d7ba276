//! LLVM's sample profile in text form, for `clang -fprofile-sample-use`.
//!
//! The grammar is in LLVM's `SampleProfReader.h`. `docs/reference/llvm-sample.md` says what clang does with it.

use std::io::{self, Write};

use pathprof_analysis::sample_profile::{self, BuildFlag, InstanceId, Site};
use pathprof_profile::program::{Function, Program};
use pathprof_profile::text::escape_bytes;
use tracing::{info, warn};

use super::{Export, Format};

pub const FORMAT: Format = Format {
    name: "llvm-sample",
    help: "A sample profile for clang's -fprofile-sample-use",
    flags: &[],
    is_text: true,
    has_callers: false,
    check,
    write,
};

fn check(program: &Program) -> anyhow::Result<()> {
    anyhow::ensure!(
        program.functions.iter().any(|function| function.map().scope.is_some()),
        "the profile has no source lines; build the program with -gline-tables-only \
         -fdebug-info-for-profiling -funique-internal-linkage-names"
    );
    for (flag, modules) in sample_profile::missing_flags(program) {
        let lack = match flag {
            BuildFlag::LineTables => "-gline-tables-only, so that code is left out",
            BuildFlag::PseudoProbes => "-fpseudo-probe-for-profiling, so that code is left out",
            BuildFlag::DebugInfoForProfiling => {
                "-fdebug-info-for-profiling, so the branches of one line share one count"
            }
            BuildFlag::UniqueNames => {
                "-funique-internal-linkage-names, so static functions of one name share their \
                 counts, and a build that has the flag finds none"
            }
        };
        warn!("{} compiled without {lack}", subject(&modules));
    }
    let symbols = program.functions.iter().map(Function::symbol);
    let unwritable: Vec<_> = symbols.filter(|symbol| !is_writable(symbol)).collect();
    if !unwritable.is_empty() {
        warn!("{} left out: a sample profile cannot hold such a name", subject(&unwritable));
    }
    Ok(())
}

/// `a.c was`, or `a.c and 2 more were`.
fn subject(names: &[&[u8]]) -> String {
    match names.len() - 1 {
        0 => format!("{} was", escape_bytes(names[0])),
        more => format!("{} and {more} more were", escape_bytes(names[0])),
    }
}

enum Task {
    /// An instance, its depth, and the site that it is inlined at.
    Open(InstanceId, usize, Option<Site>),
    /// An instance's checksum has to follow the instances inlined into it.
    Close(InstanceId, usize),
}

fn write(out: &mut dyn Write, export: &Export) -> io::Result<()> {
    let profile = sample_profile::collect(&export.program);
    let scale = profile.scale();
    if scale.divisor > 1 {
        let divisor = scale.divisor;
        info!("counts are divided by {divisor}, because clang's branch weights have 32 bits");
    }
    let totals = profile.totals(scale);
    let functions = profile.functions.values().rev();
    let mut pending: Vec<_> = functions.map(|&id| Task::Open(id, 0, None)).collect();
    while let Some(task) = pending.pop() {
        match task {
            Task::Open(id, ..) if !is_writable(profile.instances[id].symbol) => {}
            Task::Open(id, depth, call) => {
                let instance = &profile.instances[id];
                if let Some(site) = call {
                    write!(out, "{:depth$}{site}: ", "")?;
                }
                out.write_all(instance.symbol)?;
                match call {
                    Some(_) => writeln!(out, ":{}", totals[id])?,
                    None => writeln!(out, ":{}:{}", totals[id], scale.apply(instance.entries))?,
                }
                for (site, record) in &instance.records {
                    write!(out, "{:depth$} {site}: {}", "", scale.apply(record.count))?;
                    for (callee, &count) in record.callees.iter().filter(|to| is_writable(to.0)) {
                        out.write_all(b" ")?;
                        out.write_all(callee)?;
                        write!(out, ":{}", scale.apply(count))?;
                    }
                    writeln!(out)?;
                }
                pending.push(Task::Close(id, depth));
                let inlined = instance.inlined.iter().rev();
                pending.extend(inlined.map(|(call, &id)| Task::Open(id, depth + 1, Some(call.0))));
            }
            Task::Close(id, depth) if profile.is_keyed_by_probe => {
                let checksum = profile.checksums.get(profile.instances[id].symbol).unwrap_or(&0);
                writeln!(out, "{:depth$} !CFGChecksum: {checksum}", "")?;
            }
            Task::Close(..) => {}
        }
    }
    Ok(())
}

/// The format has no quoting, so a symbol from an `asm` label could pass for something else.
fn is_writable(symbol: &[u8]) -> bool {
    let fakes_a_count = |pair: &[u8]| pair[0] == b':' && pair[1].is_ascii_digit();
    symbol.first().is_some_and(|first| !first.is_ascii_digit() && !b" #![:".contains(first))
        && !symbol.iter().any(u8::is_ascii_control)
        && !symbol.windows(2).any(fakes_a_count)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn symbols_that_would_change_the_grammar_are_not_written() {
        for symbol in ["main", "_ZL1fv.__uniq.12", "-[List add:to:]", "größe"] {
            assert!(is_writable(symbol.as_bytes()), "{symbol}");
        }
        for symbol in ["", " f", "#f", "[f]", "!f", "1f", "f\n 1: 9", "f:1 g"] {
            assert!(!is_writable(symbol.as_bytes()), "{symbol}");
        }
    }
}
