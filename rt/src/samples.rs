//! Adds samples to the profile, for the sampler in `rt/sample`.

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use pathprof_abi::file::loss;
use pathprof_abi::sample::{Addition, SAMPLE_SLOTS, SAMPLE_TAG, SampleRecord, slot};
use pathprof_abi::symbol;

use crate::lifecycle::with_state;
use crate::records::{Records, publish};
use crate::sys;

/// How many slots of each record may hold a path.
const PROBES: usize = 16;

core::arch::global_asm!(concat!(".hidden ", symbol!(sample_store)));

#[unsafe(export_name = symbol!(sample_store))]
extern "C" fn store(addition: &Addition) {
    with_state(|state, _| {
        if let Some(Err(error)) = state.records().map(|mut records| add(&mut records, addition)) {
            state.note_loss(loss::NO_SPACE, error);
        }
    });
}

fn add(records: &mut Records, addition: &Addition) -> sys::Result<()> {
    let &Addition { event, period, taken, charged, .. } = addition;
    let try_to_add = |record: &SampleRecord| {
        let is_ours = record.tag == SAMPLE_TAG && record.event == event && record.period == period;
        let is_added = is_ours && (charged == 0 || add_to_slot(record, addition));
        if is_added {
            record.taken.fetch_add(taken, Relaxed);
        }
        is_added
    };
    let head = &records.file.header.samples;
    if records.find(head, |record: &SampleRecord| &record.next, try_to_add)?.is_some() {
        return Ok(());
    }
    // Filled in where it lies, since a record is too large for a small stack.
    let link = records.file.allocate(records.path, size_of::<SampleRecord>() as u64)?;
    let place: *const SampleRecord = records.get(link, 0)?;
    // SAFETY: the space is mapped, all zeros and not yet known to anyone else.
    let record = unsafe { &mut *(place.expose_provenance() as *mut SampleRecord) };
    (record.tag, record.event, record.period) = (SAMPLE_TAG, event, period);
    try_to_add(record);
    publish(head, &record.next, link);
    Ok(())
}

/// Returns whether there was room.
fn add_to_slot(record: &SampleRecord, addition: &Addition) -> bool {
    let &Addition { build, function, path, charged, .. } = addition;
    let hash = (build ^ u64::from(function) << 24 ^ path).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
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
