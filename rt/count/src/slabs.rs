//! Finds a free slab, or adds one.
//!
//! Claims sweep round an image's list of slabs, each going on from where the last one stopped, in
//! whichever process. A lap that finds under an eighth of the slabs free earns the right to add an
//! eighth more without looking. So a claim looks at eight slabs on average, however many threads
//! are alive, and there are at most (9/8) / (7/8) times as many slabs as were ever in use at once.

use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

use pathprof_abi::file::{CountersRecord, SLAB_ALIGN, SlabRecord};
use rt_core::sys;

use crate::file::{ProfileFile, publish};
use crate::owner::SlabOwner;

impl ProfileFile {
    /// A slab that only `me` will count in. It keeps the counts of its earlier owners.
    pub fn claim_slab(
        &mut self,
        counters: &CountersRecord,
        me: SlabOwner,
    ) -> sys::Result<&'static SlabRecord> {
        let less = |credit: u64| credit.checked_sub(1);
        let may_add = counters.sweep.credit.fetch_update(Relaxed, Relaxed, less).is_ok();
        if !may_add && let Some(slab) = self.reuse_slab(counters, me) {
            return Ok(slab);
        }
        match self.add_aligned::<SlabRecord>(8 * counters.slab_words, SLAB_ALIGN) {
            Ok((link, slab)) => {
                (slab.build, slab.owner) = (counters.checksum, me.0.into());
                publish(&counters.slabs, &slab.next, link);
                Ok(slab)
            }
            Err(error) => may_add.then(|| self.reuse_slab(counters, me)).flatten().ok_or(error),
        }
    }

    /// Processes that race may upset the sweep's figures, which costs only time or room.
    fn reuse_slab(
        &mut self,
        counters: &CountersRecord,
        me: SlabOwner,
    ) -> Option<&'static SlabRecord> {
        let sweep = &counters.sweep;
        let (mut link, mut has_wrapped, mut live_group) = (sweep.cursor.load(Acquire), false, None);
        // The bound is for a damaged list that goes round in a circle.
        for _ in 0..self.size() / SLAB_ALIGN * 2 + 2 {
            if link == 0 {
                let (seen, free) = (sweep.seen.swap(0, Relaxed), sweep.free.swap(0, Relaxed));
                if 8 * free < seen {
                    sweep.credit.store(seen / 8, Relaxed);
                }
                link = counters.slabs.load(Acquire);
                if link == 0 || core::mem::replace(&mut has_wrapped, true) {
                    break;
                }
            }
            let slab: &SlabRecord = self.get(link, 8 * counters.slab_words).ok()?;
            if slab.build != counters.checksum || !link.is_multiple_of(SLAB_ALIGN) {
                break;
            }
            link = slab.next.load(Acquire);
            sweep.cursor.store(link, Relaxed);
            sweep.seen.fetch_add(1, Relaxed);
            let owner = SlabOwner(slab.owner.load(Acquire));
            let is_free = match owner.group() {
                group if group == me.group() => owner.can_be_reclaimed_by(me),
                group if Some(group) == live_group || group & SlabOwner::UNLOCKED != 0 => false,
                group if self.descriptor().and_then(|file| file.is_locked(group)) == Ok(false) => {
                    true
                }
                group => {
                    live_group = Some(group);
                    false
                }
            };
            if is_free && slab.owner.compare_exchange(owner.0, me.0, AcqRel, Relaxed).is_ok() {
                sweep.free.fetch_add(1, Relaxed);
                return Some(slab);
            }
        }
        None
    }
}
