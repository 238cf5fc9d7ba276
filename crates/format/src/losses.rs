//! The reasons for lost counts, as the bits of one stored word.

use std::collections::BTreeSet;

use pathprof_abi::file::loss;
use pathprof_profile::counts::Loss;

use crate::Error;

/// The runtime's reasons count up from the lowest bit, and the reader's down from the highest.
const BITS: [(Loss, u64); 10] = [
    (Loss::NoSpace, loss::NO_SPACE),
    (Loss::SharedCounters, loss::SHARED_COUNTERS),
    (Loss::NoAccess, loss::NO_ACCESS),
    (Loss::NoMemory, loss::NO_MEMORY),
    (Loss::Damaged, loss::DAMAGED),
    (Loss::NoContexts, loss::NO_CONTEXTS),
    (Loss::Saturated, 1 << 63),
    (Loss::TraceOverflowed, 1 << 62),
    (Loss::TraceStopped, 1 << 61),
    (Loss::TraceOverwritten, 1 << 60),
];

pub fn to_bits(losses: &BTreeSet<Loss>) -> u64 {
    BITS.iter().filter(|(loss, _)| losses.contains(loss)).map(|(_, bit)| bit).sum()
}

/// The reasons that running programs gave.
pub fn from_header(bits: u64) -> Result<BTreeSet<Loss>, Error> {
    if bits >> 32 != 0 {
        return Err(Error::damaged("its header has bits set that no program sets"));
    }
    from_bits(bits)
}

pub fn from_bits(bits: u64) -> Result<BTreeSet<Loss>, Error> {
    let losses = BITS.iter().filter(|(_, bit)| bits & bit != 0).map(|&(loss, _)| loss).collect();
    if to_bits(&losses) != bits {
        return Err(Error::damaged("it gives an unknown reason for lost counts"));
    }
    Ok(losses)
}
