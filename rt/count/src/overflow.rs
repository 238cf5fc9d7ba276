//! Finds a place for a hashed path that has none yet.

use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::{Acquire, Relaxed};

use pathprof_abi::file::{OVERFLOW_TAG, OverflowRecord};
use pathprof_abi::table;
use rt_core::{HASH_MULTIPLIER, arch, sys};

use crate::contexts;
use crate::file::{self, ProfileFile, publish};
use crate::state::with_state;

const FIRST_SLOTS: u64 = 128;
const HEADER: u64 = size_of::<OverflowRecord>() as u64;

#[repr(C)]
struct Slot {
    key: AtomicU64,
    count: AtomicU64,
}

#[derive(Clone, Copy)]
struct Overflow {
    record: &'static OverflowRecord,
    slots: &'static [Slot],
}

/// Counts a key whose home slot holds something else. `place` is eight times that slot's address,
/// plus the table's bits.
pub extern "C" fn count_new_path(key: u64, place: usize) {
    let (bits, home) = ((place % 64) as u8, (place / 64 * 8) as *const AtomicU64);
    // SAFETY: a table has this many keys from any home slot on.
    let keys = unsafe { core::slice::from_raw_parts(home, table::PROBES as usize) };
    let count = match keys.iter().position(|slot| take(slot, key).is_some()) {
        // SAFETY: the table's counts follow its keys.
        Some(probe) => Some(unsafe { &*home.add(probe + table::slots(bits) as usize) }),
        // SAFETY: the link comes just before the table's first key.
        None => overflow_count(unsafe { &*home.sub(table::home(key, bits) as usize + 1) }, key),
    };
    if let Some(count) = count {
        arch::add(count, 1);
    }
}

/// Makes a slot hold `key` unless it holds another, and says whether it was free. A signal handler
/// can be after the same slot.
fn take(slot: &AtomicU64, key: u64) -> Option<bool> {
    match slot.load(Relaxed) {
        0 => slot
            .compare_exchange(0, key, Relaxed, Relaxed)
            .map_or_else(|k| (k == key).then_some(false), |_| Some(true)),
        held => (held == key).then_some(false),
    }
}

/// The count for `key` in the list of overflow tables at `head`, which grows as it must.
fn overflow_count(head: &AtomicU64, key: u64) -> Option<&'static AtomicU64> {
    let unlocked = || Overflow::at(head.load(Acquire), file::mapped)?.slot_for(key);
    let slot = unlocked().or_else(|| {
        // With no file there is nothing to lose, and no reason to take the lock each time.
        if file::MAPPED_BYTES.load(Relaxed) == 0 {
            return None;
        }
        with_state(|state, image, _| {
            // A link to a record of this file would damage any other.
            let address = head.as_ptr() as usize;
            let is_in_file =
                image.is_in_file(state, address) && !contexts::is_in_scratch_node(state, address);
            is_in_file.then(|| state.write(|profile| grow_for(profile, head, key)))?
        })
    })?;
    Some(&slot.count)
}

fn grow_for(profile: &mut ProfileFile, head: &AtomicU64, key: u64) -> sys::Result<&'static Slot> {
    let at = |profile: &mut ProfileFile, link| {
        Overflow::at(link, |link, bytes| profile.get(link, bytes - HEADER).ok())
    };
    // An earlier owner of the slab may have put it beyond what this process has mapped.
    let full = at(profile, head.load(Acquire));
    if let Some(slot) = full.and_then(|table| table.slot_for(key)) {
        return Ok(slot);
    }
    let slots = full.map_or(FIRST_SLOTS, |table| 4 * table.record.slots);
    let (link, record) = profile.add::<OverflowRecord>(slots * size_of::<Slot>() as u64)?;
    (record.slots, record.tag) = (slots, OVERFLOW_TAG);
    let table = at(profile, link).ok_or(file::DAMAGED)?;
    // Counts stay where they are. Copying the keys means that a repeated run adds nothing.
    for old in full.iter().flat_map(|table| table.slots) {
        if let key @ 1.. = old.key.load(Relaxed) {
            table.slot_for(key);
        }
    }
    publish(head, &record.next, link);
    table.slot_for(key).ok_or(file::DAMAGED)
}

impl Overflow {
    fn at(
        link: u64,
        mut get: impl FnMut(u64, u64) -> Option<&'static OverflowRecord>,
    ) -> Option<Self> {
        let slots = get(core::num::NonZero::new(link)?.get(), HEADER)?.slots;
        let record = get(link, slots.checked_mul(size_of::<Slot>() as u64)?.checked_add(HEADER)?)?;
        // SAFETY: `get` has checked that this many slots are mapped.
        let slots = unsafe { core::slice::from_raw_parts(file::after(record), slots as usize) };
        (record.tag == OVERFLOW_TAG && slots.len().is_power_of_two())
            .then_some(Self { record, slots })
    }

    /// The key's slot, unless it has none and the table is half full. The entry point for a miss
    /// searches in the same way.
    fn slot_for(self, key: u64) -> Option<&'static Slot> {
        let home = ((key ^ key >> 32).wrapping_mul(HASH_MULTIPLIER) >> 32) as usize;
        for step in 0..self.slots.len() {
            let slot = &self.slots[(home + step) & (self.slots.len() - 1)];
            let is_half_full = 2 * self.record.used.load(Relaxed) >= self.record.slots;
            if is_half_full && slot.key.load(Relaxed) == 0 {
                return None;
            }
            if let Some(was_free) = take(&slot.key, key) {
                arch::add(&self.record.used, was_free.into());
                return Some(slot);
            }
        }
        None
    }
}
