//! Sums the slabs of one module into counts of paths.

use pathprof_profile::counts::{Build, Tally};

use super::records::Records;
use crate::Error;
use crate::layout::{RegionKind, SlabLayout};
use crate::v1::records::{OVERFLOW_TAG, OverflowRecord};

pub(super) struct Slabs {
    pub build: Build,
    pub saturated: bool,
}

impl Slabs {
    /// Adds the slab whose words begin at `start`.
    pub fn add(
        &mut self,
        layout: &SlabLayout,
        records: &mut Records,
        start: u64,
    ) -> Result<(), Error> {
        let words = records.nonzero_words(start, self.build.map.slab_words)?;
        let regions_at = |&(word, value)| layout.regions_at(word).map(move |it| (it, word, value));
        for (region, word, value) in words.iter().flat_map(regions_at) {
            let (function, index) = (region.function, word - region.words.start);
            match region.kind {
                RegionKind::Array { first_path } => {
                    self.count(function, first_path + index, value)?;
                }
                RegionKind::Table { .. } if index == 0 => {
                    self.add_overflow(records, function, value)?;
                }
                RegionKind::Table { slots } if index <= slots => {
                    self.count(function, value - 1, value_at(&words, word + slots))?;
                }
                // A count is read with its key. One with no key was made after the keys were read.
                RegionKind::Table { .. } => {}
            }
        }
        Ok(())
    }

    fn add_overflow(
        &mut self,
        records: &mut Records,
        function: u32,
        link: u64,
    ) -> Result<(), Error> {
        records.walk::<OverflowRecord>(link, |records, overflow, body| {
            let slots = overflow.slots.get();
            if overflow.tag != OVERFLOW_TAG || !slots.is_power_of_two() {
                return Err(Error::damaged("a table of counters links to something else"));
            }
            let words = records.nonzero_words(body, slots.saturating_mul(2))?;
            for &(word, key) in words.iter().filter(|(word, _)| word % 2 == 0) {
                self.count(function, key - 1, value_at(&words, word + 1))?;
            }
            Ok(())
        })
    }

    fn count(&mut self, function: u32, path: u64, count: u64) -> Result<(), Error> {
        self.saturated |=
            self.build.record(function, path, &Tally { count, ..Tally::default() })?;
        Ok(())
    }
}

fn value_at(nonzero_words: &[(u64, u64)], index: u64) -> u64 {
    let found = nonzero_words.binary_search_by_key(&index, |&(word, _)| word);
    found.map_or(0, |at| nonzero_words[at].1)
}
