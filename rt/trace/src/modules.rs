//! Copies a module's path maps into the channel when it first runs.

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use pathprof_abi::trace::{Channel, MAX_MODULES, TracedModule};

/// A module's `registration` is this if it found no room, and otherwise 0 or its index plus one.
const REFUSED: u64 = u64::MAX;

#[inline(always)]
pub fn index_of(module: &TracedModule) -> Option<u16> {
    module.registration.load(Acquire).wrapping_sub(1).try_into().ok()
}

pub fn is_refused(module: &TracedModule) -> bool {
    module.registration.load(Relaxed) == REFUSED
}

pub fn register(channel: &Channel, module: &TracedModule) {
    if module.registration.load(Relaxed) == 0 {
        let index = publish(channel, module);
        if index.is_none() {
            channel.overflowed.store(1, Relaxed);
        }
        module.registration.store(index.map_or(REFUSED, |index| index as u64 + 1), Release);
    }
}

/// Processes that race may each add the same build; the recorder gives them the same events.
fn publish(channel: &Channel, module: &TracedModule) -> Option<usize> {
    let mut known = channel.modules.iter().take(channel.modules_used.load(Acquire) as usize);
    let index = known.position(|other| other.build.load(Acquire) == module.build);
    let index = index.or_else(|| reserve(channel, module))?;
    let entry = channel.modules.get(index)?;
    // Whoever began the copy may have been killed, and writing the same bytes twice does no harm.
    if entry.is_complete.load(Acquire) == 0 {
        // SAFETY: the pass gave the address and length of a constant.
        let map = unsafe { core::slice::from_raw_parts(module.map, module.map_bytes as usize) };
        let words = channel.map_words(entry.first_map_word.load(Relaxed), module.map_bytes)?;
        for (word, bytes) in words.iter().zip(map.chunks(8)) {
            word.store(bytes.iter().rfold(0, |sum, &byte| sum << 8 | u64::from(byte)), Relaxed);
        }
        entry.is_complete.store(1, Release);
    }
    Some(index)
}

fn reserve(channel: &Channel, module: &TracedModule) -> Option<usize> {
    let next = |used: u32| ((used as usize) < MAX_MODULES).then_some(used + 1);
    let index = channel.modules_used.fetch_update(Release, Relaxed, next).ok()? as usize;
    let entry = channel.modules.get(index)?;
    let first_word = channel.map_words_used.fetch_add(module.map_bytes.div_ceil(8), Relaxed);
    entry.first_map_word.store(first_word, Relaxed);
    entry.map_bytes.store(module.map_bytes, Relaxed);
    entry.build.store(module.build, Release);
    Some(index)
}
