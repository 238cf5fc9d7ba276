//! What each word of a module's slab counts.

use std::ops::Range;

use pathprof_abi::table;

use crate::Error;
use crate::map::ModuleMap;

/// A module's arrays and tables, in the order of their words. No two overlap.
pub(crate) struct SlabLayout(pub Vec<Region>);

pub(crate) struct Region {
    pub words: Range<u64>,
    pub function: u32,
    pub kind: RegionKind,
}

pub(crate) enum RegionKind {
    Array { first_path: u64 },
    Table { slots: u64 },
}

/// Keeps a table's size from overflowing. The limit on a slab is the tighter one.
const MAX_TABLE_BITS: u8 = 40;

impl SlabLayout {
    pub fn of(map: &ModuleMap) -> Result<Self, Error> {
        let invalid = |cause| Error::damaged(format!("a path map is invalid: {cause}"));
        let words = |first: u64, length: u64| match first.checked_add(length) {
            Some(end) if end <= map.slab_words => Ok(first..end),
            _ => Err(invalid("it has counters outside its slab")),
        };
        let mut regions = Vec::new();
        for (function, function_map) in (0..).zip(&map.functions) {
            for array in &function_map.counters.arrays {
                let end = array.first_path.checked_add(array.paths);
                if end.is_none_or(|end| end > function_map.numbering.possible_paths()) {
                    return Err(invalid("it has counters for paths that do not exist"));
                }
                let words = words(array.first_word, array.paths)?;
                let kind = RegionKind::Array { first_path: array.first_path };
                regions.push(Region { words, function, kind });
            }
            if let Some(hashed) = function_map.counters.table {
                let bits = hashed.bits.min(MAX_TABLE_BITS);
                let words = words(hashed.first_word, table::words(bits))?;
                let kind = RegionKind::Table { slots: table::slots(bits) };
                regions.push(Region { words, function, kind });
            }
        }
        regions.retain(|region| !region.words.is_empty());
        regions.sort_unstable_by_key(|region| region.words.start);
        if regions.windows(2).any(|pair| pair[0].words.end > pair[1].words.start) {
            return Err(invalid("its counters overlap"));
        }
        Ok(Self(regions))
    }

    pub fn region_at(&self, word: u64) -> Option<&Region> {
        let after = self.0.partition_point(|region| region.words.end <= word);
        self.0.get(after).filter(|region| region.words.contains(&word))
    }
}
