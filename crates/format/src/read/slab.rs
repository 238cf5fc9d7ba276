//! Sums slabs into counts of paths.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use pathprof_profile::counts::{BuildId, Loss, Profile, Tally};

use super::records::Records;
use crate::Error;
use crate::layout::{RegionKind, SlabLayout};
use crate::v1::records::{OVERFLOW_TAG, OverflowRecord, SlabRecord};

/// The modules whose counters make up a slab: one in version 1, and a whole image's in version 2.
pub(super) struct SlabShape {
    words: u64,
    /// In the order of their first words.
    modules: Vec<(u64, BuildId)>,
}

/// The index and value of each word that is not zero, in order.
type Words = [(u64, u64)];

/// Adds slabs to a profile that already holds their builds.
pub(super) struct Slabs<'a> {
    pub profile: &'a mut Profile,
    /// Made when a build is first seen to have counted something.
    pub layouts: HashMap<BuildId, SlabLayout>,
}

impl Slabs<'_> {
    pub fn shape(&self, words: u64, mut modules: Vec<(u64, BuildId)>) -> Result<SlabShape, Error> {
        let size = |id| self.profile.builds[&id].map.slab_words;
        modules.retain(|&(_, build)| size(build) != 0);
        modules.sort_unstable();
        let mut end = 0;
        for &(first_word, build) in &modules {
            let size = size(build);
            if first_word < end || first_word.saturating_add(size) > words {
                return Err(Error::damaged("a module's counters do not fit in their slab"));
            }
            end = first_word + size;
        }
        Ok(SlabShape { words, modules })
    }

    /// Adds a list of slabs, each of which must name `owner`.
    pub fn add_list(
        &mut self,
        records: &mut Records,
        shape: &SlabShape,
        link: u64,
        owner: u64,
    ) -> Result<(), Error> {
        records.walk::<SlabRecord>(link, |records, slab, body| {
            if slab.build.get() != owner {
                return Err(Error::damaged("a module links to counters that are not its own"));
            }
            self.add(records, shape, body)
        })
    }

    /// Adds the slab whose words begin at `start`.
    pub fn add(
        &mut self,
        records: &mut Records,
        shape: &SlabShape,
        start: u64,
    ) -> Result<(), Error> {
        let words = records.nonzero_words(start, shape.words)?;
        let mut rest = &words[..];
        while let Some(&(word, _)) = rest.first() {
            let next = shape.modules.partition_point(|&(first_word, _)| first_word <= word);
            let end = shape.modules.get(next).map_or(u64::MAX, |module| module.0);
            let own;
            (own, rest) = rest.split_at(rest.partition_point(|&(word, _)| word < end));
            let Some(&(first_word, id)) = shape.modules[..next].last() else { continue };
            let (profile, layout) = self.with_layout(id)?;
            let build = profile.builds.get_mut(&id).expect("the shape was checked");
            count_words(records, layout, own, first_word, &mut |function, path, count| {
                if build.record(function, path, &Tally { count, ..Tally::default() })? {
                    profile.losses.insert(Loss::Saturated);
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    pub fn with_layout(&mut self, id: BuildId) -> Result<(&mut Profile, &SlabLayout), Error> {
        let layout = match self.layouts.entry(id) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(SlabLayout::of_index(&self.profile.builds[&id].map)?),
        };
        Ok((self.profile, layout))
    }
}

/// Takes a function, a path and a count.
type Sink<'a> = dyn FnMut(u32, u64, u64) -> Result<(), Error> + 'a;

/// Gives the paths that `words` count to `count`. A word's index, less `bias`, is its module's.
pub(super) fn count_words(
    records: &mut Records,
    layout: &SlabLayout,
    words: &Words,
    bias: u64,
    count: &mut Sink,
) -> Result<(), Error> {
    for &(word, value) in words {
        let in_module = word.wrapping_sub(bias);
        for region in layout.regions_at(in_module) {
            let (function, index) = (region.function, in_module - region.words.start);
            match region.kind {
                RegionKind::Array { first_path } => count(function, first_path + index, value)?,
                RegionKind::Table { .. } if index == 0 => {
                    count_overflow(records, function, value, count)?
                }
                RegionKind::Table { slots } if index <= slots => {
                    count(function, value - 1, value_at(words, word + slots))?;
                }
                // A count is read with its key. One with no key was made after the keys were read.
                RegionKind::Table { .. } => {}
            }
        }
    }
    Ok(())
}

fn count_overflow(
    records: &mut Records,
    function: u32,
    link: u64,
    count: &mut Sink,
) -> Result<(), Error> {
    records.walk::<OverflowRecord>(link, |records, overflow, body| {
        let slots = overflow.slots.get();
        if overflow.tag != OVERFLOW_TAG || !slots.is_power_of_two() {
            return Err(Error::damaged("a table of counters links to something else"));
        }
        let words = records.nonzero_words(body, slots.saturating_mul(2))?;
        let mut keys = words.iter().filter(|(word, _)| word % 2 == 0);
        keys.try_for_each(|&(word, key)| count(function, key - 1, value_at(&words, word + 1)))
    })
}

fn value_at(nonzero_words: &Words, index: u64) -> u64 {
    let found = nonzero_words.binary_search_by_key(&index, |&(word, _)| word);
    found.map_or(0, |at| nonzero_words[at].1)
}
