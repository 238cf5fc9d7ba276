//! Adds samples to the profile.

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use pathprof_abi::file::loss;
use pathprof_abi::sample::{SAMPLE_SLOTS, SAMPLE_TAG, SampleRecord, slot};

use super::Charge;
use super::hub::Hub;
use crate::lifecycle::with_state;
use crate::records::{Records, publish};
use crate::sys;

/// How many slots of each record may hold a path.
const PROBES: usize = 16;

/// Notes that `taken` more samples were taken, and that some were charged to a path.
pub fn add(hub: &Hub, taken: u64, charge: Option<Charge>) {
    if taken == 0 && charge.is_none() {
        return;
    }
    with_state(|state, _| {
        let added =
            state.records().map(|mut records| add_to(&mut records, hub, taken, charge.as_ref()));
        if let Some(Err(error)) = added {
            state.note_loss(loss::NO_SPACE, error);
        }
    });
}

fn add_to(
    records: &mut Records,
    hub: &Hub,
    taken: u64,
    charge: Option<&Charge>,
) -> sys::Result<()> {
    let mut event = [0; 32];
    event.iter_mut().zip(hub.event.name().bytes()).for_each(|(to, byte)| *to = byte);
    let try_to_add = |record: &SampleRecord| {
        let is_ours =
            record.tag == SAMPLE_TAG && record.event == event && record.period == hub.period;
        let is_added = is_ours && charge.is_none_or(|charge| add_to_slot(record, charge));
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
    (record.tag, record.event, record.period) = (SAMPLE_TAG, event, hub.period);
    try_to_add(record);
    publish(head, &record.next, link);
    Ok(())
}

/// Returns whether there was room.
fn add_to_slot(record: &SampleRecord, charge: &Charge) -> bool {
    let &Charge { build, function, path, samples } = charge;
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
        at.samples.fetch_add(samples, Relaxed);
        return true;
    }
    false
}
