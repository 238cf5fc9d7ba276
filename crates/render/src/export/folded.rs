//! Folded stacks, which `inferno-flamegraph`, `flamegraph.pl` and speedscope read.

use std::io::{self, Write};

use pathprof_profile::weight::Weight;

use super::stacks::{FrameId, NO_PATH, Stacks};
use super::{Export, Format};

pub const FORMAT: Format = Format {
    name: "folded",
    help: "Folded stacks for flame graphs",
    flags: &["--weight"],
    is_text: true,
    has_callers: true,
    check: |_| Ok(()),
    write,
};

fn write(out: &mut dyn Write, export: &Export) -> io::Result<()> {
    Stacks::new(export).visit(|path, frames| {
        let mut line = |stack: &[FrameId], value: u64| {
            // The format has no escape for its separator, which Rust's `[u8; 4]` holds.
            let names = Vec::from_iter(stack.iter().map(|&id| frames[id].name.replace(';', ",")));
            if value == 0 { Ok(()) } else { writeln!(out, "{} {value}", names.join(";")) }
        };
        match &export.weight {
            Weight::Count => line(&path.whole, path.tally.count),
            Weight::Event(event) => line(&path.whole, *path.tally.samples.get(event).unwrap_or(&0)),
            Weight::Cost => path.costs.iter().try_for_each(|(stack, &cost)| line(stack, cost)),
        }
    })?;
    match export.weight.event().and_then(|event| export.events.get(event)) {
        Some(sampling) if sampling.pathless != 0 => {
            writeln!(out, "{NO_PATH} {}", sampling.pathless)
        }
        _ => Ok(()),
    }
}
