//! Finds the builds that a later build has replaced.

use std::collections::BTreeSet;

use crate::counts::{BuildId, Profile};

impl Profile {
    /// The builds that ran in some executable or library, and are in the latest build of none.
    pub fn older_builds(&self) -> BTreeSet<BuildId> {
        let (mut older, mut latest) = (BTreeSet::new(), BTreeSet::new());
        for (path, starts) in &self.images {
            // The modules that were linked together started together.
            let last = starts.values().max();
            for (&id, started) in starts {
                // Without `/proc` programs have no path, and cannot be told from each other.
                let is_latest = Some(started) == last || path.is_empty();
                if is_latest { &mut latest } else { &mut older }.insert(id);
            }
        }
        &older - &latest
    }
}
