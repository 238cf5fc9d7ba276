//! Adds and subtracts profiles. Addition is commutative and associative, even when it saturates.

use std::collections::btree_map::Entry;

use crate::counts::{Build, BuildId, Loss, NotEarlier, Profile, SampleTotals, SampledEvent, Tally};
use crate::map::Bytes;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("it counts a path that does not exist")]
pub struct NoSuchPath;

/// Adds to `sum`, and returns whether that passed 2^64 - 1.
fn add_saturating(sum: &mut u64, more: u64) -> bool {
    let saturated = sum.checked_add(more).is_none();
    *sum = sum.saturating_add(more);
    saturated
}

impl Tally {
    pub fn is_empty(&self) -> bool {
        self.count == 0 && self.samples.is_empty()
    }

    /// Returns whether a sum saturated.
    #[must_use]
    pub fn add(&mut self, other: &Self) -> bool {
        let mut saturated = add_saturating(&mut self.count, other.count);
        for (event, &samples) in other.samples.iter().filter(|(_, samples)| **samples != 0) {
            saturated |= add_saturating(self.samples.entry(event.clone()).or_default(), samples);
        }
        for (place, &samples) in &other.outside {
            saturated |= add_saturating(self.outside.entry(place.clone()).or_default(), samples);
        }
        saturated
    }

    pub fn subtract(&mut self, earlier: &Self) -> Result<(), NotEarlier> {
        self.count = self.count.checked_sub(earlier.count).ok_or(NotEarlier)?;
        for (event, &samples) in &earlier.samples {
            let left = self.samples.get_mut(event).ok_or(NotEarlier)?;
            *left = left.checked_sub(samples).ok_or(NotEarlier)?;
        }
        for (place, &samples) in &earlier.outside {
            let left = self.outside.get_mut(place).ok_or(NotEarlier)?;
            *left = left.checked_sub(samples).ok_or(NotEarlier)?;
        }
        self.samples.retain(|_, samples| *samples != 0);
        self.outside.retain(|_, samples| *samples != 0);
        Ok(())
    }
}

impl Build {
    /// Adds what a file says of one path, if the path exists. Returns whether a sum saturated.
    pub fn record(&mut self, function: u32, path: u64, tally: &Tally) -> Result<bool, NoSuchPath> {
        let map = self.map.functions.get(function as usize);
        if map.is_none_or(|map| path >= map.possible_paths) {
            return Err(NoSuchPath);
        }
        if tally.count == 0 && tally.samples.values().all(|&samples| samples == 0) {
            return Ok(false);
        }
        Ok(self.tallies.entry((function, path)).or_default().add(tally))
    }
}

impl Profile {
    pub fn add(&mut self, other: Self) {
        for (id, build) in other.builds {
            self.add_build(id, build);
        }
        for (image, starts) in other.images {
            self.add_starts(image, starts);
        }
        for (event, totals) in other.sampling {
            self.add_sampling(event, totals);
        }
        self.losses.extend(other.losses);
        if self.contexts.add(&other.contexts, Some) {
            self.losses.insert(Loss::Saturated);
        }
    }

    pub fn add_sampling(&mut self, event: SampledEvent, totals: SampleTotals) {
        let sum = self.sampling.entry(event).or_default();
        if add_saturating(&mut sum.taken, totals.taken)
            | add_saturating(&mut sum.pathless, totals.pathless)
        {
            self.losses.insert(Loss::Saturated);
        }
    }

    pub fn add_build(&mut self, id: BuildId, build: Build) {
        match self.builds.entry(id) {
            Entry::Vacant(entry) => drop(entry.insert(build)),
            Entry::Occupied(mut entry) => {
                for (&(function, path), tally) in &build.tallies {
                    self.losses.extend(match entry.get_mut().record(function, path, tally) {
                        Ok(saturated) => saturated.then_some(Loss::Saturated),
                        // Two files gave one id to different maps.
                        Err(NoSuchPath) => Some(Loss::Damaged),
                    });
                }
            }
        }
    }

    /// Notes when builds started in an executable or library, keeping the latest time of each.
    pub fn add_starts(&mut self, image: Bytes, starts: impl IntoIterator<Item = (BuildId, u64)>) {
        let known = self.images.entry(image).or_default();
        for (build, time) in starts {
            let latest = known.entry(build).or_default();
            *latest = time.max(*latest);
        }
    }

    /// Leaves what was counted after `snapshot` was taken.
    pub fn since(mut self, snapshot: &Self) -> Result<Self, NotEarlier> {
        for (id, earlier) in &snapshot.builds {
            for (path, tally) in &earlier.tallies {
                let tallies = &mut self.builds.get_mut(id).ok_or(NotEarlier)?.tallies;
                let left = tallies.get_mut(path).ok_or(NotEarlier)?;
                left.subtract(tally)?;
                if left.is_empty() {
                    tallies.remove(path);
                }
            }
        }
        if snapshot.contexts.is_empty() && snapshot.builds.values().any(|it| !it.tallies.is_empty())
        {
            // The snapshot does not say which contexts its counts were in.
            self.contexts = Default::default();
        }
        self.contexts.subtract(&snapshot.contexts)?;
        for (event, earlier) in &snapshot.sampling {
            if let Some(left) = self.sampling.get_mut(event) {
                left.taken = left.taken.saturating_sub(earlier.taken);
                left.pathless = left.pathless.saturating_sub(earlier.pathless);
            }
        }
        Ok(self)
    }
}
