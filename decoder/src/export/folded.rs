//! Folded stacks, which `inferno-flamegraph`, `flamegraph.pl` and speedscope read.

use std::collections::BTreeMap;
use std::io::{self, Write};

use super::stacks::{Frame, FrameId, NO_PATH, Stacks};
use pathprof_analysis::source::Sources;
use pathprof_profile::program::Program;
use pathprof_profile::sampling::Sampling;
use pathprof_profile::weight::Weight;

pub fn write(
    out: &mut dyn Write,
    program: &Program,
    sources: &Sources,
    weight: &Weight,
    events: &BTreeMap<String, Sampling>,
) -> io::Result<()> {
    let mut stacks = Stacks::new(program, sources);
    for function in &program.functions {
        stacks.visit(function, |path, frames| {
            let mut line = |under: &[FrameId], value| {
                write_line(out, path.frames.iter().chain(under).map(|&id| &frames[id]), value)
            };
            match weight {
                Weight::Count => line(&[], path.tally.count),
                Weight::Event(event) => line(&[], *path.tally.samples.get(event).unwrap_or(&0)),
                Weight::Cost => path.lines.iter().try_for_each(|(under, &instructions)| {
                    line(under, instructions.saturating_mul(path.tally.count))
                }),
            }
        })?;
    }
    if let Weight::Event(event) = weight
        && let Some(sampling) = events.get(event)
        && sampling.pathless != 0
    {
        writeln!(out, "{NO_PATH} {}", sampling.pathless)?;
    }
    Ok(())
}

fn write_line<'a>(
    out: &mut dyn Write,
    frames: impl Iterator<Item = &'a Frame>,
    value: u64,
) -> io::Result<()> {
    if value == 0 {
        return Ok(());
    }
    // The format has no escape for its separator, which Rust's `[u8; 4]` holds.
    let names: Vec<_> = frames.map(|frame| frame.name.replace(';', ",")).collect();
    writeln!(out, "{} {value}", names.join(";"))
}
