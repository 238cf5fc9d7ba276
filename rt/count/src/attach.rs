//! Gives a thread its slab for this image.
//!
//! The thread's word holds the *bias*: the distance from the image's section of counters to the
//! slab. In a library that has no word, each function's entry comes here for the bias.

use core::sync::atomic::Ordering::Relaxed;

use pathprof_abi::file::{SlabRecord, loss};
use rt_core::thread::{self, ThreadList};

use crate::file;
use crate::image;
use crate::owner::SlabOwner;
use crate::state::{Image, State, with_state};

/// Used only where there is no word.
static SLABS: ThreadList<SlabRecord> = ThreadList::empty();

/// Returns the bias. If that is 0, the caller counts in the shared slab and asks again next time.
pub extern "C" fn attach() -> usize {
    known_bias().unwrap_or_else(|| {
        with_state(|state, image, process| {
            // A signal handler may have come first.
            known_bias().unwrap_or_else(|| {
                let slab = image.claim_slab(state, process).or_else(|| image.scratch_slab());
                slab.map_or(0, remember)
            })
        })
    })
}

/// In a forked child, replaces the slab that the thread shares with its parent.
pub fn reattach(state: &mut State, image: &mut Image, process: u32) {
    SLABS.forget_threads();
    let bias = thread::word().map_or(0, |word| word.load(Relaxed) as usize);
    if bias == 0 {
        return;
    }
    let is_same_file = state.file.maps(image::counters().start.wrapping_add(bias));
    match image.claim_slab(state, process) {
        Some(slab) => _ = remember(slab),
        None if is_same_file => state.file.note_loss(loss::SHARED_COUNTERS),
        None => _ = image.scratch_slab().map(remember),
    }
}

#[inline(always)]
fn known_bias() -> Option<usize> {
    if let Some(word) = thread::word() {
        return Some(word.load(Relaxed) as usize).filter(|&bias| bias != 0);
    }
    // Ids come round again, and meanwhile an ended thread's slab may have gone to another. The
    // scratch slab has no owner.
    let id = SLABS.is_used().then(thread::id)?;
    let is_own =
        |slab: &&SlabRecord| [id, 0].contains(&SlabOwner(slab.owner.load(Relaxed)).thread());
    SLABS.find(id).filter(is_own).map(bias_of)
}

fn remember(slab: &'static SlabRecord) -> usize {
    match thread::word() {
        Some(word) => word.store(bias_of(slab) as u64, Relaxed),
        None => SLABS.assign(thread::id(), slab),
    }
    bias_of(slab)
}

fn bias_of(slab: &SlabRecord) -> usize {
    (file::after::<_, u8>(slab) as usize).wrapping_sub(image::counters().start)
}
