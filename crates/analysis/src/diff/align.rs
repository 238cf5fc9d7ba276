//! Finds where each line of a source function went between two builds.
//!
//! The old source is usually gone, so lines are compared by what the profile knows of them: the
//! columns at which they have code, and what they call.

use std::collections::{BTreeMap, BTreeSet};

use similar::{Algorithm, DiffOp};

/// Aligning takes time in the square of the lines that differ, so a longer function is not aligned.
const MOST_LINES: usize = 20_000;

/// One build of one source function.
#[derive(Default)]
pub(super) struct Outline {
    pub checksum: Option<String>,
    pub declared_at: u32,
    pub lines: BTreeMap<u32, OutlineLine>,
}

#[derive(Default)]
pub(super) struct OutlineLine {
    pub columns: BTreeSet<u32>,
    pub callees: BTreeSet<String>,
    /// The columns of its conditions, and of the inlined calls that hold conditions.
    pub deciding_columns: BTreeSet<u32>,
}

impl OutlineLine {
    /// The same after the line is moved or indented.
    fn shape(&self) -> (Vec<u32>, &BTreeSet<String>) {
        let first = self.columns.first().copied().unwrap_or(0);
        (self.columns.iter().map(|column| column - first).collect(), &self.callees)
    }
}

pub(super) enum Alignment {
    /// The file is unchanged.
    Same,
    /// The new line for each old line that is still there.
    Moved(BTreeMap<u32, u32>),
}

impl Alignment {
    pub fn of(old: &Outline, new: &Outline) -> Self {
        if old.checksum.is_some() && old.checksum == new.checksum {
            return Self::Same;
        }
        let mut moved = BTreeMap::new();
        if old.lines.len().max(new.lines.len()) > MOST_LINES {
            return Self::Moved(moved);
        }
        let [old_shapes, new_shapes] = [old, new]
            .map(|outline| outline.lines.values().map(OutlineLine::shape).collect::<Vec<_>>());
        let [from, to] = [old, new].map(|outline| Vec::from_iter(outline.lines.keys().copied()));
        let shift = |old: u32, new: u32| i64::from(new) - i64::from(old);

        for change in similar::capture_diff_slices(Algorithm::Myers, &old_shapes, &new_shapes) {
            let (old_range, new_range) = (change.old_range(), change.new_range());
            let lines = from[old_range.clone()].iter().copied();
            // As many lines as before, between two that are known, were edited where they stand.
            if matches!(change, DiffOp::Equal { .. }) || old_range.len() == new_range.len() {
                moved.extend(lines.zip(to[new_range].iter().copied()));
                continue;
            }
            // So were lines between two that are as far apart as before.
            let before = moved.last_key_value().map(|(&old, &new)| shift(old, new));
            let before = before.unwrap_or(shift(old.declared_at, new.declared_at));
            let after = from.get(old_range.end).zip(to.get(new_range.end));
            if after.is_some_and(|(&old, &new)| shift(old, new) == before) {
                let shifted = |line| Some((line, (i64::from(line) + before).try_into().ok()?));
                moved.extend(lines.filter_map(shifted));
            }
        }
        Self::Moved(moved)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn moved(old: &[(u32, &[u32])], new: &[(u32, &[u32])]) -> Vec<(u32, u32)> {
        let outline = |lines: &[(u32, &[u32])]| {
            let line = |columns: &[u32]| OutlineLine {
                columns: columns.iter().copied().collect(),
                ..OutlineLine::default()
            };
            let lines = lines.iter().map(|&(number, columns)| (number, line(columns))).collect();
            Outline { checksum: None, declared_at: 1, lines }
        };
        match Alignment::of(&outline(old), &outline(new)) {
            Alignment::Moved(lines) => lines.into_iter().collect(),
            Alignment::Same => unreachable!("there is no checksum"),
        }
    }

    #[test]
    fn lines_are_followed_past_insertions_deletions_and_indenting() {
        let old: &[(u32, &[u32])] = &[(2, &[3, 7]), (3, &[3, 9]), (4, &[3, 20]), (5, &[3, 30])];
        let new: &[(u32, &[u32])] = &[(2, &[1, 2]), (4, &[5, 9]), (5, &[5, 11]), (6, &[5, 32])];
        assert_eq!(moved(old, new), [(2, 4), (3, 5), (5, 6)]);
    }

    #[test]
    fn a_line_that_was_edited_in_place_is_the_same_line() {
        let old: &[(u32, &[u32])] = &[(2, &[3, 7]), (3, &[3, 9]), (4, &[3, 20])];
        let new: &[(u32, &[u32])] = &[(2, &[3, 7]), (4, &[3, 10]), (6, &[3, 20])];
        assert_eq!(moved(old, new), [(2, 2), (3, 4), (4, 6)]);
    }
}
