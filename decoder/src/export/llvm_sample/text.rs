//! Writes a sample profile in the grammar of LLVM's `SampleProfReader.h`.

use std::fmt;
use std::io::{self, Write};

use super::profile::{FrameId, SampleProfile, Scale, Site, add};

enum Step {
    /// A frame, its depth, and the site that it is inlined at.
    Open(FrameId, usize, Option<Site>),
    /// A frame's checksum has to follow the frames inlined into it.
    Close(FrameId, usize),
}

pub fn write(profile: &SampleProfile, scale: Scale, out: &mut dyn Write) -> io::Result<()> {
    let totals = totals(profile, scale);
    let functions = profile.functions.values().rev();
    let mut steps: Vec<_> = functions.map(|&id| Step::Open(id, 0, None)).collect();
    while let Some(step) = steps.pop() {
        match step {
            Step::Open(id, ..) if !is_writable(profile.frames[id].symbol) => {}
            Step::Open(id, depth, call) => {
                let frame = &profile.frames[id];
                if let Some(site) = call {
                    write!(out, "{:depth$}{site}: ", "")?;
                }
                out.write_all(frame.symbol)?;
                match call {
                    Some(_) => writeln!(out, ":{}", totals[id])?,
                    None => writeln!(out, ":{}:{}", totals[id], scale.apply(frame.entries))?,
                }
                for (site, record) in &frame.records {
                    write!(out, "{:depth$} {site}: {}", "", scale.apply(record.count))?;
                    for (callee, &count) in record.callees.iter().filter(|to| is_writable(to.0)) {
                        out.write_all(b" ")?;
                        out.write_all(callee)?;
                        write!(out, ":{}", scale.apply(count))?;
                    }
                    writeln!(out)?;
                }
                steps.push(Step::Close(id, depth));
                let inlined = frame.inlined.iter().rev();
                steps.extend(inlined.map(|(call, &id)| Step::Open(id, depth + 1, Some(call.0))));
            }
            Step::Close(id, depth) if profile.is_keyed_by_probe => {
                let checksum = profile.checksums.get(profile.frames[id].symbol).unwrap_or(&0);
                writeln!(out, "{:depth$} !CFGChecksum: {checksum}", "")?;
            }
            Step::Close(..) => {}
        }
    }
    Ok(())
}

/// Each frame's counts, with those of the frames inlined into it.
fn totals(profile: &SampleProfile, scale: Scale) -> Vec<u64> {
    let mut totals = vec![0; profile.frames.len()];
    for (id, frame) in profile.frames.iter().enumerate().rev() {
        let mut total = 0;
        frame.records.values().for_each(|record| add(&mut total, scale.apply(record.count)));
        frame.inlined.values().for_each(|&inlined| add(&mut total, totals[inlined]));
        totals[id] = total.max(scale.apply(frame.entries));
    }
    totals
}

/// The format has no quoting, so a symbol from an `asm` label could pass for something else.
pub fn is_writable(symbol: &[u8]) -> bool {
    let fakes_a_count = |pair: &[u8]| pair[0] == b':' && pair[1].is_ascii_digit();
    symbol.first().is_some_and(|first| !first.is_ascii_digit() && !b" #![:".contains(first))
        && !symbol.iter().any(u8::is_ascii_control)
        && !symbol.windows(2).any(fakes_a_count)
}

impl fmt::Display for Site {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.discriminator {
            0 => write!(out, "{}", self.offset),
            discriminator => write!(out, "{}.{discriminator}", self.offset),
        }
    }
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
