//! What each word of a module's slab counts.

use std::ops::Range;

use pathprof_abi::table;

use crate::{Error, limits};
use pathprof_profile::index::ModuleIndex;
use pathprof_profile::map::{Counters, ModuleMap};

/// A module's arrays and tables, in the order of their words. No two overlap, but that arrays of one
/// path may share their word.
pub struct SlabLayout(Vec<Region>);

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
        let functions = map.functions.iter();
        Self::new(map.slab_words, functions.map(|it| (&it.counters, it.numbering.possible_paths())))
    }

    pub(crate) fn of_index(index: &ModuleIndex) -> Result<Self, Error> {
        Self::new(
            index.slab_words,
            index.functions.iter().map(|it| (&it.counters, it.possible_paths)),
        )
    }

    /// `functions` gives each one's counters and its number of possible paths.
    fn new<'a>(
        slab_words: u64,
        functions: impl Iterator<Item = (&'a Counters, u64)>,
    ) -> Result<Self, Error> {
        Error::check_limit("the number of counters", slab_words, limits::SLAB_WORDS)?;
        let invalid = |cause| Error::damaged(format!("a path map is invalid: {cause}"));
        let words = |first: u64, length: u64| match first.checked_add(length) {
            Some(end) if end <= slab_words => Ok(first..end),
            _ => Err(invalid("it has counters outside its slab")),
        };
        let mut regions = Vec::new();
        for (function, (counters, possible_paths)) in (0..).zip(functions) {
            for array in &counters.arrays {
                let end = array.first_path.checked_add(array.paths);
                if end.is_none_or(|end| end > possible_paths) {
                    return Err(invalid("it has counters for paths that do not exist"));
                }
                let words = words(array.first_word, array.paths)?;
                let kind = RegionKind::Array { first_path: array.first_path };
                regions.push(Region { words, function, kind });
            }
            if let Some(hashed) = counters.table {
                let bits = hashed.bits.min(MAX_TABLE_BITS);
                let words = words(hashed.first_word, table::words(bits))?;
                let kind = RegionKind::Table { slots: table::slots(bits) };
                regions.push(Region { words, function, kind });
            }
        }
        regions.retain(|region| !region.words.is_empty());
        regions.sort_unstable_by_key(|region| region.words.start);
        let may_share = |it: &Region| it.words.end - it.words.start == 1;
        for group in regions.chunk_by(|one, next| one.words.end > next.words.start) {
            if group.len() > 1 && !group.iter().all(may_share) {
                return Err(invalid("its counters overlap"));
            }
            let (paths, limit) = (group.len() as u64, limits::PATHS_PER_WORD as u64);
            Error::check_limit("the number of paths with one counter", paths, limit)?;
        }
        Ok(Self(regions))
    }

    pub(crate) fn regions_at(&self, word: u64) -> impl Iterator<Item = &Region> {
        let after = self.0.partition_point(|region| region.words.end <= word);
        self.0[after..].iter().take_while(move |region| region.words.contains(&word))
    }

    /// The function that has a word, and the path that it counts if it is in an array. `None` if
    /// the word is shared.
    pub fn owner_of(&self, word: u64) -> Option<(u32, Option<u64>)> {
        let mut regions = self.regions_at(word);
        let region = regions.next().filter(|_| regions.next().is_none())?;
        let path = match region.kind {
            RegionKind::Array { first_path } => Some(first_path + (word - region.words.start)),
            RegionKind::Table { .. } => None,
        };
        Some((region.function, path))
    }
}
