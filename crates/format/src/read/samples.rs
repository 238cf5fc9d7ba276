//! The samples that running programs add to a file.

use std::collections::BTreeMap;

use pathprof_profile::counts::{BuildId, Loss, Profile, SampleTotals, SampledEvent, Tally};

use super::contexts::{Tree, add_tally};
use super::linked::Linked;
use crate::Error;
use crate::v1::records::{SLOT_READY, SampleRecord};
use crate::v2::tallies::outside;

/// The bits of a slot's tree from here up say where its samples were taken.
const OUTSIDE_SHIFT: u32 = 40;

#[derive(Default)]
struct EventSamples {
    taken: u64,
    /// Build, function, path and samples. With contexts, a tree's link and a node's offset come first.
    charged: Vec<(BuildId, u32, u64, u64)>,
}

#[derive(Default)]
pub(super) struct Samples(BTreeMap<SampledEvent, EventSamples>);

impl Samples {
    pub fn add(&mut self, record: &SampleRecord) -> Result<(), Error> {
        let event = self.0.entry(sampled_event(record)?).or_default();
        event.taken = event.taken.saturating_add(record.taken.get());
        for slot in &record.slots {
            match slot.state.get() {
                ..SLOT_READY => {}
                SLOT_READY => event.charged.push((
                    slot.build.get(),
                    slot.function.get(),
                    slot.path.get(),
                    slot.samples.get(),
                )),
                _ => return Err(Error::damaged("a slot for samples is in no known state")),
            }
        }
        Ok(())
    }

    pub fn add_to(
        self,
        profile: &mut Profile,
        linked: &Linked,
        trees: &[Tree],
    ) -> Result<(), Error> {
        for (event, EventSamples { taken, charged }) in self.0 {
            let mut on_paths = 0u64;
            for (build, function, path, samples) in charged {
                let mut tally =
                    Tally { samples: [(event.0.clone(), samples)].into(), ..Tally::default() };
                if let Some(tree) =
                    trees.iter().find(|tree| tree.link == build % (1 << OUTSIDE_SHIFT))
                {
                    let at = outside(build >> OUTSIDE_SHIFT).filter(|_| samples != 0);
                    tally.outside.extend(at.map(|at| ((event.0.clone(), at), samples)));
                    // A running program may have added the node since the tree was read.
                    let Some(&context) = tree.contexts.get(&function) else { continue };
                    add_tally(profile, context, path, &tally)?;
                } else {
                    // A module that found no room in the file is reported as a loss.
                    let Some(build) = profile.builds.get_mut(&linked.resolve(build)) else {
                        continue;
                    };
                    if build.record(function, path, &tally)? {
                        profile.losses.insert(Loss::Saturated);
                    }
                }
                on_paths = on_paths.saturating_add(samples);
            }
            // A running program may have charged a sample since `taken` was read.
            let taken = taken.max(on_paths);
            profile.add_sampling(event, SampleTotals { taken, pathless: taken - on_paths });
        }
        Ok(())
    }
}

fn sampled_event(record: &SampleRecord) -> Result<SampledEvent, Error> {
    let name = &record.event;
    let name: String = name.iter().take_while(|&&byte| byte != 0).map(|&b| char::from(b)).collect();
    let period = record.period.get();
    let is_plain = !name.is_empty() && name.chars().all(|character| character.is_ascii_graphic());
    if period == 0 || !is_plain {
        return Err(Error::damaged("a link to samples leads to something else"));
    }
    Ok((name, period))
}
