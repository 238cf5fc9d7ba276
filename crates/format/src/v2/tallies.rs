//! The columns of the sealed part, and what was seen of one path.

use pathprof_profile::counts::{Outside, Tally};

use super::Decoded;
use super::columns::{Reader, Writer, columns};

columns!(COUNT TEXT HASH NUMBER FUNCTION PATH RUNS SAMPLES);
// Contexts share the columns of their neighbours in kind.
pub(super) use {COUNT as PARENT, FUNCTION as CALLEE, HASH as BUILD, NUMBER as SITE};

/// Twice one more than the call's index, or 0, plus 1 in the kernel. 0 is the path's own code.
pub fn outside(code: u64) -> Option<Outside> {
    let call = (code / 2).checked_sub(1).map(|call| call as u32);
    (code != 0).then_some(Outside { call, in_kernel: code % 2 == 1 })
}

/// The samples taken outside are listed again, each under its event, a space and its code.
pub fn write(out: &mut Writer, tally: &Tally) {
    out.number(RUNS, tally.count);
    out.length(SAMPLES, tally.samples.len() + tally.outside.len());
    let outside = tally.outside.iter().map(|((event, at), samples)| {
        let code = 2 * at.call.map_or(0, |call| u64::from(call) + 1) + u64::from(at.in_kernel);
        (format!("{event} {code}"), *samples)
    });
    for (name, samples) in tally.samples.clone().into_iter().chain(outside) {
        out.text(TEXT, name.as_bytes());
        out.number(SAMPLES, samples);
    }
}

pub fn read(from: &mut Reader) -> Decoded<Tally> {
    let mut tally = Tally { count: from.number(RUNS)?, ..Tally::default() };
    for (name, samples) in
        from.list(SAMPLES, |from| Ok((from.string(TEXT)?, from.number(SAMPLES)?)))?
    {
        match name
            .split_once(' ')
            .and_then(|(event, code)| Some((event, outside(code.parse().ok()?)?)))
        {
            Some((event, at)) => tally.outside.insert((event.to_owned(), at), samples),
            None => tally.samples.insert(name, samples),
        };
    }
    Ok(tally)
}
