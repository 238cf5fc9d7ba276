//! The columns of the sealed part, and what was seen of one path.

use pathprof_profile::counts::Tally;

use super::Decoded;
use super::columns::{Reader, Writer, columns};

columns!(COUNT TEXT HASH NUMBER FUNCTION PATH RUNS SAMPLES);
// Contexts share the columns of their neighbours in kind.
pub(super) use {COUNT as PARENT, FUNCTION as CALLEE, HASH as BUILD, NUMBER as SITE};

pub fn write(out: &mut Writer, tally: &Tally) {
    out.number(RUNS, tally.count);
    out.length(SAMPLES, tally.samples.len());
    for (event, &samples) in &tally.samples {
        out.text(TEXT, event.as_bytes());
        out.number(SAMPLES, samples);
    }
}

pub fn read(from: &mut Reader) -> Decoded<Tally> {
    let count = from.number(RUNS)?;
    let samples = from.list(SAMPLES, |from| Ok((from.string(TEXT)?, from.number(SAMPLES)?)))?;
    Ok(Tally { count, samples: samples.into_iter().collect() })
}
