//! Adds samples to the profile, for the sampler in `rt/sample`.

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use pathprof_abi::sample::{
    OUTSIDE_SHIFT, SAMPLE_SLOTS, SAMPLE_TAG, SampleDelta, SampleRecord, slot,
};
use rt_core::{HASH_MULTIPLIER, sys};

use crate::file::{ProfileFile, publish};
use crate::state::with_state;
use crate::tree::SCRATCH_NODE;

/// How many slots of each record may hold a path.
const PROBES: usize = 16;

pub extern "C" fn store(delta: &SampleDelta) {
    with_state(|state, image, _| {
        let delta = match delta.node {
            ..=SCRATCH_NODE => {
                SampleDelta { build: delta.build ^ image.counters(state)?.checksum, ..*delta }
            }
            node => SampleDelta {
                build: state.contexts.link | u64::from(delta.outside) << OUTSIDE_SHIFT,
                function: node,
                ..*delta
            },
        };
        state.write(|file| add(file, &delta))
    });
}

fn add(file: &mut ProfileFile, delta: &SampleDelta) -> sys::Result<()> {
    let &SampleDelta { event, period, taken, charged, .. } = delta;
    let try_to_add = |record: &SampleRecord| {
        let is_ours = record.event == event && record.period == period;
        let is_added = is_ours && (charged == 0 || add_to_slot(record, delta));
        if is_added {
            record.taken.fetch_add(taken, Relaxed);
        }
        is_added
    };
    let head = &file.header()?.tagged;
    if file.find_tagged(SAMPLE_TAG, try_to_add)?.is_some() {
        return Ok(());
    }
    let (link, record) = file.add::<SampleRecord>(0)?;
    (record.tag, record.event, record.period) = (SAMPLE_TAG, event, period);
    try_to_add(record);
    publish(head, &record.next, link);
    Ok(())
}

/// Returns whether there was room.
fn add_to_slot(record: &SampleRecord, delta: &SampleDelta) -> bool {
    let &SampleDelta { build, function, path, charged, .. } = delta;
    let hash = (build ^ u64::from(function) << 24 ^ path).wrapping_mul(HASH_MULTIPLIER) >> 32;
    let first = hash as usize % (SAMPLE_SLOTS - PROBES + 1);
    for at in record.slots.iter().skip(first).take(PROBES) {
        let state = at.state.load(Acquire);
        if state == slot::FREE
            && at.state.compare_exchange(state, slot::CLAIMED, Acquire, Relaxed).is_ok()
        {
            at.build.store(build, Relaxed);
            at.function.store(function, Relaxed);
            at.path.store(path, Relaxed);
            at.state.store(slot::READY, Release);
        } else if state != slot::READY
            || (at.build.load(Relaxed), at.function.load(Relaxed), at.path.load(Relaxed))
                != (build, function, path)
        {
            continue;
        }
        at.samples.fetch_add(charged, Relaxed);
        return true;
    }
    false
}
